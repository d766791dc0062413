"""List the people of a whole library."""

from collections.abc import Callable
from pathlib import Path

from pipeline.base.errors import plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.people.database import PeopleIndex
from pipeline.people.home import home_for, no_results, title_of
from pipeline.people.queries import Listing, films_under, hidden_people
from pipeline.people.updating import Outcome, ask
from pipeline.records.library import LibraryPerson
from pipeline.text.lists import some
from pipeline.text.names import printable

_MAX_HIDDEN_LISTED = 20


@plain_errors()
def people(folder: str | Path, *, progress: Progress = SILENT) -> list[LibraryPerson]:
    """Everyone in the results under `folder`, longest seen first. Each one's `films` are paths, likewise."""
    return from_listing(Path(folder), progress, Listing.people, by_title=False)


@plain_errors()
def from_listing(folder: Path, progress: Progress, read: Callable[[Listing], Outcome], *, by_title: bool) -> Outcome:
    home = home_for(folder)

    def question(index: PeopleIndex) -> Outcome:
        films = films_under(home, index, folder).values()
        if not films:
            raise no_results(folder)
        if hidden := [who.label for who in hidden_people(index)]:
            progress.note(f"Hidden: {some(hidden, _MAX_HIDDEN_LISTED)}.")
        called = {film.id: printable(title_of(film.folder or "")) if by_title else film.path for film in films}
        return read(Listing(index, called))

    return ask(home, progress, question)
