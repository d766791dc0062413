"""Store a change to one film: a correction or a label. Nothing is resolved or published here.

A correction marks the film as behind, and `people/updating.py` then brings its result and its library up to date.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pipeline.base.errors import Overtaken, SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.writing import write_all
from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.film.foreign import brought_in, check_own_file
from pipeline.film.history import FilmChange, film_changes
from pipeline.film.labels import ShotLabel, ShotLabels
from pipeline.film.publishing import answers_in, mark_unapplied, own_result
from pipeline.film.record import film_tag
from pipeline.film.resolving import LoadedFilm
from pipeline.identity.library_answers import tracks_by_person
from pipeline.people.queries import by_name
from pipeline.people.updating import current_links, library_of
from pipeline.records.annotations import Action, Correction, SceneAction
from pipeline.records.results import BodyTrack, Result, Shot, Track
from pipeline.text.clock import clock, now
from pipeline.text.lists import some
from pipeline.text.names import is_generic, is_placeholder, name_key, placeholder_number, roles_in, tidy


@dataclass(frozen=True)
class Answer:
    """What the user says of some tracks, of a result that showed the changes up to `seen_change`."""

    tracks: Collection[int]
    action: Action | Literal["split"]  # which makes them a new person
    name: str
    is_whole_person: bool
    seen_change: int


def correct(film: LoadedFilm, shown: Result, answer: Answer, progress: Progress) -> tuple[FilmChange | None, list[int]]:
    """Returns the change, or None if the corrections said so already, and the tracks that it is for."""
    with editing(film, shown) as table:
        later, wanted = _said_since(table, film, answer.seen_change), set(answer.tracks)
        tracks = [track for track in shown.all_tracks() if track.id in wanted]
        if answer.is_whole_person:
            tracks = _still_theirs([track for track in tracks if isinstance(track, Track)], later)
            # Their other bodies follow their faces. Those that the user gave them go by name, and so follow a rename.
            people = {track.person for track in tracks if answer.action != "unknown"} - {None}
            tracks += [b for b in shown.body_tracks if b.corrected and b.person in people and b.id not in later]
        if not tracks:
            raise SceneActorsError("These faces are no longer in the result. If they were rejected, undo that first.")
        action: Action = "name" if answer.action == "split" else answer.action
        name = _unused_label(shown, table) if answer.action == "split" else _name_meant(film, shown, answer.name)
        entries = _rows(shown, tracks, action, name, is_whole_person=answer.is_whole_person)
        for other in _to_take_name(film, shown, tracks, name):
            theirs = [track for track in shown.tracks if track.person == other and track.id not in later]
            entries += _rows(shown, theirs, action, name, is_whole_person=True)
        return _add(film, shown, table, entries, progress), [track.id for track in tracks]


def _to_take_name(film: LoadedFilm, shown: Result, tracks: Sequence[Track | BodyTrack], name: str) -> list[int]:
    """The people whose faces must be given `name` as well, for `tracks` to become theirs.

    That is an unnamed person whose label it is. For bodies, it is also someone whom only the library calls so: a body
    belongs to whoever has its name in the film itself.
    """
    called = [person for person in shown.people if name_key(person.label) == name_key(name)]
    if name and not any(isinstance(track, Track) for track in tracks):
        if not called:
            raise SceneActorsError(
                f'No face in this film is "{name}". Name one of their faces first, or use --unknown.'
            )
        if shown.library_people and called[0].name not in (person.name for person in own_result(film.out).people):
            return [called[0].id]
    return [person.id for person in called if person.name is None]


def bring(film: LoadedFilm, shown: Result | None, path: Path, same_film: bool, progress: Progress) -> FilmChange | None:
    """Add the rows of another corrections file."""
    with editing(film, shown) as table:
        other = CorrectionsFile.read(path)
        for warning in other.warnings():
            progress.note(f"Warning: {warning}")
        return _add(film, shown, table, brought_in(other, film, same_film), progress)


def move_scene(
    film: LoadedFilm, shown: Result, old: Shot | None, new: Shot | None, progress: Progress
) -> FilmChange | None:
    """A scene is to start at the shot `new`, and no longer at `old`."""
    said: list[tuple[Shot | None, SceneAction]] = [(old, "no_scene"), (new, "scene")]
    with editing(film, shown) as table:
        rows = [Entry(Correction(shot.start, 0, 0, action)) for shot, action in said if shot]
        return _add(film, shown, table, rows, progress)


def label(
    film: LoadedFilm, shown: Result, shot: Shot, new: ShotLabel | None, replaces: ShotLabel | None, progress: Progress
) -> FilmChange:
    """None is a shot that is not reviewed."""
    with film.out.editing():
        labels, number = ShotLabels(film.out, shown), _next_number(film, shown)
        if _meaning(labels.by_shot().get(shot.id)) != _meaning(replaces):
            raise Overtaken("Its label has just been changed elsewhere. Look at it, and answer again.")
        for warning in labels.with_label(shot, new, number, now()).save():
            progress.note(warning)
        return next(change for change in film_changes(film.out, shown) if change.number == number)


@contextmanager
def editing(film: LoadedFilm, shown: Result | None) -> Iterator[CorrectionsFile]:
    with film.out.editing():
        if not film.is_current():
            raise Overtaken(f"{film.out.path}: the film has just been processed again. Look, and answer again.")
        check_own_file(table := film.out.corrections_table(), film, shown)
        yield table


def store(film: LoadedFilm, table: CorrectionsFile, progress: Progress) -> None:
    """Within `editing`."""
    table.check_film(film.out.film_ids())  # a redo could bring another film's rows into force
    content = table.content(progress)
    mark_unapplied(film.out)
    write_all({table.path: content})


def _add(
    film: LoadedFilm, shown: Result | None, table: CorrectionsFile, entries: Sequence[Entry], progress: Progress
) -> FilmChange | None:
    """One numbered, dated change, of the rows that say something new."""
    entries = _without_repeats(table.entries_in_force(), [*_restated(film, entries), *entries], film, shown)
    if not entries:
        return None
    about = {"film": film_tag(film.out.film_ids()[0]), "frame_px": film.scan.film.frame_px, "date": now(), "line": 0}
    number = _next_number(film, shown)
    stamped = [replace(entry, change=number, **about) for entry in entries]  # type: ignore[arg-type]
    store(film, table.with_entries(stamped), progress)
    return FilmChange.of(stamped)


def _next_number(film: LoadedFilm, shown: Result | None) -> int:
    return 1 + max((change.number or 0 for change in film_changes(film.out, shown)), default=0)


def _rows(
    shown: Result, tracks: Sequence[Track | BodyTrack], action: Action, name: str, *, is_whole_person: bool
) -> list[Entry]:
    """A name for a whole person confirms none of their tracks, but one that was confirmed stays so."""
    labels, rows = shown.labels(), []
    person = zlib.crc32(repr(tracks[0].anchor).encode()) % 10**8 + 1 if tracks and is_whole_person else None
    for track in tracks:
        was = labels.get(track.person or 0, "unnamed")
        is_body = isinstance(track, BodyTrack)
        is_certain = is_body or (action == "name" and track.corrected and track.actor is not None)
        note = f"{clock(track.anchor[0])}, was {was}"
        rows.append(
            Entry(Correction(*track.anchor, action, name, note, None if is_certain else person, is_body), was=was)
        )
    return rows


def _name_meant(film: LoadedFilm, shown: Result, typed: str) -> str:
    """A listed role means its actor. A name that fits two people is refused."""
    name, key = tidy(typed), name_key(typed)
    if is_placeholder(name):
        return "Person" + name[len("Person") :]
    if not key or key in (name_key(member.name) for member in shown.cast):
        return name
    fitting = [
        member.name
        for member in shown.cast
        if key in map(name_key, [member.name.partition(" (")[0], *roles_in(member.role or "")])
    ]
    if fitting[1:]:
        raise SceneActorsError(f'"{name}" fits {len(fitting)} of the cast: {some(fitting, 12)}. Give one of those.')
    if not fitting and not is_generic(name) and (library := library_of(film.out)):
        with library.reading() as database:
            if database:
                by_name(database, name, library.path)
    return fitting[0] if fitting else name


def _restated(film: LoadedFilm, entries: Sequence[Entry]) -> list[Entry]:
    """Rows that say what the library now calls those whom the film itself knows by the names in `entries`.

    Without them the film would take the old and the new owner of a name for one person.
    """
    given, links = {name_key(entry.correction.name) for entry in entries} - {""}, current_links(film.out)
    if links is None or not any(name_key(link.answer.replaces or "") in given for link in links.links if link.answer):
        return []
    own, rows = own_result(film.out), []
    covered, by_person = {at.track for at in film.landings(entries) if at}, tracks_by_person(own)
    for person, answer in answers_in(own, links, film.inputs).items():
        name = "" if answer.is_hidden else answer.name or ""
        if name_key(answer.replaces or "") in given - {name_key(name)}:
            tracks = [track for track in by_person[person] if track.id not in covered]
            rows += _rows(own, tracks, "name" if name else "unknown", name, is_whole_person=True)
    return rows


def _without_repeats(
    in_force: Sequence[Entry], entries: Sequence[Entry], film: LoadedFilm, shown: Result | None
) -> list[Entry]:
    """Skip a track whose newest row already says the same, unless the library has changed its name since."""

    def tracks(rows: Sequence[Entry]) -> list[Hashable]:
        return [at.track if at else row.correction.spot for row, at in zip(rows, film.landings(rows), strict=True)]

    def newest(rows: Sequence[Entry], keys: Sequence[Hashable]) -> dict[Hashable, Hashable]:
        said = [(each.spot, each.action, each.name, each.whole_person) for each in (row.correction for row in rows)]
        return dict(zip(keys, said, strict=True))

    keys = tracks(entries)
    old, new = newest(in_force, tracks(in_force)), newest(entries, keys)
    if shown and shown.library_people:
        names: dict[Hashable, str] = {track.id: name_key(track.actor or "") for track in shown.all_tracks()}
        said = {key: name_key(entry.correction.name) for entry, key in zip(entries, keys, strict=True)}
        old = {key: word for key, word in old.items() if key not in names or names[key] == said.get(key)}
    return [entry for entry, key in zip(entries, keys, strict=True) if old.get(key) != new[key]]


def _said_since(table: CorrectionsFile, film: LoadedFilm, seen_change: int) -> dict[int, Correction]:
    """By track. A rejection counts whenever it was made, since a redo brings one back under its old number."""
    later = [e for e in table.entries_in_force() if (e.change or 0) > seen_change or e.correction.action == "reject"]
    return {at.track: entry.correction for entry, at in zip(later, film.landings(later), strict=True) if at}


def _still_theirs(tracks: Sequence[Track], said: Mapping[int, Correction]) -> list[Track | BodyTrack]:
    """A page may still list, under a person, tracks that were just taken from them. Those keep their own answer.

    If all have been answered since, the person was named as a whole, and is now being renamed.
    """
    by_answer: dict[Hashable, list[Track | BodyTrack]] = defaultdict(list)
    for track in tracks:
        if (word := said.get(track.id)) is None or word.action != "reject":
            by_answer[word and name_key(word.name)].append(track)
    return by_answer.get(None) or max(by_answer.values(), key=len, default=[])


def _unused_label(shown: Result, table: CorrectionsFile) -> str:
    given = (placeholder_number(entry.correction.name) or 0 for entry in table.entries_in_force())
    return f"Person {1 + max([0, *given, *shown.labels()])}"


def _meaning(label: ShotLabel | None) -> object:
    if label is None:
        return None
    actors = set(map(name_key, label.actors))
    return actors, set(map(name_key, label.optional)) - actors, label.starts_scene
