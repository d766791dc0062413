"""Scene label files: the range in which each change of scene lies, and whether it must be found."""

from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.tables import Row, has_header, read_table
from pipeline.film.label_cells import time_reader
from pipeline.measure.eaf import is_eaf
from pipeline.records.annotations import Boundary
from pipeline.records.results import FilmInfo
from pipeline.text.clock import clock

_COLUMNS = {
    "earliest": ("earliest_s", "time", "time_s", "at", "start", "start_s", "start time", "start seconds"),
    "latest": ("latest_s",),
    "required": ("is_required",),
}
_REQUIRED = dict.fromkeys(("", "yes", "y", "true", "1", "1.0", "required"), True)
_REQUIRED |= dict.fromkeys(("no", "n", "false", "0", "0.0", "optional"), False)


def holds_scene_labels(path: Path) -> bool:
    """Only by the heading that shot labels never have."""
    return not is_eaf(path) and has_header(path, ("earliest", "latest"))


def read_scene_labels(path: Path, film: FilmInfo) -> tuple[list[Boundary], list[str]]:
    """A header with no rows says that the film is one scene. The film's own start is no change of scene."""
    if is_eaf(path):
        raise SceneActorsError(f"{path}: an ELAN file is read for its people, not for scenes. Give it as --labels.")
    rows = read_table(path, _COLUMNS, required=("earliest",))
    if has_header(path, ("start", "end", "actors")):
        raise SceneActorsError(f"{path}: lists actors, not changes of scene. Give it as --labels.")
    seconds, boundaries, late = time_reader(rows, "earliest", film), [], []
    for row in rows:
        earliest_s, latest_s = seconds(row, "earliest"), seconds(row, "latest" if row["latest"] else "earliest")
        if latest_s < earliest_s:
            raise row.error(f"latest ({row['latest']}) is before earliest ({row['earliest']}). Correct the times.")
        if earliest_s >= film.duration:
            late.append(row.line)
        if latest_s > film.start + 1 / film.fps:
            boundaries.append(Boundary(earliest_s, latest_s, _is_required(row)))
    warning = (
        f"{path}, line {min(late, default=0)}: the film ends at {clock(film.duration)}, before {len(late)} of the "
        "rows. Are these the right labels, and in seconds?"
    )
    return boundaries, [warning] if late else []


def _is_required(row: Row) -> bool:
    if (answer := _REQUIRED.get(row["required"].casefold())) is None:
        raise row.error(f'required is "{row["required"]}". Write yes or no.')
    return answer
