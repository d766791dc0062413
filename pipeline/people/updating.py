"""Keep the database in step with the films, and the films' published files in step with the database.

`take_in` reads each film whose own result or changes are new. `write_queue` then publishes each film whose names have
changed. Either can be stopped at any moment, and the next command carries on.

The functions import the model of identity only when they need it, since a question to a current database does not.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.files.writing import InUse, holding
from pipeline.film.folder import OutFolder, is_named_by_us
from pipeline.people.database import EACH, Database, Film
from pipeline.people.helpers import shared_out
from pipeline.people.library import Library, stamp_of, title_of
from pipeline.people.settling import settle
from pipeline.records.library import FilmLinks
from pipeline.records.results import Result
from pipeline.text.lists import some
from pipeline.upgrade.library import changes_to_match

if TYPE_CHECKING:
    from pipeline.film.resolving import LoadedFilm

WAIT_FOR_FILM_S = 2
_FILMS_FOR_A_BAR = 4


def library_of(out: OutFolder) -> Library | None:
    return Library.around(out.path.resolve().parent)


def current_links(out: OutFolder) -> FilmLinks | None:
    """The library's names for this film as they are now, of which library.json may be an earlier copy."""
    backup, library = out.links(), library_of(out)
    if backup and library:
        with library.reading() as database:
            if (
                database
                and (film := database.film_in(library.folder_of(out)))
                and film.key == backup.film
                and film.stamp
            ):
                return database.links(film)
    return backup


def apply_corrections(out: OutFolder, progress: Progress, wait_s: float, film: "LoadedFilm | None" = None) -> bool:
    """Resolve and publish a film that is marked as behind its corrections. Returns whether it was."""
    was_behind = out.unapplied_file.exists()
    while out.unapplied_file.exists():
        from pipeline.film.publishing import publish
        from pipeline.film.resolving import LoadedFilm

        with out.locked(wait_s):
            if out.unapplied_file.exists():
                publish(film if film and film.is_current() else LoadedFilm(out), current_links(out), progress)
    return was_behind


def update_film(out: OutFolder, progress: Progress) -> Result | None:
    """After a film's result has changed, bring its library up to date. Returns the result if that changed it again."""
    was_behind, library = apply_corrections(out, progress, WAIT_FOR_FILM_S), library_of(out)
    changed = []
    try:
        with plain_errors():
            changed = update(library, progress) if library else []
    except SceneActorsError as error:
        progress.note(f"Warning: the library's other films are not up to date. {error}")
    others = [folder for folder in changed if library and folder != library.folder_of(out)]
    if others:
        progress.outcome(f"In the library, names also changed in {titles(others)}.")
    return out.result() if was_behind or others != changed else None


def make_current(outs: Sequence[OutFolder], progress: Progress) -> None:
    """Before these films' published files are read. Nothing is written unless they are out of date."""
    from pipeline.film.publishing import mark_unapplied, was_edited

    by_library = defaultdict(list)
    for out in outs:
        if os.access(out.path, os.W_OK) and was_edited(out):
            with out.editing():
                mark_unapplied(out)
        apply_corrections(out, progress, WAIT_FOR_FILM_S)
        if (library := library_of(out)) and os.access(library.path, os.W_OK):
            by_library[library].append(library.folder_of(out))
    for library, folders in by_library.items():
        with library.reading() as database:
            if database is None:  # nothing can be waiting in it
                continue
            is_out_of_step = any(_out_of_step(database, library.stamps(SILENT)))
            due = {film.folder for film in database.films("due")}
        if is_out_of_step:  # a correction to another film may name someone in these
            take_in(library, SILENT)
        if is_out_of_step or due.intersection(folders):
            write_queue(library, progress, folders)


def update(library: Library, progress: Progress) -> list[str]:
    """Returns the folders whose results changed."""
    corrected = take_in(library, progress)
    return sorted({*corrected, *write_queue(library, progress)})


