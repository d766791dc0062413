"""Times in label files: seconds, clock times or timecodes."""

from collections.abc import Callable, Sequence

from pipeline.records.results import FilmInfo
from pipeline.store.table import Row
from pipeline.text.clock import parse_seconds
from pipeline.text.timecode import is_timecode, timecode_to_frames

_EDITORS_START = "01:00:00:00"


def time_reader(rows: Sequence[Row], first_column: str, film: FilmInfo) -> Callable[[Row, str], float]:
    """From a row and a column to seconds on the player's clock."""
    origin = _timecode_origin([row[first_column] for row in rows], film)

    def seconds(row: Row, column: str) -> float:
        try:
            if not is_timecode(row[column]):
                return parse_seconds(row[column])
            frames = timecode_to_frames(row[column], film.exact_rate) - timecode_to_frames(origin, film.exact_rate)
            return float(frames / film.exact_rate) + (film.start if origin == film.timecode else 0)
        except ValueError as error:
            raise row.error(f'{column} is "{row[column]}": {error}.') from error

    return seconds


def span_of(row: Row, seconds: Callable[[Row, str], float]) -> tuple[float, float]:
    start_s, end_s = seconds(row, "start"), seconds(row, "end")
    if end_s <= start_s:
        raise row.error(f"it ends ({row['end']}) no later than it starts ({row['start']}). Correct the times.")
    return start_s, end_s


def _timecode_origin(times: Sequence[str], film: FilmInfo) -> str:
    """Timecodes count from the film's own, or from an editor's one hour, when none lies before that."""
    first = min((time.zfill(11).replace(";", ":") for time in times if is_timecode(time)), default="")
    if film.timecode and is_timecode(film.timecode) and first >= film.timecode.replace(";", ":"):
        return film.timecode
    if first >= _EDITORS_START and film.duration < 3600:
        return "01:00:00;00" if ";" in times[0] else _EDITORS_START
    return "00:00:00:00"
