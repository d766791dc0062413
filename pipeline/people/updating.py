"""Keep a library's index, and the names in its films, in step with its OUT folders and its changes.

Every command that needs the index comes through here, so a run that was stopped is finished by the next.
"""

import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.film.links import read_links
from pipeline.people.database import DamagedIndex, PeopleIndex, open_index
from pipeline.people.home import Home, no_results, title_of
from pipeline.records.library import NameChanges
from pipeline.text.lists import some
from pipeline.text.names import printable

Outcome = TypeVar("Outcome")
_FILMS_FOR_A_BAR = 4


@dataclass(frozen=True)
class Library:
    """Under the library's lock."""

    home: Home
    index: PeopleIndex
    changes: NameChanges
    progress: Progress

    def update(self) -> list[str]:
        """Returns the folders whose names changed."""
        # These load the model of identity, which a question to a fresh index does not need.
        from pipeline.people.pages import write_pages
        from pipeline.people.settling import let_go, settle
        from pipeline.people.suggesting import suggest

        self._read(self.home.stamps(SILENT))
        if self.index.fact("settled") == _digest(self.changes):
            return []
        let_go(self.home, self.index, self.changes)
        changed, is_whole = settle(self.home, self.index, self.changes, self.progress)
        suggest(self.index)
        write_pages(self.home, self.index)
        self.index.set_fact("settled", _digest(self.changes) if is_whole else None)
        self.index.commit()
        is_read = not self.index.rows("SELECT 1 FROM films WHERE stamp = ''")
        return changed if is_read or not changed else list(dict.fromkeys(changed + self.update()))

    def _read(self, stamps: Mapping[str, str]) -> None:
        from pipeline.people.linking import Linker, highest_cluster
        from pipeline.people.settling import WAIT_FOR_FILM_S

        indexed = {film.folder: film for film in self.index.films() if film.folder is not None}
        for folder in indexed.keys() - stamps.keys():
            self.index.move_film(indexed[folder].id, None)
            self.index.set_fact("settled", None)
        self.index.commit()
        stale = [folder for folder in stamps if folder not in indexed or indexed[folder].stamp != stamps[folder]]
        if not stale:
            return
        linked = set()
        for folder in stale:
            with suppress(SceneActorsError, OSError):  # reading it will say why
                if (links := read_links(self.home.out(folder))) and links.library == self.changes.library:
                    linked.add(folder)
                    self.changes.next_cluster = max(self.changes.next_cluster, highest_cluster(links) + 1)
        stale.sort(key=lambda folder: folder not in linked)  # new people are compared with all the known ones

        linker = Linker(self.home, self.index, self.changes, self.progress)
        shown = self.progress if len(stale) >= _FILMS_FOR_A_BAR else SILENT
        with shown.stage("Comparing people", len(stale), "films") as advance_to:
            for done, folder in enumerate(stale, 1):
                try:
                    with plain_errors(), self.home.out(folder).locked(WAIT_FOR_FILM_S):
                        linker.read(folder)
                    self.index.set_fact("settled", None)
                except SceneActorsError as error:
                    self.index.roll_back()
                    self.progress.note(
                        f"Warning: the people of {printable(title_of(folder))} are not up to date. {error}"
                    )
                    self._list_only(folder)
                self.index.commit()
                advance_to(done)
        if self.index.rows("SELECT count(DISTINCT space) FROM films WHERE folder IS NOT NULL")[0][0] > 1:
            self.progress.note(
                "Warning: some films' people cannot be compared. Use one embedder, and no --calibration film."
            )

    def _list_only(self, folder: str) -> None:
        """A result can be searched without its scan."""
        with suppress(SceneActorsError, OSError):
            summary = self.home.out(folder).summary()
            known = self.index.film_in(folder)
            self.index.put_shown(known.id if known else self.index.new_film(folder), summary, None)


def with_library(home: Home, progress: Progress, work: Callable[[Library], Outcome]) -> Outcome:
    """Do `work` under the library's lock. It starts with `update`, and may be started twice if the index is damaged."""
    with home.locked(progress):
        changes = home.changes()
        if not home.changes_file.exists():
            home.save(changes)
        try:
            with open_index(home.index_file) as index:
                if index.fact("library") in (None, changes.library):
                    return _work_on(Library(home, index, changes, progress), work)
        except DamagedIndex:
            progress.note(f"{home.index_file}: was damaged, so it is being made again.")
        for suffix in ("", "-journal"):
            home.index_file.with_name(home.index_file.name + suffix).unlink(missing_ok=True)
        with open_index(home.index_file) as index:
            return _work_on(Library(home, index, home.changes(), progress), work)


def _work_on(library: Library, work: Callable[[Library], Outcome]) -> Outcome:
    library.index.set_fact("library", library.changes.library)
    library.index.commit()
    return work(library)


def require_results(home: Home, stamps: Mapping[str, str]) -> None:
    """Before a folder that was only mistyped is made a library."""
    if not stamps and not home.changes_file.exists():
        raise no_results(home.path)


def can_answer(home: Home) -> bool:
    """Whether there is an index that can be kept up to date."""
    return home.changes_file.exists() and home.index_file.exists() and os.access(home.index_file, os.W_OK)


def ask(home: Home, progress: Progress, question: Callable[[PeopleIndex], Outcome]) -> Outcome:
    """Answer from the index. While that is up to date, nothing is locked or written."""
    stamps = home.stamps(progress)
    if home.index_file.exists() and home.changes_file.exists():
        with suppress(DamagedIndex), open_index(home.index_file) as index:
            indexed = {film.folder: film.stamp for film in index.films() if film.folder is not None}
            if indexed == stamps and index.fact("settled") == _digest(home.changes()):
                return question(index)
    require_results(home, stamps)

    def updated(library: Library) -> Outcome:
        if changed := library.update():
            progress.note(
                f"The library's names changed the results of {some([printable(title_of(f)) for f in changed])}."
            )
        return question(library.index)

    return with_library(home, progress, updated)


def _digest(changes: NameChanges) -> str:
    return hashlib.sha256(changes.model_dump_json(exclude={"next_cluster"}).encode()).hexdigest()
