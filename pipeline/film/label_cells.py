"""The cells of a label file: names, however they were typed, and times as seconds, clock times or timecodes."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from pipeline.base.errors import suggestion
from pipeline.files.tables import Row, bare
from pipeline.records.results import FilmInfo
from pipeline.text.clock import parse_seconds
from pipeline.text.names import name_key, tidy
from pipeline.text.spreadsheet import guarded, unguarded
from pipeline.text.timecode import is_timecode, timecode_to_frames

COLUMNS: dict[str, tuple[str, ...]] = {
    "start": ("start_s", "start time", "start seconds", "in", "from", "begin"),
    "end": ("end_s", "end time", "end seconds", "out", "to", "stop"),
    "actors": ("actor", "names", "people", "cast"),
    "optional": ("optionals", "optional actors"),
}
SHEET_COLUMNS = ("suggested_actors", "as_exported", "player_time", "how_to_fill_in")  # only an exported sheet has any
MISSING = {"", "n/a", "na", "#n/a", "null", "nan"}  # as R, pandas and spreadsheets write an empty cell
NOBODY = {"-", "\N{EN DASH}", "\N{EM DASH}", "none"}
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*)"\s*')
_MAX_PIECES = 9  # of one name: its parts, and the separators between them
_EDITORS_START = "01:00:00:00"


class Spellings(dict[str, str]):
    """By `name_key`: the cast's, and then the first that the labels gave for anyone else."""

    def __init__(self, cast: Collection[str]) -> None:
        super().__init__({name_key(name): name for name in cast})
        self.cast = cast
        self.warnings: list[str] = []

    def spelt(self, names: Iterable[str], where: str) -> frozenset[str]:
        """Warns once of each name that is not in the cast."""
        found = set()
        for name in names:
            if name_key(name) not in self:
                self[name_key(name)] = tidy(name)
                self.warnings.append(f'{where}: "{tidy(name)}" is not in the cast.{suggestion(name, self.cast)}')
            found.add(self[name_key(name)])
        return frozenset(found)


def is_sheet(row: Row) -> bool:
    return any(bare(heading) in map(bare, SHEET_COLUMNS) for heading in row.headings)


def words_in(cell: str, known: Collection[str]) -> list[str]:
    """A name that holds a separator is kept whole if it is in quotation marks, or its key is `known`."""
    pieces, names, first = re.split(r"([;|,\n])", unguarded(cell)), [], 0
    while ahead := pieces[first : first + _MAX_PIECES]:
        starts = ["".join(ahead[:length]) for length in range(len(ahead), 1, -2)]
        whole = next((each for each in starts if name_key(each) in known or _QUOTED.fullmatch(each)), ahead[0])
        quoted = _QUOTED.fullmatch(whole) if whole != ahead[0] else None
        names.append(quoted[1].replace('""', '"') if quoted else whole)
        first += 2 * len(re.findall(r"[;|,\n]", whole)) + 2
    return names


def names_in(cell: str, known: Collection[str]) -> list[str]:
    return [name for name in words_in(cell, known) if name_key(name) in known or name_key(name) not in MISSING | NOBODY]


def names_cell(names: Iterable[str]) -> str:
    """What `names_in` reads back, whoever is in the cast by then."""
    return guarded(
        "; ".join('"' + n.replace('"', '""') + '"' if re.search("[;|,]", n) else n for n in map(tidy, names))
    )


def time_reader(
    rows: Sequence[Row], first_column: str, film: FilmInfo, shift_s: Callable[[Row], float] = lambda _: 0
) -> Callable[[Row, str], float]:
    """From a row and a column to seconds on the player's clock. `shift_s` is how far that has moved since the row."""
    origin = _timecode_origin([row[first_column] for row in rows], film)

    def seconds(row: Row, column: str) -> float:
        try:
            if not is_timecode(row[column]):
                return parse_seconds(row[column]) + shift_s(row)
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
