"""Pair OUT folders with label files, for the commands that take several of each."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.film.record import FilmRecord
from pipeline.measure.labels import read_labels
from pipeline.people.updating import make_current
from pipeline.records.annotations import Label
from pipeline.records.results import Result
from pipeline.records.scan import Scan
from pipeline.records.verdicts import Corrected
from pipeline.scanning.scan_file import open_scan
from pipeline.text.shell import command

Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class LabelledScan:
    path: Path
    scan: Scan
    inputs: Inputs
    labels: list[Label]
    warnings: list[str]  # of the labels


def listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))


def out_folders(outs: Paths) -> list[OutFolder]:
    """Each with its published files up to date."""
    folders = [OutFolder(path.parent if path.is_file() else path) for path in listed(outs)]
    make_current(folders, SILENT)
    return folders


def paired(outs: Paths, labels: Paths, flag: str = "--labels") -> list[tuple[OutFolder, Path]]:
    """Two runs of one film are refused: pooled, they would count each of its shots twice."""
    folders, files = out_folders(outs), listed(labels)
    if len(folders) != len(files) or not folders:
        raise SceneActorsError(
            f"{len(folders)} OUT folders but {len(files)} label files. Give one {flag} for each, in order."
        )
    first_by_id: dict[str, OutFolder] = {}
    for out, file in zip(folders, files, strict=True):
        ids = content_ids(out.film_record())
        if earlier := next((first_by_id[each] for each in ids if each in first_by_id), None):
            raise _counted_twice(earlier.path, out.path, file)
        first_by_id |= dict.fromkeys(ids, out)
    return list(zip(folders, files, strict=True))


def _counted_twice(first: Path, second: Path, labels: Path) -> SceneActorsError:
    if first.samefile(second):
        return SceneActorsError(
            f"{first}: is given twice, which would count the same film twice. Give it once, with all its labels in one "
            "file. To set two runs side by side, use `compare`."
        )
    return SceneActorsError(
        f"{first} and {second} are two runs of the same film, so pooling them would count its shots twice. Give one of "
        f"them, or: {command('compare', first, second, '--labels', labels)}"
    )


def content_ids(record: FilmRecord | None) -> set[str]:
    """All that a film has been known by, with its coded pictures, which a remux onto another clock keeps."""
    if record is None:
        return set()
    return {*record.ids, *([f"{record.pictures.sha256}/{record.pictures.quarter_turns}"] if record.pictures else [])}


def corrected_in(out: OutFolder, result: Result) -> list[Corrected]:
    """One entry if the user or the library has had a say in `result`, else none."""
    corrections = sum(track.corrected for track in result.tracks)
    with suppress(SceneActorsError):  # a mistake typed since is no reason to refuse the result
        # A rejected face leaves no track to be marked, and a person's name marks none.
        corrections += sum(
            each.action == "reject" or each.is_name_of_person or each.is_about_scenes for each in out.corrections()
        )
    if not corrections and not result.library_people:
        return []
    return [Corrected(str(out.path), corrections, result.library_people)]


def labelled_scans(outs: Paths, labels: Paths, progress: Progress) -> list[LabelledScan]:
    films = []
    for out, label_file in paired(outs, labels):
        inputs = out.inputs()
        cast = [actor.name for actor in inputs.cast]
        rows, warnings = read_labels(label_file, out.summary().film, cast, out.clock_shifts_s())
        for warning in warnings:
            progress.note(f"Warning: {warning}")
        with open_scan(out.scan_file(inputs.scan_key)) as stored:
            films.append(LabelledScan(out.path, stored.load(), inputs, rows, warnings))
    return films
