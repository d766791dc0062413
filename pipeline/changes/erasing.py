"""`erase`: remove a person or a film for good, from the results, the library and the cache. There is no undo."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.changes.command import tracks_meant
from pipeline.changes.in_library import film_meant
from pipeline.files.reading import content_hash
from pipeline.film.erasing import erase_film, erase_person
from pipeline.film.folder import PHOTO_CACHE, OutFolder, listed_outs, remove_if_empty
from pipeline.film.players import remove_dead_pointers
from pipeline.film.publishing import own_result
from pipeline.people.database import EACH, Database
from pipeline.people.films import drop_unused_faces, let_go
from pipeline.people.library import Library, title_of
from pipeline.people.queries import one_person
from pipeline.people.settling import settle
from pipeline.people.updating import WAIT_FOR_FILM_S, library_of, make_current, update
from pipeline.records.library import LibraryChange, NameChange
from pipeline.text.lists import counted, some
from pipeline.text.names import name_key, printable

_SEEN_AGAIN = "What is still in your films and cast folders is found again when they are scanned or read afresh."


@plain_errors()
def erase(
    out: str | Path,
    who: str | int | None = None,
    *,
    film: str | Path | None = None,
    yes: bool = False,
    progress: Progress = SILENT,
) -> LibraryChange:
    """Erase the person `who` from one film's OUT or a library's DIR. With no `who`, erase the OUT, or DIR's `film`.

    Without `yes`, nothing is erased, and the answer says what would be.
    """
    folder = Path(out)
    is_out = next(listed_outs(folder), (None,))[0] == folder and not Library(folder).exists()
    if (who is not None) + (film is not None or (is_out and who is None)) != 1 or (is_out and film):
        raise SceneActorsError(
            f"{folder}: say what to erase. Give OUT or DIR with a person, DIR with --film, or OUT alone."
        )
    library = library_of(OutFolder(folder)) if is_out else Library.at(folder)
    if library:
        update(library, progress)
    if who is None:
        what, outs = _film(library, OutFolder(folder) if is_out else None, str(film), yes)
    elif library and is_out:
        raise SceneActorsError(f"{folder}: is in a library. Give {library.path}, and the person's id from `people`.")
    elif library:
        what, outs = _person_in_library(library, str(who), folder, yes, progress)
    else:
        what, outs = _person_in_film(OutFolder(folder), str(who), yes, progress)
    films = [title_of(library.folder_of(each)) if library else printable(each.path.name) for each in outs]
    if not yes:
        return LibraryChange(f"This would erase {what} for good, with no undo. To do it, add --yes.", films)
    if library:
        library.unused_backup_file.unlink(missing_ok=True)
        update(library, progress)
    remove_dead_pointers(library.path if library else folder.resolve())
    return LibraryChange(f"Erased {what}. {_SEEN_AGAIN}", films)


def forget_what_is_unused(folder: Path, photos: Iterable[Path], progress: Progress) -> None:
    """After `batch --prune`: the faces that no name needs any longer, and the photos that are in no cast."""
    library, in_use = Library.at(folder), set()
    with library.editing(progress) as database:
        for film in database.films("folder IS NULL"):
            let_go(database, film.id)
        _drop_unused_actors(database)
        library.commit(database)
    update(library, progress)
    for photo in set(photos):
        with suppress(SceneActorsError, OSError):
            in_use.add(content_hash(photo)[:32])
    for entry in (folder / PHOTO_CACHE).glob("*.json"):
        if entry.stem.rpartition("-")[2] not in in_use:
            entry.unlink()
    remove_dead_pointers(library.path)


def _film(library: Library | None, out: OutFolder | None, text: str, yes: bool) -> tuple[str, list[OutFolder]]:
    outs, film, elsewhere = [out] if out else [], None, []
    if library:
        with library.editing(SILENT) as database:
            if out is None:
                film = film_meant(library, database.films(), text, "the library's films")
            else:
                film = database.film_in(library.folder_of(out))
            if film:
                elsewhere = database.column("SELECT DISTINCT name FROM credits WHERE film != ? AND has_photo", film.id)
                copies = database.column("SELECT folder FROM copies WHERE film = ?", film.id)
                outs = [library.out(folder) for folder in (*map(os.fsdecode, copies), film.folder)]
    keys = {film.key} if film else set()
    for path in out.path.glob("library-*.json") if out and not out.film_record() else ():  # it was pruned
        with suppress(ValueError, KeyError):
            keys.add(json.loads(path.read_bytes())["film"])
    for each in outs if yes else ():
        with each.locked(WAIT_FOR_FILM_S):
            erase_film(each, _photo_caches(library, each), elsewhere)
        remove_if_empty(each.path.resolve(), library.path if library else each.path.resolve().parent)
    if yes and library:
        with library.editing(SILENT) as database:
            _forget_films(database, keys)
            library.commit(database)
    left = [printable(each.path) for each in outs if yes and each.path.exists()]
    what = f"the scan, results, corrections and labels in {some([printable(each.path) for each in outs])}"
    return what + (f". Other films' files, or your own, are still in {some(left)}" if left else ""), outs


def _forget_films(database: Database, keys: Collection[str]) -> None:
    """With the changes that were made in them, and those about people who are in no other film."""
    _remove_changes(database, lambda change: change.film in keys)
    for film in database.films(f"key {EACH}", [*keys]):
        database.rows("UPDATE links SET is_said = 0 WHERE film = ?", film.id)
        let_go(database, film.id)

    def is_of_nobody(change: NameChange) -> bool:
        faces = [f"L{piece[1:]}" for piece in (*change.pieces, *change.others)]
        held = f"SELECT 1 FROM links WHERE face {EACH} UNION ALL SELECT 1 FROM links WHERE moved_to {EACH}"
        return bool(faces) and not database.rows(held, faces, faces)

    _remove_changes(database, is_of_nobody)
    _drop_unused_actors(database)


def _person_in_film(out: OutFolder, text: str, yes: bool, progress: Progress) -> tuple[str, list[OutFolder]]:
    make_current(out, progress)
    shown = out.result()
    ids, is_whole_person = tracks_meant(shown, text, out.path)
    if not is_whole_person:
        raise SceneActorsError(f"{out.path}: a track cannot be erased by itself. Give a person's number or name.")
    person = next(person for person in shown.people if person.id == next(t.person for t in shown.tracks if t.id in ids))
    if yes:
        own = [track for track in own_result(out).tracks if track.id in set(ids) and track.person]
        names, links = {name for name in (person.name, *(track.actor for track in own)) if name}, out.links()
        if links:
            links.links = [link for link in links.links if not (link.answer and link.answer.name in names)]
        with out.locked(WAIT_FOR_FILM_S):
            erase_person(out, {track.person or 0 for track in own}, names, links, _photo_caches(None, out), progress)
        _report_mentions(out.path, names, progress)
    return f"the face and name of {person.label} from {printable(out.path)}", [out]


def _person_in_library(
    library: Library, text: str, folder: Path, yes: bool, progress: Progress
) -> tuple[str, list[OutFolder]]:
    with library.editing(progress) as database:
        who, numbers, names = one_person(database, text, folder), defaultdict(set), defaultdict[int, set[str]](set)
        rows = database.rows("SELECT film, number, own_name, credit, piece, face FROM links WHERE person = ?", who.id)
        for film, number, own_name, credit, *_ in rows:
            numbers[film].add(number)
            names[film].update(name for name in (own_name, credit, who.name) if name)
        theirs = "SELECT actor FROM links JOIN credits USING (film) WHERE person = ? AND credits.name = credit"
        actors = set(database.column(theirs, who.id))
        for film, name in database.rows(f"SELECT film, name FROM credits WHERE actor {EACH}", actors):
            names[film].add(name)  # films that list them, where their photo may be although they were not seen
        films = database.films(f"folder IS NOT NULL AND id {EACH}", [*names])
        what = f"the face and name of {who.label} from {counted(len(films), 'film')}"
        for film in films if yes else ():
            out, links = library.out(film.folder), database.links(film)
            own = database.column("SELECT substr(face, 2) FROM links WHERE film = ? AND +person = ?", film.id, who.id)
            links.links = [link for link in links.links if link.cluster not in own]
            with out.locked(WAIT_FOR_FILM_S):
                erase_person(out, numbers[film.id], names[film.id], links, _photo_caches(library, out), progress)
        if yes:
            _forget_person(database, who.id, who.name, {row[4] for row in rows}, actors)
            library.commit(database)
    if yes:
        _report_mentions(library.path, set().union(*names.values()), progress)
    return what, [library.out(film.folder) for film in films]


def _forget_person(database: Database, person: str, name: str | None, pieces: set[str], actors: set[str]) -> None:
    pieces |= {person, *database.column("SELECT face FROM links WHERE person = ? AND photo IS NULL", person)}
    films = database.column("SELECT DISTINCT film FROM links WHERE person = ?", person)
    database.rows("DELETE FROM links WHERE person = ?", person)
    database.rows(f"DELETE FROM credits WHERE actor {EACH}", actors)
    for film in films:
        drop_unused_faces(database, film)

    def is_of_them(change: NameChange) -> bool:
        about = {*change.pieces, *change.others, *(piece for naming in change.namings for piece in naming.pieces)}
        is_left_over = change.is_undone or change.action in ("correct", "label")  # a film's are heard again, reworded
        return not about.isdisjoint(pieces) or bool(name and is_left_over and _mentions(change.description, [name]))

    _remove_changes(database, is_of_them)
    _drop_unused_actors(database)
    database.recount([person])


def _remove_changes(database: Database, is_to_go: Callable[[NameChange], bool]) -> None:
    database.put_changes([], removed=list(filter(is_to_go, database.changes())))
    settle(database)


def _drop_unused_actors(database: Database) -> None:
    """An actor's key may hold their name."""
    unused = "NOT EXISTS (SELECT 1 FROM credits WHERE credits.actor = each.actor)"
    database.rows(f"DELETE FROM outside_ids AS each WHERE {unused}")
    in_links = "EXISTS (SELECT 1 FROM links WHERE links.face = each.face AND photo = each.piece)"
    database.rows(f"DELETE FROM photos AS each WHERE {unused} AND NOT {in_links}")


def _photo_caches(library: Library | None, out: OutFolder) -> list[Path]:
    above = [folder for folder in out.path.resolve().parents if library and folder.is_relative_to(library.path)]
    return [folder / PHOTO_CACHE for folder in (out.path, *above)]


def _report_mentions(top: Path, names: Collection[str], progress: Progress) -> None:
    """Copies and set-aside corrections are the user's to delete."""
    texts = (
        folder / name
        for folder, found in listed_outs(top)
        for name in found
        if name.startswith(("corrections", "library-", "shot-labels"))
    )
    if left := [
        printable(path) for path in texts if path.is_file() and _mentions(path.read_text("utf-8", "replace"), names)
    ]:
        progress.note(f"Warning: the name is still in {some(left, 12)}. Delete what you do not need.")


def _mentions(text: str, names: Collection[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(name_key(name))}(?!\w)", text.casefold()) for name in names)
