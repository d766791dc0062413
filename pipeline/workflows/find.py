"""List the scenes, across a library's results, in which people appear together."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.library.people.answering import answering
from pipeline.library.people.home import Home, no_results
from pipeline.library.people.queries import films_under, scenes_with
from pipeline.library.people.updating import ask, can_answer
from pipeline.store.out import OutFolder
from pipeline.store.people_index import PeopleIndex, open_index
from pipeline.text.names import as_path


@dataclass(frozen=True)
class SharedScene:
    film: str
    report: str
    scene: int
    start: float
    end: float
    actors: list[str]


@plain_errors()
def find(folder: str | Path, names: Sequence[str], *, progress: Progress = SILENT) -> list[SharedScene]:
    """Scenes with every one of `names`, each an actor, a role or an id from `people`, in any result under `folder`."""
    folder = Path(folder)
    home = Home.around(folder) or Home(folder.resolve())
    if can_answer(home):
        scenes = ask(home, progress, lambda index: _scenes(home, index, folder, names))
    else:
        with open_index(None) as index:
            scenes = _scenes(_read_summaries(folder, index, progress), index, folder, names)
    if gone := [
        film for film in dict.fromkeys(scene.film for scene in scenes) if not os.access(as_path(film), os.F_OK)
    ]:
        progress.note(
            f"Warning: {len(gone)} of these films cannot be found, such as {gone[0]}. "
            "`batch` follows films that have moved, and --prune removes those that have gone."
        )
    return scenes


def _read_summaries(folder: Path, index: PeopleIndex, progress: Progress) -> Home:
    """Any folder can be searched by name, and nothing is written to it."""
    home = Home(folder.resolve())
    for place in home.stamps(progress, with_other_libraries=True):
        film = index.new_film(place)
        try:
            index.put_shown(film, OutFolder(folder / place).summary(), None)
        except SceneActorsError as error:
            progress.note(f"Warning: {error}")
    return home


def _scenes(home: Home, index: PeopleIndex, folder: Path, names: Sequence[str]) -> list[SharedScene]:
    films = films_under(home, index, folder)
    if not films:
        raise no_results(folder)
    wanted, scenes = [answering(index, films, name, folder).numbers for name in names], []
    for film in films.values():
        if all(film.id in numbers for numbers in wanted):
            out = OutFolder(folder / os.path.relpath(home.path / (film.folder or ""), folder.resolve()))
            report, found = str(out.report_file), scenes_with(index, film.id, [numbers[film.id] for numbers in wanted])
            scenes += [SharedScene(film.path, report, *scene) for scene in found]
    return scenes
