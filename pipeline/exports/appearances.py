"""appearances.csv: a row for each stretch in which a person's face shows."""

from pipeline.records.results import Result
from pipeline.text.spreadsheet import csv_text

_HEADER = ("person", "name", "role", "start", "end", "duration", "shot", "scene", "probability")


def appearances_csv(result: Result) -> str:
    best: dict[tuple[int | None, int], float] = {}
    for track in result.tracks:
        best[track.person, track.shot] = max(best.get((track.person, track.shot), 0), track.probability)
    rows = [
        (
            person.id,
            person.label,
            person.role or "",
            seen.start,
            seen.end,
            round(seen.end - seen.start, 3),
            seen.shot,
            result.shots[seen.shot - 1].scene,
            best[person.id, seen.shot] if person.name else "",
        )
        for person in result.people
        for seen in person.appearances
    ]
    return csv_text(_HEADER, sorted(rows, key=lambda row: (row[3], row[0])))
