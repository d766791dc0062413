"""Replay stored scans under other discounter settings. No model is loaded and no film decoded."""

import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.evaluation.metrics import score_shots
from pipeline.evaluation.sweep import Trial, summarise
from pipeline.exports.plots import sweep_png
from pipeline.exports.sweep_table import sweep_csv
from pipeline.identity.resolve import resolve
from pipeline.records.scores import Point, Sweep
from pipeline.store.config import config_text, load_settings
from pipeline.store.files import write_all
from pipeline.store.labelled import LabelledScan, Paths, labelled_scans, paired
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
    """Write sweep.csv, sweep.png and sweep.toml to `to`, by default the first OUT.

    Corrections are left out, since they would hide what the settings get wrong.
    """
    points = _grid(rho_max, admit_below, max_views)
    films = labelled_scans(outs, labels, progress)
    if not any(actor.faces for film in films for actor in film.inputs.cast):
        raise SceneActorsError(f"{films[0].path}: was processed with no cast photos. Process it again with --cast.")
    timelines = [build_timeline(film.scan, film.inputs.calibration, film.inputs.settings) for film in films]
    trials = []
    with progress.stage("Sweeping", len(points), "settings") as advance_to:
        for point in points:
            trials.append(_trial(point, films, timelines))
            advance_to(len(trials))
    settings = films[0].inputs.settings
    outcome = summarise(trials, settings.model_dump())
    config = config_text(settings.model_copy(update=outcome.recommended), "From a sweep.", tuple(outcome.recommended))
    folder = sweep_folder(outs, labels, to)
    write_all(
        {
            folder / "sweep.toml": config,
            folder / "sweep.csv": sweep_csv(outcome),
            folder / "sweep.png": sweep_png(outcome),
        }
    )
    return outcome


def sweep_folder(outs: Paths, labels: Paths, to: str | Path | None) -> Path:
    return Path(to) if to else paired(outs, labels)[0][0].path


def _grid(rho_max: Sequence[float], admit_below: Sequence[float], max_views: Sequence[float]) -> list[Point]:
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
    return [dict(zip(checked, values, strict=True)) for values in product(*checked.values())]


def _trial(point: Point, films: list[LabelledScan], timelines: list[Timeline]) -> Trial:
    shots, named, total = [], 0, 0
    for film, timeline in zip(films, timelines, strict=True):
        settings = film.inputs.settings.model_copy(update=point)  # unchecked, so that 1 can be a baseline
        cast = film.inputs.actors()
        tracks = resolve(timeline, cast, film.inputs.calibration, settings).tracks
        shots += score_shots(str(film.path), tracks, film.labels, [actor.name for actor in cast if actor.faces])
        named, total = named + sum(track.actor is not None for track in tracks), total + len(tracks)
    return Trial(point, shots, named / max(1, total))
