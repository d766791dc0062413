"""The folders that may speak for a film: its own, the one above its parts, and its season's and show's."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.files.discs import disc_home
from pipeline.sources.folders import beside
from pipeline.sources.titles import episode_in, is_part_folder, is_season

_MAX_STEPS_TO_A_SHOW = 3  # as from Show/Season 1/Disc 1/Episode 1


@dataclass(frozen=True)
class FilmFolders:
    """Each list is nearest first."""

    on_disc: list[Path]  # such as VIDEO_TS
    own: list[Path]
    show: list[Path]  # those above `own`, up to the show's
    is_disc: bool

    @staticmethod
    def of(film: Path) -> "FilmFolders":
        disc = disc_home(film)
        home = disc or film.parent
        on_disc = [folder for folder in (film, *film.parents) if home in folder.parents and folder.is_dir()]
        own = [home, home.parent] if is_part_folder(home) else [home]
        return FilmFolders(on_disc, own, _up_to_the_show(film, own[-1]), disc is not None)

    @property
    def all(self) -> list[Path]:
        return [*self.on_disc, *self.own, *self.show]


def _up_to_the_show(film: Path, home: Path) -> list[Path]:
    chain = [home, *home.parents][: _MAX_STEPS_TO_A_SHOW + 1]
    seasons = [step for step, folder in enumerate(chain[:-1]) if is_season(folder) or beside(folder, "season.nfo")]
    is_numbered = episode_in(film.stem) or episode_in(home.name)
    for step, folder in enumerate(chain):
        # From further up, a stray tvshow.nfo would give its cast to a whole library.
        if (step <= 1 or is_numbered or any(season < step for season in seasons)) and beside(folder, "tvshow.nfo"):
            return chain[1 : step + 1]
    if seasons and (seasons[0] <= 1 or is_numbered):
        return chain[1 : seasons[0] + 2]
    return chain[1:2] if episode_in(home.name) else []
