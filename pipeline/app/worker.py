"""What the app does after it has stored a change: one thread brings the results and the published files up to date.

A film whose corrections are waiting always goes first, since someone is looking at it.
"""

import gc
import logging
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count

from pipeline.app.films import ServedFilm, ServedFilms
from pipeline.app.open_film import OpenFilm
from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.changes.report import moves_text, what_changed
from pipeline.files.writing import InUse, holding
from pipeline.people.library import Library, title_of
from pipeline.people.updating import WAIT_FOR_FILM_S, apply_corrections, library_of, take_in, write_queue
from pipeline.records.results import Result
from pipeline.text.clock import clock
from pipeline.text.lists import counted, some
from pipeline.text.names import printable

_NEWS_WAIT_S, _RETRY_S = 1, 2
_FILMS_KEPT, _NOTICES_KEPT = 3, 50  # an open feature film takes a few hundred MB
_USUAL_COLLECTING, _RARE_COLLECTING = gc.get_threshold(), 500_000
_collecting_rarely: set[int] = set()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """A result is many small records with no cycles, which Python's cycle collector would walk again and again.

    It is not held back for good, as the commands do, because decoders have cycles and are large.
    """
    _collecting_rarely.add(threading.get_ident())
    gc.set_threshold(_RARE_COLLECTING)
    try:
        yield
    finally:
        _collecting_rarely.discard(threading.get_ident())
        if not _collecting_rarely:
            gc.set_threshold(*_USUAL_COLLECTING)


@dataclass
class Notice(Progress):
    """What some work did, for every page to show."""

    film: str | None
    lines: list[str] = field(default_factory=list)
    is_fault: bool = False
    number: int = 0
    warnings: list[str] = field(default_factory=list)  # those of the lines that stay until they are dismissed

    def note(self, message: str) -> None:
        self.lines += printable(message).splitlines()
        self.warnings = [line for line in self.lines if line.startswith("Warning")]