@contextmanager
def asking(library: Library, progress: Progress) -> Iterator[Database]:
    """A current database. While nothing has changed, nothing is locked or written.

    The queue is left to whoever is writing it, since the database has the new names already.
    """
    stamps = library.stamps(progress)
    with library.reading() as database:
        due = {film.folder for film in database.films("due")} if database else set()
        is_due = bool(due or (database and database.fact("is_index_due")))
        is_being_written = is_due and _is_queue_taken(library)
        if database and library.is_backed_up(database) and (is_being_written or not is_due):
            stale, gone = _out_of_step(database, stamps)
            if not gone and set(stale) <= due:
                yield database
                return
    take_in(library, progress)
    if not is_being_written and (changed := write_queue(library, progress)):
        progress.note(f"The library's names changed the results of {titles(changed)}.")
    with library.reading() as database:
        assert database
        yield database


def take_in(library: Library, progress: Progress, only: Collection[str] | None = None) -> list[str]:
    """Read the films that are new or have changed, or `only` these, and let go of those that have left.

    Returns the folders in which corrections were waiting.
    """
    from pipeline.people.films import let_go
    from pipeline.people.versions import find_versions

    with library.editing(progress) as database:
        stale, gone = (list(only), []) if only is not None else _out_of_step(database, library.stamps(SILENT))
        # A film that has moved must claim its row first, and new people are to be compared with all the known ones.
        stale.sort(key=lambda f: (not library.out(f).library_file.exists(), not is_named_by_us(library.out(f).path)))
        corrected = [folder for folder in stale if library.out(folder).unapplied_file.exists()]
        shown = progress if len(stale) >= _FILMS_FOR_A_BAR else SILENT
        with shown.stage("Comparing people", len(stale), "films") as advance_to:
            for done, folder in enumerate(stale, 1):
                _take_in_film(library, database, folder, progress)
                advance_to(done)
        if only is None:
            left = database.films("path IS NOT NULL AND folder IS NULL") + [database.film_in(each) for each in gone]
            for film in filter(None, left):
                let_go(database, film.id)
            database.connection.executemany("DELETE FROM copies WHERE folder = ?", [[os.fsencode(f)] for f in gone])
            for changes in changes_to_match(database.connection):
                database.put_changes([change.model_copy(update={"tick": database.tick()}) for change in changes])
                settle(database)
            find_versions(library, database, progress)
            library.commit(database)
        spaces = "SELECT count(DISTINCT space) FROM faces JOIN films ON id = film WHERE folder IS NOT NULL AND count"
        if stale and database.value(spaces) > 1:
            progress.note(
                "Warning: some films' people cannot be compared. Use one embedder, and no --calibration film."
            )
    return [folder for folder in corrected if not library.out(folder).unapplied_file.exists()]


def write_queue(
    library: Library,
    progress: Progress,
    only: Collection[str] | None = None,
    should_pause: Callable[[], object] | None = None,
) -> list[str]:
    """Publish the films that are due, or `only` these. Returns the folders whose results changed.

    A caller that may have to pause works alone. Otherwise a long queue is shared with other processes.
    """
    changed: list[str] = []
    with ExitStack() as stack:
        with suppress(InUse):  # two may write it at once; the lock only tells `asking` that it need not
            stack.enter_context(holding(library.queue_lock_file, 0))
        database = stack.enter_context(library.reading())
        assert database
        films = [film for film in database.films("due AND folder IS NOT NULL") if only is None or film.folder in only]
        due, rows = [film.folder or "" for film in films], [film.id for film in films]
        with (progress if len(due) >= _FILMS_FOR_A_BAR else SILENT).stage("Naming", len(due), "films") as advance_to:
            for folder in due if only is not None or should_pause else shared_out(library, due, changed, progress):
                if should_pause and should_pause():
                    return changed
                try:
                    with plain_errors():
                        changed += [folder] * _publish(library, database, folder, progress)
                except SceneActorsError as error:
                    database.connection.rollback()
                    progress.note(f"Warning: {title_of(folder)} gets the library's names later. {error}")
                advance_to(database.value(f"SELECT count(*) FROM films WHERE NOT due AND id {EACH}", rows))
        while only is None and database.fact("is_index_due") and not (should_pause and should_pause()):
            _write_index(library, database)
    return sorted(changed)


def titles(folders: Collection[str]) -> str:
    return some(list(map(title_of, folders)))


def _is_queue_taken(library: Library) -> bool:
    with suppress(InUse), holding(library.queue_lock_file, 0):
        return False
    return True


