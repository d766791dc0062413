"""What to call a film on a page: the title that Kodi or Jellyfin keeps for it, or else its name, tidied."""

from pathlib import Path

from pipeline.sources.cast_lists import CastLists
from pipeline.sources.film_folders import FilmFolders
from pipeline.sources.titles import episode_in, part_in, without_tags
from pipeline.text.names import printable, tidy


def title_from_name(film: Path) -> str:
    """It opens no file."""
    return printable(without_tags(film.stem))


def shown_title(film: Path, lists: CastLists) -> str:
    folders = FilmFolders.of(film)
    own = next((nfo for nfo in lists.own_nfos(film, folders) if nfo.titles), None)
    show = next((tidy(nfo.titles[0]) for nfo in lists.show_nfos(folders) if nfo.titles), None)
    episode = episode_in(film.stem, in_a_show=bool(folders.show))
    if own is None:
        title = printable(without_tags(folders.own[0].name)) if folders.is_disc else title_from_name(film)
    elif episode and (folders.show or show or episode.show):
        numbers = "S{:02}E{:02}".format(*episode.numbers) if len(episode.numbers) == 2 else str(episode.numbers[-1])
        title = f"{numbers} {tidy(own.titles[0])}"
        show = show or printable(without_tags(folders.show[-1].name) if folders.show else episode.show.title())
    else:
        title = tidy(own.titles[0]) + (f" ({own.year})" if own.year and own.year not in own.titles[0] else "")
        if (part := part_in(film.stem)) and not part.may_be_a_sequel:
            title += f" · {title_from_name(film)}"
    if not show and folders.show:
        show = printable(without_tags(folders.show[-1].name))
    return f"{show} · {title}" if show and not title.casefold().startswith(show.casefold()) else title