class Worker:
    def __init__(self, films: ServedFilms) -> None:
        self._films, self._numbers, self._changes = films, count(1), count()
        self.library = films.library or library_of(films.all()["film"].out)
        self._open: OrderedDict[str, OpenFilm] = OrderedDict()
        self._thread, self._lock, self._news = ThreadPoolExecutor(1), threading.RLock(), threading.Condition()
        self._warming, self._taking_in = threading.Lock(), threading.Lock()
        self._last = self._last_film = self._thread.submit(lambda: None)
        self._due: set[str] = set()  # films that the thread has yet to begin
        self._held_up: set[str] = set()  # films that another run is processing
        self._to_take_in: dict[int, str] = {}  # folders that the library has yet to read again
        self._written: list[str] = []  # folders that the queue has changed, and no notice has listed
        self.notices: deque[Notice] = deque(maxlen=_NOTICES_KEPT)
        for film in films.all().values():
            self.resume(film)
        self.after_library_change()  # a kill may have left the queue unfinished

    @property
    def is_busy(self) -> bool:
        return not self._last.done() or bool(self._held_up)

    def wait_for_news(self, last_notice: int) -> None:
        """For a moment, while there is work in hand. Asking again and again would slow that work."""
        with self._news:
            self._news.wait_for(
                lambda: not self.is_busy or (self.notices and self.notices[-1].number > last_notice), _NEWS_WAIT_S
            )

    def finish(self) -> None:
        while not (last := self._last).done():
            last.result()

    def open(self, film: ServedFilm) -> OpenFilm:
        with self._lock:
            if film.id in self._open and self._open[film.id].out != film.out:  # it has been renamed
                del self._open[film.id]
            opened = self._open.get(film.id) or self._open.setdefault(film.id, OpenFilm(film.out))
            self._open.move_to_end(film.id)
            while len(self._open) > _FILMS_KEPT:
                self._open.popitem(last=False)
            return opened

    def result_stamp(self, film: ServedFilm) -> str:
        return OpenFilm(film.out).stamp()

    def warm(self, film: ServedFilm) -> None:
        """One at a time, and only the film that was opened last."""

        def work() -> None:
            with self._warming, collecting_rarely():
                if next(reversed(self._open)) == film.id:
                    self.open(film).warm()

        threading.Thread(target=work, daemon=True).start()

    def resume(self, film: ServedFilm) -> None:
        """A result is also left behind its corrections by a kill, or by a failure to write it."""
        if film.out.unapplied_file.exists():
            self.after_film_change(film)

    def after_film_change(self, film: ServedFilm) -> None:
        with self._lock:
            if film.id not in self._due:
                self._due.add(film.id)
                self._last_film = self._later(film.id, lambda notice: self._apply(film, notice))
                self.after_library_change()

    def after_library_change(self) -> None:
        if library := self.library:
            self._later(None, lambda notice: self._write_queue(library, notice))

    def before_library_change(self, progress: Progress) -> None:
        """The later of two changes holds, so the library must have read the films' earlier ones."""
        self._last_film.result()
        self._take_in(progress)

    def _later(self, film: str | None, work: Callable[[Notice], None]) -> Future[None]:
        def reported() -> None:
            notice, fault = Notice(film), Notice(film, is_fault=True)
            try:
                with plain_errors(), collecting_rarely():
                    work(notice)
            except SceneActorsError as error:
                fault.note(f"Your change is saved, but the results do not show it yet. {error}")
            except Exception as error:
                logging.exception("A result could not be brought up to date")
                fault.note(f"Your change is saved, but the results do not show it yet: unexpected {error!r}")
            self._post(notice)
            self._post(fault)

        with self._lock:
            self._last = self._thread.submit(reported)
            self._last.add_done_callback(lambda _: self._tell())
            return self._last

    def _tell(self) -> None:
        with self._news:
            self._news.notify_all()

    def _post(self, notice: Notice) -> None:
        if notice.lines:
            notice.number = next(self._numbers)
            self.notices.append(notice)
            self._tell()

    def _apply(self, film: ServedFilm, notice: Notice) -> None:
        self._due.discard(film.id)
        opened, was_held_up = self.open(film), film.id in self._held_up
        self._held_up.discard(film.id)
        before = opened.shown().result
        try:
            with opened.resolving:
                is_applied = apply_corrections(film.out, notice, 0 if was_held_up else WAIT_FOR_FILM_S, opened.loaded())
        except InUse:
            self._held_up.add(film.id)
            retry = threading.Timer(_RETRY_S, self.after_film_change, [film])
            retry.daemon = True
            retry.start()
            if not was_held_up:
                notice.note("Your change is saved. The film is being processed, and will show it when that ends.")
            return
        if self.library:
            self._to_take_in[next(self._changes)] = self.library.folder_of(film.out)
        if is_applied:
            later, notice.lines = notice.lines, []
            notice.note("\n".join([*_moves(before, opened.shown().result), *later]))

    def _take_in(self, progress: Progress) -> None:
        with self._taking_in:
            if self.library and (changes := dict(self._to_take_in)):
                take_in(self.library, progress, {*changes.values()})
                for number in changes:  # only now, so that a failure leaves them for the next try
                    del self._to_take_in[number]

    def _write_queue(self, library: Library, notice: Notice) -> None:
        if self._due:  # the job of the film that is waiting will write the queue
            return
        with ExitStack() as stack:
            with suppress(InUse):
                stack.enter_context(holding(library.queue_lock_file, 0))
            self._take_in(notice)
            for opened in list(self._open.values()):  # their labels follow a new name only as they are written
                self._written += write_queue(library, notice, [library.folder_of(opened.out)])
            self._written += write_queue(library, notice, should_pause=lambda: self._due)
        if self._written and not self._due:
            titles = {library.folder_of(film.out): self._films.title(film) for film in self._films.all().values()}
            notice.note(f"Results changed in {some([titles.get(f) or title_of(f) for f in sorted({*self._written})])}.")
            self._written.clear()


def _moves(before: Result, after: Result) -> list[str]:
    lines = moves_text(what_changed(before, after), with_numbers=False).splitlines()
    if before.tracks == after.tracks and before.scenes != after.scenes:
        lines = [f"The film now has {counted(len(after.scenes), 'scene')}."]
    was = {track.id: (track.duplicate, track.actor) for track in before.tracks}
    renamed = (
        track for track in after.tracks if track.duplicate and track.id in was and was[track.id][1] != track.actor
    )
    if twice := next((track for track in renamed if not was[track.id][0]), None):
        lines.append(
            f"Warning: {after.labels()[twice.person or 0]} is now twice in one frame, at {clock(twice.anchor[0])}. "
            "Unless that is a mirror or a poster, undo this."
        )
    return lines