def _write_index(library: Library, database: Database) -> None:
    """With no lock, so that a change need not wait. If one comes meanwhile, the index stays due."""
    from pipeline.people.index_page import write_index_pages
    from pipeline.people.suggesting import suggest

    others_writes = database.value("PRAGMA data_version")
    suggest(database)
    database.connection.commit()
    write_index_pages(library, database)
    database.rows("BEGIN IMMEDIATE")
    database.set_fact("is_index_due", database.value("PRAGMA data_version") != others_writes)
    database.connection.commit()


def _out_of_step(database: Database, stamps: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The folders that have changed since they were read, and those that have gone."""
    query = """SELECT folder, stamp FROM films WHERE folder IS NOT NULL OR path IS NOT NULL UNION ALL
        SELECT copies.folder, copies.stamp FROM copies"""
    read = {os.fsdecode(folder or b""): stamp for folder, stamp in database.rows(query)}
    gone = [folder for folder in read if folder not in stamps]
    originals = database.rows("SELECT copies.folder, films.folder FROM copies JOIN films ON id = film")
    orphans = {os.fsdecode(copy) for copy, folder in originals if os.fsdecode(folder or b"") not in stamps}
    return [folder for folder, stamp in stamps.items() if read.get(folder) != stamp or folder in orphans], gone


def _take_in_film(library: Library, database: Database, folder: str, progress: Progress) -> None:
    from pipeline.film.publishing import mark_unapplied, own_result, was_edited
    from pipeline.people.films import film_for
    from pipeline.people.linking import Linker
    from pipeline.people.outlines import put_summary
    from pipeline.upgrade.results import lacks_person_probabilities

    out = library.out(folder)
    try:
        with plain_errors():
            if not out.unapplied_file.exists() and (was_edited(out) or lacks_person_probabilities(own_result(out))):
                with out.editing():
                    mark_unapplied(out)
            apply_corrections(out, progress, WAIT_FOR_FILM_S)
            with out.locked(WAIT_FOR_FILM_S):
                stamp, own, backup = stamp_of(out), own_result(out), out.links()
                if out.unapplied_file.exists():  # a correction has just come, and whoever made it will apply it
                    return
                out.corrections()  # which refuses another film's
                if film := film_for(library, database, folder, own.film, backup):
                    Linker(database, film, out, own, progress).read(backup)
                    database.rows("UPDATE films SET stamp = ?, due = due + 1 WHERE id = ?", stamp, film.id)
                else:
                    progress.note(f"{out.path}: is a second result of the same film, so it is not counted.")
    except SceneActorsError as error:
        database.connection.rollback()
        progress.note(f"Warning: the people of {title_of(folder)} are not up to date. {error}")
        with suppress(SceneActorsError, OSError):  # a result can be searched without its scan
            if database.film_in(folder) is None:
                put_summary(database, folder, out.summary())
    library.commit(database)


def _publish(library: Library, database: Database, folder: str, progress: Progress) -> bool:
    from pipeline.film.publishing import publish_names
    from pipeline.people.outlines import put_outline

    def as_read() -> Film | None:
        film = database.film_in(folder)
        return film if film and film.stamp == stamp_of(out) else None

    out = library.out(folder)
    if out.result_file.exists() and not as_read():
        take_in(library, SILENT, [folder])
    if not out.result_file.exists():  # before the lock makes a folder that has gone
        raise SceneActorsError(f"{out.path}: has no result now.")
    with out.locked(WAIT_FOR_FILM_S):
        if (film := as_read()) is None:
            raise SceneActorsError(f"{out.path}: has changed, or cannot be read.")
        if not film.due:  # another run has just written it
            return False
        typed = _saved_ns(out)
        own, shown, is_changed = publish_names(out, database.links(film), progress)
        put_outline(database, film.id, own, shown)
        database.rows("UPDATE films SET due = 0 WHERE id = ? AND due = ?", film.id, film.due)
        if not out.unapplied_file.exists() and _saved_ns(out) == typed:  # or else it is to be read again
            database.rows("UPDATE films SET stamp = ? WHERE id = ?", stamp_of(out), film.id)
        database.connection.commit()
    return is_changed


def _saved_ns(out: OutFolder) -> list[int]:
    return [path.stat().st_mtime_ns for path in (out.corrections_file, out.shot_labels_file) if path.exists()]
