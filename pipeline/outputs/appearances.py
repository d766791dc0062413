"""appearances.csv: a row for each stretch in which a person's face shows."""

from operator import itemgetter

from pipeline.records.results import Result
from pipeline.text.spreadsheet import csv_text

_HEADER = ("person", "name", "role", "start", "end", "duration", "shot", "scene", "probability")


def appearances_csv(result: Result) -> str:
    best: dict[tuple[int | None, int], float] = {}
    for track in result.tracks:
        best[track.person, track.shot] = max(best.get((track.person, track.shot), 0), track.probability)
    rows = [
        {
            "person": person.id,
            "name": person.label,
            "role": person.role or "",
            "start": seen.start,
            "end": seen.end,
            "duration": round(seen.end - seen.start, 3),
            "shot": seen.shot,
            "scene": result.shots[seen.shot - 1].scene,
            "probability": best[person.id, seen.shot] if person.name else "",
        }
        for person in result.people
        for seen in person.appearances
    ]
    return csv_text(_HEADER, sorted(rows, key=itemgetter("start", "person")))
