"""Pair OUT folders with label files, for the commands that take several of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.records.annotations import Label
from pipeline.records.scan import Scan
from pipeline.store.inputs import Inputs
from pipeline.store.labels import read_labels
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan

Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class LabelledScan:
    path: Path
    scan: Scan
    inputs: Inputs
    labels: list[Label]


def listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))


def paired(outs: Paths, labels: Paths, flag: str = "--labels") -> list[tuple[OutFolder, Path]]:
    folders, files = listed(outs), listed(labels)
    if len(folders) != len(files) or not folders:
        raise SceneActorsError(
            f"{len(folders)} OUT folders but {len(files)} label files. Give one {flag} for each, in order."
        )
    return [
        (OutFolder(folder.parent if folder.is_file() else folder), file)
        for folder, file in zip(folders, files, strict=True)
    ]


def labelled_scans(outs: Paths, labels: Paths, progress: Progress) -> list[LabelledScan]:
    films = []
    for out, label_file in paired(outs, labels):
        inputs = out.inputs()
        rows, warnings = read_labels(label_file, out.summary().film, [actor.name for actor in inputs.cast])
        for warning in warnings:
            progress.note(f"Warning: {warning}")
        with open_scan(out.scan_file(inputs.scan_key)) as stored:
            films.append(LabelledScan(out.path, stored.load(), inputs, rows))
    return films
