"""Score stored results against labelled shots and labelled changes of scene."""

from collections.abc import Collection
from dataclasses import replace

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.measure.intervals import Names, groupings, independent_intervals, names_of, rate_intervals
from pipeline.measure.labelled import Paths, corrected_in, listed, paired
from pipeline.measure.labels import read_labels
from pipeline.measure.metrics import SCENE_SLACK_S, score_boundaries, score_in_frame, score_shots
from pipeline.measure.scene_labels import holds_scene_labels, read_scene_labels
from pipeline.records.annotations import Label
from pipeline.records.scores import BoundaryScore, Evaluation, Intervals, ShotScore, count_boundaries
from pipeline.records.verdicts import Corrected
from pipeline.text.names import name_key


@plain_errors()
def evaluate(outs: Paths, labels: Paths, *, only: Collection[str] | None = None, scenes: Paths = ()) -> Evaluation:
    """Score each OUT against its label file, its scene label file, or both. Either list may be empty.

    With `only`, no one else is expected to be found.
    """
    shot_files = [path for path in listed(labels) if not holds_scene_labels(path)]
    scene_files = [path for path in listed(labels) if path not in shot_files] + listed(scenes)
    if not shot_files and not scene_files:
        raise SceneActorsError("There is nothing to score against. Give --labels, --scenes or both.")
    shots, boundaries, warnings, corrected, in_frame = [], [], [], [], []
    wanted = {name_key(name) for name in only or ()}
    for out, label_file in paired(outs, shot_files) if shot_files else []:
        result = out.result()
        cast = [member.name for member in result.cast]
        rows, unknown_names = read_labels(label_file, result.film, cast, out.clock_shifts_s())
        if only:
            rows = [_with_only(row, wanted) for row in rows]
        measured = [member.name for member in result.cast if member.status != "not measured"]
        shots += score_shots(str(out.path), result.tracks, rows, measured, result.shots)
        in_frame += (hidden := score_in_frame(result, rows))
        if hidden and "body_detector" not in result.provenance:
            warnings.append(
                f"{out.path}: its scan has no bodies, so hidden people are missed. Process it with --rescan."
            )
        if result.times_are_estimates:
            warnings.append(f"{out.path}: has had only the quick pass, which misses most shots.")
        corrected += corrected_in(out, result)
        warnings += unknown_names
    for out, label_file in paired(outs, scene_files, "--scenes") if scene_files else []:
        result = out.result()
        changes, doubts = read_scene_labels(label_file, result.film)
        starts_s = [scene.start for scene in result.scenes[1:]]
        boundaries.append(score_boundaries(str(out.path), starts_s, changes, SCENE_SLACK_S))
        corrected += corrected_in(out, result)  # who is in a shot bears on where scenes change
        warnings += doubts
    return replace(evaluation_of(shots, boundaries, list(dict.fromkeys(corrected)), warnings), in_frame=in_frame)


def _with_only(label: Label, keys: Collection[str]) -> Label:
    actors, hidden = (
        frozenset(n for n in names or () if name_key(n) in keys) for names in (label.actors, label.hidden)
    )
    return replace(label, actors=actors, hidden=None if label.hidden is None else hidden)


def evaluation_of(
    shots: list[ShotScore], scenes: list[BoundaryScore], corrected: list[Corrected], warnings: list[str]
) -> Evaluation:
    names = names_of(shots)
    return Evaluation(
        shots,
        warnings,
        scenes,
        intervals=_intervals(names),
        intervals_elsewhere=_intervals(names, elsewhere=True) if names.sample.reaches_elsewhere else None,
        actor_intervals={name: _intervals(names[names.name == name]) for name in sorted(set(names.name))},
        scene_intervals=independent_intervals(count_boundaries(scenes)),
        sample=names.sample,
        corrected=corrected,
    )


def _intervals(names: Names, *, elsewhere: bool = False) -> Intervals:
    return rate_intervals(names.tallies[:, 0], groupings(names, elsewhere=elsewhere))
