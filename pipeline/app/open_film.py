"""A film that a page has open: its result as last read, and all that makes its next one quick."""

import hashlib
import threading
from contextlib import suppress

from pipeline.base.errors import SceneActorsError
from pipeline.library.people.home import stamp_of
from pipeline.processing.loaded import LoadedFilm
from pipeline.records.results import Result
from pipeline.store.out import OutFolder


class OpenFilm:
    def __init__(self, out: OutFolder) -> None:
        self.out = out
        self.resolving = threading.Lock()  # so that a change waits for `warm`, and does not repeat it
        self._lock = threading.Lock()
        self._shown: tuple[Result, str] | None = None
        self._loaded: LoadedFilm | None = None

    def shown(self) -> tuple[Result, str]:
        """With its stamp, which is taken first: a result is then never older than its stamp says."""
        with self._lock:
            stamp = stamp_of(self.out.path)
            if self._shown is None or self._shown[1] != stamp:
                self._shown = self.out.result(), stamp
            return self._shown

    def remember(self, result: Result, stamp: str) -> None:
        self._shown = result, stamp

    def loaded(self) -> LoadedFilm:
        with self._lock:
            if self._loaded is None or not self._loaded.is_current():
                self._loaded = LoadedFilm(self.out)
            return self._loaded

    def edition(self) -> str:
        """While this stays the same, so do the tracks' numbers."""
        result = self.shown()[0]
        spans = [(shot.start, shot.end) for shot in result.shots]
        about = result.film.sha256, result.provenance, spans, self.loaded().inputs.scan_key
        return hashlib.sha256(ascii(about).encode()).hexdigest()[:12]

    def warm(self) -> None:
        with suppress(SceneActorsError, OSError), self.resolving:  # a change will say what is wrong
            self.loaded().resolver.prepare()
