"""Enter a film's own changes in its library's history, with what each says of the film's people.

The film's files own those changes, and may have been edited by hand or on another machine. So the history follows them
whenever the film is read, and only gives each its place among the library's other changes.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from pipeline.film.history import FilmChange
from pipeline.film.inputs import Inputs
from pipeline.identity.anchors import TrackFinder
from pipeline.identity.library_answers import is_dismissed, tracks_by_person
from pipeline.people.database import Database, Film
from pipeline.records.annotations import Correction
from pipeline.records.library import Link, NameChange, Naming
from pipeline.records.results import Result
from pipeline.text.names import name_key


def said_by_user(changes: Sequence[FilmChange], own: Result, inputs: Inputs) -> dict[int, dict[str, str]]:
    """For each person whose name, or lack of one, is the user's: what each change called them, by the change's key.

    A few tracks that were added to a photo's match do not make the name the user's.
    """
    finder, names = TrackFinder(own.tracks), {person.id: person.name or "" for person in own.people}
    by_track, said = defaultdict[int, dict[int, str]](dict), defaultdict[int, dict[str, str]](dict)
    for change in (each for each in changes if not each.undone):
        given = defaultdict(set)
        for correction in (each for each in _of_faces(change) if each.action != "reject"):
            if (track := finder.track_at(inputs.on_player_clock(correction.spot))) and track.person:
                by_track[track.person][track.id] = correction.name
                given[track.person].add(correction.name)
        for number, words in given.items():
            [(commonest, _)] = Counter(by_track[number].values()).most_common(1)
            if name_key(names[number]) in map(name_key, words):
                said[number][change.key] = names[number]
            elif commonest in words:
                said[number][change.key] = commonest
    tracks, with_photo, kept = tracks_by_person(own), {actor.name for actor in inputs.cast if actor.faces}, {}
    for number, by_change in said.items():
        agreeing = sum(name_key(each) == name_key(names[number]) for each in by_track[number].values())
        is_theirs = 2 * agreeing > len(tracks[number]) or names[number] not in {"", *with_photo}
        if agreeing and (is_theirs or is_dismissed(tracks[number])):
            while next(reversed(by_change.values())) != names[number]:
                by_change.popitem()  # its rows are on faces that the model has since given to this person
            kept[number] = by_change
    return kept


def first_naming(changes: Sequence[FilmChange], link: Link, own: Result, inputs: Inputs) -> str | None:
    """The key of the first change in force that gave most of this link's faces the name that they have now."""
    finder = TrackFinder(own.tracks)
    tracks = {track.id: name_key(track.actor or "") for track in map(finder.track_at, link.anchors) if track}
    for change in (each for each in changes if not each.undone):
        rows = [(finder.track_at(inputs.on_player_clock(row.spot)), row) for row in _of_faces(change)]
        if 2 * len({t.id for t, row in rows if t and tracks.get(t.id) == name_key(row.name)}) > len(tracks):
            return change.key
    return None


def _of_faces(change: FilmChange) -> list[Correction]:
    return [entry.correction for entry in change.entries if entry.correction.is_about_a_face]


def add_to_history(
    database: Database, film: Film, changes: Sequence[FilmChange], namings: Mapping[str, list[Naming]]
) -> None:
    """`namings` are by the key of the change that made them."""
    history = database.changes()
    entered = {each.film_change: each for each in history if each.film == film.key and each.film_change}
    in_force, last_undo = {each.key for each in changes if not each.undone}, max([0, *(c.undone for c in history)])
    changed = []
    for change in {each.key: each for each in changes}.values():
        earlier = entered.pop(change.key, None)
        now = NameChange(
            # What was said before the film came is in force here, but is undone only in the film.
            number=earlier.number if earlier else database.next_number() if film.stamp else None,
            tick=earlier.tick if earlier else database.tick(),
            undone=0 if change.key in in_force else (earlier and earlier.undone) or last_undo + change.undone,
            date=change.date,
            action="label" if change.label else "correct",
            description=change.description,
            film=film.key,
            film_change=change.key,
            namings=namings.get(change.key, []),
        )
        changed += [now] if now != earlier else []
    if film.path is None:  # it has come back without these, and names outlive the films in which they were given
        database.put_changes(changed + [each.model_copy(update={"film_change": None}) for each in entered.values()])
    else:
        database.put_changes(changed, removed=list(entered.values()))
