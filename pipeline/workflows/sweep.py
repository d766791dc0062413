"""Replay stored scans under other discounter settings. No model is loaded and no film decoded."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.evaluation.metrics import score_shots
from pipeline.evaluation.sweep import Trial, summarise
from pipeline.exports.plots import sweep_png
from pipeline.exports.sweep_table import sweep_csv
from pipeline.identity.resolve import Resolver
from pipeline.processing.lasting_settings import lasting_settings
from pipeline.records.scores import Point, Sweep
from pipeline.records.settings import ResolveSettings, Settings
from pipeline.store.config import config_text, load_settings
from pipeline.store.files import write_all
from pipeline.store.labelled import LabelledScan, Paths, labelled_scans, out_folders
from pipeline.tracking.timeline import Timeline, build_timeline

_RHO_MAX_VALUES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_MAX_POINTS = 1000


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
    settings = films[0].inputs.settings
    points = _grid(axes, settings)
    timelines = [build_timeline(film.scan, film.inputs.calibration, film.inputs.settings) for film in films]
    trials = []
    with progress.stage("Sweeping", len(points), "settings") as advance_to:
        for point in points:
            trials.append(_trial(point, films, timelines))
            advance_to(len(trials))
    outcome, folder = summarise(trials, settings.model_dump()), sweep_folder(outs, to)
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
