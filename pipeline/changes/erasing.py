"""`erase`: remove a person or a film for good, from the results, the library and the cache. There is no undo.

In a library, what is to go is worked out once and stored as a plan. Erasing some films changes who the rest show, so
a run that was stopped could not work it out again. The same command finishes the stored plan instead.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.changes.command import tracks_meant
from pipeline.changes.in_library import film_meant
from pipeline.files.reading import content_hash
from pipeline.film.erasing import erase_film, erase_person
from pipeline.film.folder import PHOTO_CACHE, OutFolder, listed_outs, remove_if_empty
from pipeline.film.players import remove_dead_pointers
from pipeline.film.publishing import own_result
from pipeline.people import forgetting
from pipeline.people.database import EACH, Database, Film
from pipeline.people.films import let_go
from pipeline.people.library import Library, title_of
from pipeline.people.queries import one_person
from pipeline.people.updating import WAIT_FOR_FILM_S, library_of, make_current, update
from pipeline.records.library import LibraryChange
from pipeline.text.lists import counted, some
from pipeline.text.names import as_path, name_key, printable

_SEEN_AGAIN = "Your films, cast lists and photos are untouched, so a later run can bring back what they hold."
_FILES_OF = "the scan, results, corrections and labels in {}"


class _Plan(BaseModel):
    what: str  # for the user
    folders: list[str]  # as `printable` spells them
    film_keys: list[str] = []  # of a whole film
    links: list[tuple[int, str]] = []  # of a person: a film and a face each
    actors: list[str] = []
    names: list[str] = []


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
    folder, person = Path(out), None if who is None else str(who)
    is_out = next(listed_outs(folder), (None,))[0] == folder and not Library(folder).exists()
    if film is not None if is_out else (person is None) == (film is None):
        raise SceneActorsError(
            f"{folder}: say what to erase. Give OUT or DIR with a person, DIR with --film, or OUT alone."
        )
    library = library_of(OutFolder(folder)) if is_out else Library.at(folder)
    if library is None:
        what, films = _erase_alone(OutFolder(folder), person, yes, progress), [printable(folder.name)]
    elif person is not None if is_out else library.path != folder.resolve():
        raise SceneActorsError(f"{folder}: is part of a library, whose films share their people. Give {library.path}.")
    else:
        plan = _erase_in_library(library, person, OutFolder(folder) if is_out else str(film), yes, progress)
        what, films = plan.what, list(map(title_of, plan.folders))
    if not yes:
        return LibraryChange(f"This would erase {what} for good, with no undo. To do it, add --yes.", films)
    remove_dead_pointers(library.path if library else folder.resolve())
    return LibraryChange(f"Erased {what}. {_SEEN_AGAIN}", films)


def forget_what_is_unused(folder: Path, photos: Iterable[Path], progress: Progress) -> None:
    """After `batch --prune`: the faces that no name needs any longer, and the photos that are in no cast."""
    library, in_use = Library.at(folder), set()
    with library.editing(progress) as database:
        for film in database.films("folder IS NULL"):
            let_go(database, film.id)
        forgetting.forget_unused(database)
        library.commit(database)
    update(library, progress)
    for photo in set(photos):
        with suppress(SceneActorsError, OSError):
            in_use.add(content_hash(photo)[:32])
    for entry in (folder / PHOTO_CACHE).glob("*.json"):
        if entry.stem.rpartition("-")[2] not in in_use:
            entry.unlink()
    remove_dead_pointers(library.path)


def _erase_alone(out: OutFolder, text: str | None, yes: bool, progress: Progress) -> str:
    """For an OUT that is in no library. Returns what goes."""
    if text is None:
        if yes:
            _remove_film(out, out.path.resolve().parent, [out.path / PHOTO_CACHE], (), progress)
        return _FILES_OF.format(printable(out.path))
    make_current([out], progress)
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
            erase_person(out, {track.person or 0 for track in own}, names, links, [out.path / PHOTO_CACHE], progress)
        _report_mentions(out.path, names, progress)
    return f"the face and name of {person.label} from {printable(out.path)}"


def _erase_in_library(
    library: Library, person: str | None, film: OutFolder | str, yes: bool, progress: Progress
) -> _Plan:
    update(library, progress)
    fact = f"erasing {name_key(person) if person else printable(film)}"
    with library.editing(progress) as database:
        if stored := database.fact(fact):
            plan = _Plan(**stored)
        else:
            plan = _plan_for_person(library, database, person) if person else _plan_for_film(library, database, film)
        if not yes:
            return plan
        database.set_fact(fact, plan.model_dump())
        library.commit(database)
        (_remove_person if person else _remove_from_library)(library, database, plan, progress)
        database.rows("DELETE FROM facts WHERE name = ?", fact)
        library.commit(database)
        for path in (library.unused_backup_file, *library.path.glob(".*.part.*")):
            path.unlink(missing_ok=True)
    update(library, progress)
    _report_mentions(library.path, plan.names, progress)
    return plan


def _plan_for_film(library: Library, database: Database, asked: OutFolder | str) -> _Plan:
    if isinstance(asked, str):
        pruned = [
            library.folder_of(OutFolder(path))
            for path, names in listed_outs(library.path)
            if "actors.json" not in names
        ]
        films = {folder: Film(0, "", folder, folder, None, None, 0) for folder in pruned}
        films |= {film.folder or "": film for film in database.films()}
        asked = library.out(film_meant(library, [*films.values()], asked, "the library's films", by_part=False).folder)
    out, keys = asked, [film.key for film in filter(None, [database.film_in(library.folder_of(asked))])]
    for path in out.path.glob("library-*.json") if not out.film_record() else ():  # it was pruned
        with suppress(ValueError, KeyError):
            keys.append(json.loads(path.read_bytes())["film"])
    what = _FILES_OF.format(printable(out.path))
    query = f"SELECT copies.folder FROM copies JOIN films ON id = film WHERE key {EACH}"
    if copies := [printable(folder.decode(errors="surrogateescape")) for folder in database.column(query, keys)]:
        what += f" (but not your copy in {some(copies)})"
    return _Plan(what=what, folders=[printable(library.folder_of(out))], film_keys=[key for key in keys if key])


def _plan_for_person(library: Library, database: Database, text: str) -> _Plan:
    who = one_person(database, text, library.path)
    if who.piece:
        raise SceneActorsError(f"{who.piece} is part of {who.label}. Give {who.id}, or first give it another name.")
    rows = database.rows("SELECT film, face, piece, own_name, credit FROM links WHERE person = ?", who.id)
    names = {name for row in rows for name in (who.name, *row[3:]) if name}
    names |= forgetting.names_given_to(database, {who.id, *(row[2] for row in rows)})
    credited = "SELECT actor FROM links JOIN credits USING (film) WHERE credits.name = credit AND"
    actors = set(database.column(f"{credited} person = ?", who.id))
    once_called = f"SELECT actor FROM credits WHERE text = name AND key {EACH} AND film {EACH}"
    actors |= set(database.column(once_called, set(map(name_key, names)), [row[0] for row in rows]))
    actors -= set(database.column(f"{credited} person != ? AND actor {EACH}", who.id, actors))  # a mistaken match
    listed = database.rows(f"SELECT film, name FROM credits WHERE actor {EACH}", actors)
    # A name that somebody else has too is removed only from this person's faces.
    anothers = f"""SELECT 1 FROM links WHERE key = ?1 AND person != ?2
        UNION ALL SELECT 1 FROM credits WHERE key = ?1 AND text = name AND actor NOT {EACH}"""
    names = {n for n in names | {n for _, n in listed} if not database.value(anothers, name_key(n), who.id, actors)}
    rows_of_films = {*(row[0] for row in rows + listed), *forgetting.films_that_said(database, names)}
    folders = [printable(f.folder) for f in database.films(f"folder IS NOT NULL AND id {EACH}", rows_of_films)]
    what = f"the face and name of {who.label} from {counted(len(folders), 'film')}"
    return _Plan(what=what, folders=folders, links=[row[:2] for row in rows], actors=[*actors], names=[*names])


def _remove_person(library: Library, database: Database, plan: _Plan, progress: Progress) -> None:
    faces = defaultdict(list)
    for row, face in plan.links:
        faces[row].append(face)
    for film in filter(None, (database.film_in(str(as_path(folder))) for folder in plan.folders)):
        out, links = library.out(film.folder), database.links(film)
        links.links = [link for link in links.links if f"L{link.cluster}" not in faces[film.id]]
        numbers = database.column(f"SELECT number FROM links WHERE film = ? AND face {EACH}", film.id, faces[film.id])
        listed = database.column(f"SELECT name FROM credits WHERE film = ? AND actor {EACH}", film.id, plan.actors)
        with out.locked(WAIT_FOR_FILM_S):
            erase_person(out, {*filter(None, numbers)}, {*plan.names, *listed}, links, _caches(library, out), progress)
    for folder, _ in listed_outs(library.path):  # a film that has been replaced may have had them in it
        OutFolder(folder).replaced_file.unlink(missing_ok=True)
    forgetting.forget_person(database, plan.links, plan.actors, plan.names)


def _remove_from_library(library: Library, database: Database, plan: _Plan, progress: Progress) -> None:
    out = OutFolder(library.path / as_path(plan.folders[0]))
    query = f"SELECT DISTINCT name FROM credits JOIN films ON id = film WHERE has_photo AND films.key NOT {EACH}"
    if out.path.exists():
        _remove_film(out, library.path, _caches(library, out), database.column(query, plan.film_keys), progress)
    for key in plan.film_keys:
        forgetting.forget_film(database, key, title_of(plan.folders[0]))


def _remove_film(out: OutFolder, top: Path, caches: list[Path], elsewhere: Collection[str], progress: Progress) -> None:
    with out.locked(WAIT_FOR_FILM_S):
        erase_film(out, caches, elsewhere)
    remove_if_empty(out.path.resolve(), top)
    if out.path.exists():
        progress.note(f"Other films' files, or your own, are still in {printable(out.path)}.")


def _caches(library: Library, out: OutFolder) -> list[Path]:
    above = [folder for folder in out.path.resolve().parents if folder.is_relative_to(library.path)]
    return [folder / PHOTO_CACHE for folder in (out.path, *above)]


def _report_mentions(top: Path, names: Collection[str], progress: Progress) -> None:
    """Copies and set-aside corrections are the user's to delete."""
    stems = ("corrections", "library-", "shot-labels")
    paths = (folder / name for folder, found in listed_outs(top) for name in found if name.startswith(stems))
    if names and (left := [p for p in paths if forgetting.mentions(p.read_text("utf-8", "replace"), names)]):
        progress.note(
            f"Warning: the name is still in {some(list(map(printable, left)), 12)}. Delete what you do not need."
        )
