"""The one exception that users see: a short message that names the file and the remedy."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SceneActorsError(Exception):
    """Bad input or a hostile environment, as opposed to a bug. Printed without a traceback."""


class PhotoError(SceneActorsError):
    """One photo cannot be used, which need not stop a run."""


class Overtaken(SceneActorsError):
    """What a change was to replace or take back is no longer there."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """' Did you mean "x"?' for the nearest choice, or nothing when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.5)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Give the system's errors as ours, so that callers of the public functions catch one kind."""
    try:
        yield
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        raise SceneActorsError(
            f"{where}{error.strerror or error}. Check the path, its permissions and free space."
        ) from error
