"""What the database keeps of a film's result, for `people`, `find` and the index page: times, scenes and facts."""

import json
import os
from collections import defaultdict

from pipeline.people.casts import put_credit
from pipeline.people.database import Database
from pipeline.records.results import Result, Summary
from pipeline.text.names import name_key


def put_outline(database: Database, film: int, own: Result, shown: Result) -> None:
    """The library's names may merge the film's own people, and leave out their doubtful tracks."""
    shown_as, people = {track.id: track.person for track in shown.tracks}, {each.id: each for each in shown.people}
    # A hidden person keeps their own figures, so that they are back at once when they are shown again.
    kept = [track for track in own.tracks if track.person and shown_as.get(track.id, track.person)]
    numbers, in_shot, totals_s = (
        {t.person: shown_as.get(t.id) for t in kept},
        defaultdict(set),
        defaultdict[int, float](float),
    )
    for track in kept:
        in_shot[track.shot].add(track.person)
    for person in own.people:
        totals_s[numbers.get(person.id) or 0] += person.screen_time
    figures: dict[int, tuple[int | None, float | None, int]] = {}
    for person in own.people:
        figures[person.id] = None, person.screen_time if person.id in numbers else None, person.picture
        if merged := people.get(numbers.get(person.id) or 0):
            share = person.screen_time / (totals_s[merged.id] or 1)
            figures[person.id] = merged.id, share * merged.screen_time, merged.picture
    query = "SELECT link, person, number, shown_number, screen_time, picture FROM links WHERE film = ? AND number"
    changed = [row for row in database.rows(query, film) if row[3:] != figures.get(row[2], row[3:])]
    update = "UPDATE links SET shown_number = ?, screen_time = ?, picture = ? WHERE film = ? AND link = ?"
    database.connection.executemany(update, [(*figures[number], film, link) for link, _, number, *_ in changed])
    database.recount(person for _, person, *_ in changed if person)
    _put_scenes(
        database, film, shown, [sorted({n for shot in scene.shots for n in in_shot[shot]}) for scene in own.scenes]
    )


def put_summary(database: Database, folder: str, summary: Summary) -> int:
    """A film that is in no library, or whose faces cannot be read. It can be searched by name, and has no ids."""
    query = "INSERT INTO films (folder, path) VALUES (?, ?) RETURNING id"
    film = int(database.value(query, os.fsencode(folder), summary.film.path))
    rows = [(film, p.id, p.id, p.id, p.name, p.name and name_key(p.name), p.name) for p in summary.people]
    database.insert("links (film, link, number, shown_number, name, key, credit)", rows)
    for member in summary.cast:
        put_credit(database, film, member.name, member.role, None, member.photos > 0, member.status == "seen")
    _put_scenes(database, film, summary, [scene.people for scene in summary.scenes])
    return film


def _put_scenes(database: Database, film: int, shown: Summary, present: list) -> None:
    facts = {
        "duration_s": shown.film.duration,
        "named": [person.label_with_role for person in shown.people if person.name],
        "unnamed": sum(person.name is None for person in shown.people),
        "without_photo": [member.name for member in shown.cast if member.status == "not measured"],
        "warnings": len(shown.warnings),
    }
    scenes = [(scene.id, scene.start, scene.end, own) for scene, own in zip(shown.scenes, present, strict=True)]
    database.insert("outlines", [(film, json.dumps(facts), json.dumps(scenes))])
    database.set_fact("is_index_due", True)
