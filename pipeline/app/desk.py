"""Changes made in the app. Each is stored before it is answered, and one worker then brings the results up to date."""

import logging
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count

from pipeline.app.collecting import collecting_rarely
from pipeline.app.open_film import OpenFilm
from pipeline.app.shelf import Shelf, ShelvedFilm
from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.changes import deferred
from pipeline.changes.name import LibraryRequest
from pipeline.changes.report import moves_text, what_changed
from pipeline.people.home import Home
from pipeline.people.sharing import share_with_library
from pipeline.people.updating import Library, with_library
from pipeline.records.library import NameChange
from pipeline.records.results import Result
from pipeline.text.clock import clock
from pipeline.text.lists import some
from pipeline.text.names import printable

_NEWS_WAIT_S = 1
_LULL_S_FOR_EACH_FILM, _MAX_LULL_S = 0.01, 20
_FILMS_KEPT, _NOTICES_KEPT = 3, 50  # an open feature film takes a few hundred MB


@dataclass
class Notice(Progress):
    """What some work did, for every page to show."""

    film: str | None
    lines: list[str] = field(default_factory=list)
    is_fault: bool = False
    number: int = 0

    def note(self, message: str) -> None:
        self.lines += printable(message).splitlines()


class Desk:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._numbers = shelf, count(1)
        self._films: OrderedDict[str, OpenFilm] = OrderedDict()
        self._lock, self._worker, self._last = threading.Lock(), ThreadPoolExecutor(1), Future[None]()
        self._last.set_result(None)
        self._last_for_library = self._last
        self._due: set[str] = set()  # films that the worker has yet to begin
        self._unshared: tuple[ShelvedFilm, Result] | None = None  # the latest that its library has not heard of
        self._is_hurried = False
        self._warming, self._news = threading.Lock(), threading.Condition()
        self.notices: deque[Notice] = deque(maxlen=_NOTICES_KEPT)
        for film in shelf.films().values():
            self.resume(film)

    @property
    def is_busy(self) -> bool:
        return not self._last.done()

    def wait_for_news(self, last_notice: int) -> None:
        """For a moment, while there is work in hand. Asking again and again would slow that work."""
        with self._news:
            self._news.wait_for(
                lambda: not self.is_busy or (self.notices and self.notices[-1].number > last_notice), _NEWS_WAIT_S
            )

    def hurry(self) -> None:
        """The library is wanted now, so do not wait for a lull in the answers."""
        self._is_hurried = True
        self._tell()

    def finish(self) -> None:
        self.hurry()
        self._last.result()

    def resume(self, film: ShelvedFilm) -> None:
        """A result is left behind its corrections by a kill, or by a failure to write it."""
        if film.out.unapplied_file.exists() and film.id not in self._due:
            self._later(film)

    def open(self, film: ShelvedFilm) -> OpenFilm:
        with self._lock:
            opened = self._films.setdefault(film.id, OpenFilm(film.out))
            self._films.move_to_end(film.id)
            while len(self._films) > _FILMS_KEPT:
                self._films.popitem(last=False)
            return opened

    def result_stamp(self, film: ShelvedFilm) -> str:
        return (self._films.get(film.id) or OpenFilm(film.out)).offer_stamp()

    def warm(self, film: ShelvedFilm) -> None:
        """One at a time, and only the film that was opened last."""

        def work() -> None:
            with self._warming, collecting_rarely():
                if next(reversed(self._films)) == film.id:
                    self.open(film).warm()

        threading.Thread(target=work, daemon=True).start()

    def change_film(
        self, film: ShelvedFilm, store: Callable[[OpenFilm, Progress], deferred.Stored]
    ) -> tuple[deferred.Stored, list[str]]:
        """With any warnings."""
        notice = Notice(film.id)
        self._last_for_library.result()  # a name means whoever has it once the library's changes have arrived
        opened = self.open(film)
        opened.is_written.wait()  # the page may be speaking of a result that is still a draft
        stored, self._is_hurried = store(opened, notice), False
        self.resume(film)
        return stored, notice.lines

    def change_library(self, asked: LibraryRequest) -> tuple[NameChange | None, list[str]]:
        assert self._shelf.home
        notice, made = Notice(None), list[NameChange | None]()

        def work(library: Library) -> None:
            library.update()
            if not made:  # only once, even if the index turns out to be damaged
                made.append(asked.store(library, self._shelf.folder))

        for film in self._shelf.films().values():
            self.resume(film)
        self.finish()  # the later of two changes holds, so the library must have heard the earlier
        with_library(self._shelf.home, notice, work)
        if made[0]:
            self._later(None)
        return made[0], notice.lines

    def _later(self, film: ShelvedFilm | None) -> None:
        """Bring one film up to date, or with None the library."""

        def reported() -> None:
            fault = Notice(film.id if film else None, is_fault=True)
            try:
                with plain_errors(), collecting_rarely():
                    if film:
                        self._catch_up(film)
                    else:
                        self._update_library()
            except SceneActorsError as error:
                fault.note(f"Your change is saved, but the results do not show it yet. {error}")
            except Exception as error:
                logging.exception("A result could not be brought up to date")
                fault.note(f"Your change is saved, but the results do not show it yet: unexpected {error!r}")
            self._post(fault)

        with self._lock:
            self._due |= {film.id} if film else set()
            self._last = self._worker.submit(reported)
            if film is None:
                self._last_for_library = self._last
            self._last.add_done_callback(lambda _: self._tell())
        self._tell()

    def _tell(self) -> None:
        with self._news:
            self._news.notify_all()

    def _post(self, notice: Notice) -> None:
        if notice.lines:
            notice.number = next(self._numbers)
            self.notices.append(notice)
            self._tell()

    def _catch_up(self, film: ShelvedFilm) -> None:
        self._due.discard(film.id)
        opened, result, began_s = self.open(film), None, time.monotonic()
        while film.out.unapplied_file.exists():
            result = self._publish(film, opened) or result
        if result and Home.around(film.out.path.parent):
            self._unshared = film, result
        if self._unshared:
            self._share_in_a_lull(*self._unshared, (time.monotonic() - began_s) / 2)

    def _publish(self, film: ShelvedFilm, opened: OpenFilm) -> Result | None:
        (before, stamp), notice, began_s, written = opened.shown(), Notice(film.id), time.monotonic(), None

        def on_drafted(result: Result, applied: int) -> None:
            opened.begin_draft(result, applied)
            self._post(Notice(film.id, _moves(before, result)))
            opened.wait_until_taken((time.monotonic() - began_s) / 5)  # writing would slow the page's reading

        try:
            with opened.resolving:
                written = deferred.catch_up(opened.loaded(), before, stamp, on_drafted, notice)
        finally:
            opened.end_draft(written)
        self._post(notice)
        return written[0] if written else None

    def _share_in_a_lull(self, film: ShelvedFilm, result: Result, at_least_s: float) -> None:
        """Telling a large library takes long, and holds up the film's next answers. So it is left until they pause."""
        lull_s = min(_MAX_LULL_S, at_least_s + _LULL_S_FOR_EACH_FILM * len(self._shelf.films()))
        with self._news:
            self._news.wait_for(lambda: self._due or self._is_hurried, lull_s)
        if not self._due:  # or else the next film's turn ends here too
            self._unshared, notice = None, Notice(film.id)
            shared = share_with_library(film.out, result, notice)
            if what_changed(result, shared):
                notice.lines[:0] = _moves(result, shared)
            self._post(notice)

    def _update_library(self) -> None:
        assert self._shelf.home
        home, notice = self._shelf.home, Notice(None)
        titles = {film.out.path: self._shelf.title(film) for film in self._shelf.films().values()}
        places = with_library(home, notice, Library.update)
        changed = [titles.get(home.path / place) or printable(place) for place in places]
        notice.note(f"Results changed in {some(changed)}." if changed else "No film's result changed.")
        self._post(notice)


def _moves(before: Result, after: Result) -> list[str]:
    lines = moves_text(what_changed(before, after), with_numbers=False).splitlines()
    known = {track.id for track in before.tracks if track.duplicate}
    if twice := next((t for t in after.tracks if t.duplicate and t.corrected and t.id not in known), None):
        lines.append(
            f"Warning: {after.labels()[twice.person or 0]} is now twice in one frame, at {clock(twice.anchor[0])}. "
            "Unless that is a mirror or a poster, undo this."
        )
    return lines
