"""What a reviewer types beside a shot, in an exported sheet or ELAN file.

An export holds the product's own answer, which would score perfectly against itself. So a shot counts only once it has
a mark: the names of those in it, "nobody", or "ok" to accept the names that are shown.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.film.label_cells import MISSING, NOBODY, words_in
from pipeline.film.record import film_tag
from pipeline.records.results import FilmInfo
from pipeline.text.lists import some
from pipeline.text.names import name_key

_ACCEPTS = {"ok", "okay", "o.k", "yes", "y", "x", "true", "correct", "right", "same", "reviewed", "checked", "done"}
_ACCEPTS |= {"\N{CHECK MARK}", "\N{HEAVY CHECK MARK}"}
_NOBODY = NOBODY | {"nobody", "no one", "no-one", "noone", "0"}
_UNDECIDED = {"?", "??", "???", "unsure", "skip", "todo", "no", "n", "false", "wrong"}  # none says who is there


@dataclass(frozen=True)
class Mark:
    names: list[str]
    accepts: bool  # the names that are shown, as well as `names`
    says_nobody: bool
    is_undecided: bool

    @property
    def is_review(self) -> bool:
        return not self.is_undecided and (self.accepts or self.says_nobody or bool(self.names))


def read_mark(text: str, known: Collection[str]) -> Mark:
    """`known` has the keys of names, which are never taken for one of the words."""
    written = words_in(text, known)
    words = {key for key in map(name_key, written) if key not in known} & (MISSING | _ACCEPTS | _NOBODY | _UNDECIDED)
    names = [name for name in written if name_key(name) not in words]
    return Mark(names, bool(words & _ACCEPTS), bool(words & _NOBODY), bool(words & _UNDECIDED))


def fingerprint(parts: Iterable[str]) -> str:
    """Stored with an export, to tell later whether a shot was edited."""
    return hashlib.sha256("\n".join(sorted(parts)).encode(errors="replace")).hexdigest()[:8]


def is_for_another(tag: str, film: FilmInfo) -> bool:
    return tag.strip().casefold() not in {*MISSING, film_tag(film.sha256)}


def left_out(path: Path, reviewed: int, total: int, worked_on: Sequence[str], how_to_mark: str) -> list[str]:
    """Warnings for the shots with no mark, or an error if that is all. `worked_on` says where some were edited."""
    unmarked = f"Edited, but not marked as reviewed: {some(worked_on, 5)}. " if worked_on else ""
    if not reviewed:
        raise SceneActorsError(
            f"{path}: no shot has been reviewed, so there is nothing to score. {unmarked}{how_to_mark}"
        )
    if reviewed == total:
        return []
    count = f"{total - reviewed} of {total} shots {'is' if total - reviewed == 1 else 'are'}"
    return [f"{path}: {count} unreviewed, and not scored. {unmarked}{how_to_mark}"]
