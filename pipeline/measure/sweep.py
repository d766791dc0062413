"""Replay stored scans under other discounter settings. No model is loaded and no film decoded."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.faces.models import DEFAULTS, PACKS
from pipeline.files.config import config_text, load_settings
from pipeline.files.reading import content_hash
from pipeline.files.writing import cache_folder, write_all
from pipeline.film.inputs import Inputs
from pipeline.identity.resolve import Resolver
from pipeline.measure.labelled import LabelledScan, Paths, labelled_scans, out_folders
from pipeline.measure.metrics import score_shots
from pipeline.measure.recommending import Trial, summarise
from pipeline.records.options import models_folder
from pipeline.records.scores import Point, Sweep, SweepRow
from pipeline.records.settings import ResolveSettings, Settings
from pipeline.text.names import as_path, printable
from pipeline.text.spreadsheet import csv_text
from pipeline.tracking.timeline import Timeline, build_timeline

_RHO_MAX_VALUES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_MAX_POINTS = 1000
_FIGURES = (
    "precision",
    "recall",
    "f1",
    "f1_low",
    "f1_high",
    "log_loss",
    "log_loss_low",
    "log_loss_high",
    "named_share",
)
_CHANGES = tuple(f"{figure}_change{end}" for figure in ("f1", "log_loss") for end in ("", "_low", "_high"))


@plain_errors()
def sweep(
    outs: Paths,
    labels: Paths,
    to: str | Path | None = None,
    *,
    rho_max: Sequence[float] = (),
    admit_below: Sequence[float] = (),
    max_views: Sequence[float] = (),
    progress: Progress = SILENT,
) -> Sweep:
    """Write sweep.csv, sweep.png and sweep.toml to `to`, by default the first OUT. At F1 0 there is no config.

    Corrections are left out, since they would hide what the settings get wrong.
    """
    axes = _axes(rho_max, admit_below, max_views)
    films = labelled_scans(outs, labels, progress)
    if not any(actor.faces for film in films for actor in film.inputs.cast):
        raise SceneActorsError(f"{films[0].path}: was processed with no cast photos. Process it again with --cast.")
    if quick := next((film for film in films if film.inputs.settings.quick), None):
        raise SceneActorsError(f"{quick.path}: has had only the quick pass. Process it with --config default first.")
    settings = films[0].inputs.settings
    points = _grid(axes, settings)
    timelines = [build_timeline(film.scan, film.inputs.calibration, film.inputs.settings) for film in films]
    trials = []
    with progress.stage("Sweeping", len(points), "settings") as advance_to:
        for point in points:
            trials.append(_trial(point, films, timelines))
            advance_to(len(trials))
    outcome, folder = summarise(trials, settings.model_dump()), sweep_folder(outs, to)
    from pipeline.measure.plots import sweep_png  # slow to import

    files: dict[Path, str | bytes] = {
        folder / "sweep.csv": sweep_csv(outcome),
        folder / "sweep.png": sweep_png(outcome),
    }
    config, warnings = folder / "sweep.toml", _unlike_the_first(films)
    if outcome.recommended:
        text, lost = _config(films[0], outcome)
        files, warnings = {config: text, **files}, warnings + lost
    elif config.exists():  # which a library may remember, so it is not removed
        warnings.append(f"{config} is from an earlier sweep, and is left as it was.")
    write_all(files)
    for warning in warnings:
        progress.note(f"Warning: {warning}")
    return replace(outcome, warnings=[*(warning for film in films for warning in film.warnings), *warnings])


def _config(film: LabelledScan, outcome: Sweep) -> tuple[str, list[str]]:
    settings, warnings = lasting_settings(film.inputs, film.path)
    comment = (
        "From a sweep with too few labels to decide: unchanged." if outcome.sample.is_too_small else "From a sweep."
    )
    chosen = settings.model_copy(update=outcome.recommended)
    return config_text(chosen, comment, tuple(outcome.recommended), film.inputs.calibration), warnings


def _unlike_the_first(films: list[LabelledScan]) -> list[str]:
    def traits(film: LabelledScan) -> dict[str, object]:
        values = film.inputs.settings.model_dump(include=set(ResolveSettings.model_fields))
        return values | {"embedder": film.inputs.calibration.embedder.sha256}

    first = traits(films[0])
    return [
        f"{film.path} was processed with another {', '.join(keys)} than {films[0].path}. "
        "The current values and the config are the first OUT's."
        for film in films[1:]
        if (keys := [key for key, value in traits(film).items() if value != first[key]])
    ]


def sweep_folder(outs: Paths, to: str | Path | None) -> Path:
    return Path(to) if to else out_folders(outs)[0].path


def _axes(rho_max: Sequence[float], admit_below: Sequence[float], max_views: Sequence[float]) -> dict[str, list[float]]:
    inner = set(rho_max or _RHO_MAX_VALUES) - {0, 1}
    if not inner:
        raise SceneActorsError("0 and 1 are only baselines. Give --rho-max a value between them too.")
    axes = {"rho_max": inner, "admit_below": set(admit_below), "max_views": set(max_views)}
    checked = {
        key: sorted(getattr(load_settings(None, {key: v}), key) for v in values)
        for key, values in axes.items()
        if values
    }
    checked["rho_max"] = [0.0, *checked["rho_max"], 1.0]
    if math.prod(map(len, checked.values())) > _MAX_POINTS:
        raise SceneActorsError(f"That is more than {_MAX_POINTS} combinations, the limit. Give fewer values.")
    return checked


def _grid(axes: dict[str, list[float]], current: Settings) -> list[Point]:
    """The current values are always tried, since everything is measured from them."""
    values = [sorted({*tried, getattr(current, key)}) for key, tried in axes.items()]
    return [dict(zip(axes, point, strict=True)) for point in product(*values)]


def _trial(point: Point, films: list[LabelledScan], timelines: list[Timeline]) -> Trial:
    shots, named, total = [], 0, 0
    for film, timeline in zip(films, timelines, strict=True):
        settings = film.inputs.settings.model_copy(update=point)  # unchecked, so that 1 can be a baseline
        cast = film.inputs.actors()
        resolution = Resolver(timeline, cast, film.inputs.calibration, settings).resolve()
        tracks, measured = resolution.tracks, [actor.name for actor in cast if actor.faces]
        shots += score_shots(str(film.path), tracks, film.labels, measured, resolution.shots)
        named, total = named + sum(track.actor is not None for track in tracks), total + len(tracks)
    return Trial(point, shots, named / max(1, total))


def sweep_csv(sweep: Sweep) -> str:
    rows = [
        {
            **row.point,
            **_figures(row),
            "baseline": row.baseline,
            "recommended": int(row.point == sweep.recommended),
            "current": int(row.point == sweep.current),
        }
        for row in sweep.rows
    ]
    return csv_text([*sweep.settings, *_FIGURES, "baseline", "recommended", "current", *_CHANGES], rows)


def _figures(row: SweepRow) -> dict[str, float]:
    figures = {
        "precision": row.counts.precision,
        "recall": row.counts.recall,
        "f1": row.counts.f1,
        "f1_low": row.f1_interval[0],
        "f1_high": row.f1_interval[1],
        "log_loss": row.log_loss,
        "log_loss_low": row.log_loss_interval[0],
        "log_loss_high": row.log_loss_interval[1],
        "named_share": row.named_share,
    }
    changes = [
        figure for each in (row.f1_change, row.log_loss_change) if each for figure in (each.value, *each.interval)
    ]
    figures |= dict(zip(_CHANGES, changes, strict=True))
    return {name: round(figure, 4) for name, figure in figures.items()}


def lasting_settings(inputs: Inputs, out: Path) -> tuple[Settings, list[str]]:
    """Also a warning for each file that cannot be found.

    A run may have recorded a path from a working folder that is not known, which is often above its OUT or its film.
    A file is taken only if it has the recorded hash.
    """
    above = [*out.resolve().parents, *as_path(inputs.film_path).parents]
    folders = [Path.cwd(), models_folder() or cache_folder() / "models", *above]
    paths, warnings = dict[str, str](), []
    for role, known in DEFAULTS.items():
        name = getattr(inputs.settings, role)
        if name.lower() in {*known, *PACKS}:
            continue
        sha256 = inputs.provenance.get(role, {}).get("sha256")
        places = (folder / part for part in (name, Path(name).name) for folder in folders)
        found = next((str(place.absolute()) for place in places if _has_hash(place, sha256)), None)
        if found and found == printable(found):  # TOML holds only UTF-8
            paths[role] = found
        else:
            warnings.append(
                f"{printable(name)}: the {role} that {printable(out)} was processed with is lost or changed. "
                f"Give it as --{role} FILE when you use the config."
            )
    return inputs.settings.model_copy(update=paths), warnings


def _has_hash(path: Path, sha256: str | None) -> bool:
    try:
        return path.is_file() and content_hash(path) == sha256
    except OSError:  # a folder that may not be read is only one of the places to look
        return False
