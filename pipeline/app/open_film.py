"""A film that a page has open: its result as last read, and all that makes its next one quick."""

import hashlib
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass

from pipeline.base.errors import SceneActorsError
from pipeline.changes.deferred import applied_change
from pipeline.film.folder import OutFolder
from pipeline.film.resolving import LoadedFilm
from pipeline.people.home import stamp_of
from pipeline.records.results import Result


@dataclass(frozen=True)
class Offer:
    """A result as pages are given it."""

    result: Result
    stamp: str
    applied_change: int


class OpenFilm:
    def __init__(self, out: OutFolder) -> None:
        self.out = out
        self.resolving = threading.Lock()  # so that a change waits for `warm`, and does not repeat it
        self._lock = threading.Lock()
        self._shown: tuple[Result, str] | None = None
        self._loaded: LoadedFilm | None = None
        self._draft: Offer | None = None
        self._offered_as: dict[str, str] = {}  # a written draft keeps its stamp, so that pages need not read it twice
        self._is_taken, self.is_written = threading.Event(), threading.Event()
        self.is_written.set()

    def shown(self) -> tuple[Result, str]:
        """With its stamp, which is taken first: a result is then never older than its stamp says."""
        with self._lock:
            stamp = stamp_of(self.out.path)
            if self._shown is None or self._shown[1] != stamp:
                self._shown = self.out.result(), stamp
            return self._shown

    def offer(self) -> Offer:
        if draft := self._draft:
            return draft
        applied = applied_change(self.out)  # first, so that it is never newer than the result
        result, stamp = self.shown()
        return Offer(result, self._offered_as.get(stamp, stamp), applied)

    def offer_stamp(self) -> str:
        draft, stamp = self._draft, stamp_of(self.out.path)
        return draft.stamp if draft else self._offered_as.get(stamp, stamp)

    def begin_draft(self, result: Result, applied: int) -> None:
        """Pages get a new result before its files are written, which takes a feature film half a second more."""
        self.is_written.clear()
        self._is_taken.clear()
        self._draft = Offer(result, secrets.token_hex(8), applied)

    def note_taken(self) -> None:
        self._is_taken.set()

    def wait_until_taken(self, wait_s: float) -> None:
        self._is_taken.wait(wait_s)

    def end_draft(self, written: tuple[Result, str] | None) -> None:
        if written and self._draft:
            self._shown, self._offered_as = written, {written[1]: self._draft.stamp}
        self._draft = None
        self.is_written.set()

    def loaded(self) -> LoadedFilm:
        with self._lock:
            if self._loaded is None or not self._loaded.is_current():
                self._loaded = LoadedFilm(self.out)
            return self._loaded

    def edition(self) -> str:
        """While this stays the same, so do the tracks' numbers."""
        result = draft.result if (draft := self._draft) else self.shown()[0]
        spans = [(shot.start, shot.end) for shot in result.shots]
        about = result.film.sha256, result.provenance, spans, self.loaded().inputs.scan_key
        return hashlib.sha256(ascii(about).encode()).hexdigest()[:12]

    def warm(self) -> None:
        with suppress(SceneActorsError, OSError), self.resolving:  # a change will say what is wrong
            self.loaded().resolver.prepare()
