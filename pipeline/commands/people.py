"""List the people of a whole library."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.base.errors import plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.people.gathering import warn_of_estimates
from pipeline.people.library import Library, no_results, title_of
from pipeline.people.queries import Listing, films_under, hidden_people
from pipeline.people.updating import asking
from pipeline.records.library import LibraryPerson
from pipeline.text.lists import some

_MAX_HIDDEN_LISTED = 20


def people(folder: str | Path, *, progress: Progress = SILENT) -> list[LibraryPerson]:
    """Everyone in the results under `folder`, longest seen first. Each one's `films` are paths, likewise."""
    with listing(Path(folder), progress, by_title=False) as everyone:
        return everyone.people()


@contextmanager
def listing(folder: Path, progress: Progress, *, by_title: bool) -> Iterator[Listing]:
    with plain_errors(), asking(library := Library.at(folder), progress) as database:
        films = films_under(library, database, folder).values()
        if not films:
            raise no_results(folder)
        if hidden := [who.label for who in hidden_people(database)]:
            progress.note(f"Hidden: {some(hidden, _MAX_HIDDEN_LISTED)}.")
        warn_of_estimates((library.out(film.folder) for film in films), progress)
        names = {film.id: title_of(film.folder) if by_title else film.path for film in films}
        yield Listing(database, names, [film.id for film in films if library.out(film.folder).is_quick])
