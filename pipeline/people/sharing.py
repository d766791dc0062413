"""After one film has been processed or corrected, tell the library that it is in."""

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.film.folder import OutFolder
from pipeline.people.home import Home, title_of
from pipeline.people.updating import Library, with_library
from pipeline.records.results import Result
from pipeline.text.lists import some
from pipeline.text.names import printable


def share_with_library(out: OutFolder, result: Result, progress: Progress) -> Result:
    """`result`, with any names that the library then gives it. The film's own work is stored, whatever happens here."""
    home = Home.around(out.path.resolve().parent)
    if home is None:
        return result
    try:
        with plain_errors():
            changed = with_library(home, progress, Library.update)
    except SceneActorsError as error:
        progress.note(f"Warning: the library's other films are not up to date. {error}")
        return result
    others = [place for place in changed if home.path / place != out.path.resolve()]
    if others:
        progress.outcome(f"In the library, names also changed in {some([printable(title_of(p)) for p in others])}.")
    return out.result()
