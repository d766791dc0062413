"""A sheet with a row for each shot, to fill in. `measure/label_sheet.py` reads it back.

The product's answer has a column of its own, and `actors` is left empty, so that nothing counts until it is typed.
"""

from pipeline.film.label_cells import names_cell
from pipeline.film.record import film_tag
from pipeline.measure.label_sheet import FORMAT_VERSION, HEADER, HOW_TO_MARK, as_exported
from pipeline.records.results import Result
from pipeline.text.clock import clock
from pipeline.text.spreadsheet import for_excel, quoted


def sheet(result: Result) -> str:
    rows = [
        {
            "shot": str(shot.id),
            "start": f"{shot.start:.3f}",
            "end": f"{shot.end:.3f}",
            "player_time": f"at {clock(shot.start)}",  # bare, it would become a time of day
            "suggested_actors": names_cell(shot.actors),
            "for_film": film_tag(result.film.sha256),
            "format_version": str(FORMAT_VERSION),
            "as_exported": as_exported(shot.start, shot.end, shot.actors),
            "how_to_fill_in": HOW_TO_MARK if shot is result.shots[0] else "",
        }
        for shot in result.shots
    ]
    lines = [HEADER, *([quoted(row.get(column, "")) for column in HEADER] for row in rows)]
    return for_excel("".join(",".join(cells) + "\n" for cells in lines))
