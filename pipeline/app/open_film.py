"""A film that a page has open. Its result is made from its own result and the library's names, as they are now."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass

from pipeline.base.errors import SceneActorsError
from pipeline.base.machine import one_blas_thread
from pipeline.film.folder import OutFolder
from pipeline.film.publishing import applied_change, own_result, own_stamp, with_library_names
from pipeline.film.resolving import LoadedFilm
from pipeline.people.updating import current_links, library_of
from pipeline.records.results import Result


@dataclass(frozen=True)
class Shown:
    result: Result
    stamp: str
    applied_change: int  # the latest of the film's corrections that is in it


class OpenFilm:
    def __init__(self, out: OutFolder) -> None:
        self.out, self._library = out, library_of(out)
        self.resolving = threading.Lock()  # so that a change waits for `warm`, and does not repeat it
        self._lock = threading.RLock()
        self._shown: Shown | None = None
        self._loaded: LoadedFilm | None = None

    def stamp(self) -> str:
        """It changes when `shown` does."""
        about = self.out.path, applied_change(self.out), own_stamp(self.out), self.library_links("person, answer")
        return hashlib.sha256(ascii(about).encode()).hexdigest()[:16]

    def library_links(self, columns: str) -> list:
        if self._library:
            with self._library.reading() as database:
                if database and (film := database.film_in(self._library.folder_of(self.out))):
                    return database.rows(f"SELECT {columns} FROM links WHERE film = ? AND number", film.id)
        return []

    def shown(self) -> Shown:
        """The stamp and the change's number are taken first, so the result is never older than they say."""
        with self._lock:
            stamp, applied = self.stamp(), applied_change(self.out)
            if self._shown is None or self._shown.stamp != stamp:
                own, links = own_result(self.out), current_links(self.out)
                self._shown = Shown(
                    with_library_names(own, links, self.loaded().inputs) if links else own, stamp, applied
                )
            return self._shown

    def loaded(self) -> LoadedFilm:
        with self._lock:
            if self._loaded is None or not self._loaded.is_current():
                self._loaded = LoadedFilm(self.out)
            return self._loaded

    def edition(self) -> str:
        """While this stays the same, so do the numbers of tracks and people."""
        result = self.shown().result
        spans = [(shot.start, shot.end) for shot in result.shots]
        inputs = self.loaded().inputs
        cast = [(actor.name, len(actor.faces)) for actor in inputs.cast]  # with another, people are numbered afresh
        about = result.film.sha256, result.provenance, spans, inputs.scan_key, cast
        return hashlib.sha256(ascii(about).encode()).hexdigest()[:12]

    def warm(self) -> None:
        with suppress(SceneActorsError, OSError), self.resolving, one_blas_thread():  # a change says what is wrong
            self.loaded().resolver.prepare()
