"""Score two runs of a film on the same labels, and say whether they differ by more than chance."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.film.folder import OutFolder
from pipeline.measure.evaluate import evaluation_of
from pipeline.measure.intervals import names_of, rate_differences
from pipeline.measure.labelled import Paths, content_ids, corrected_in, listed, out_folders, paired
from pipeline.measure.labels import read_labels
from pipeline.measure.metrics import score_shots
from pipeline.measure.scene_labels import holds_scene_labels
from pipeline.records.annotations import Label
from pipeline.records.comparison import Comparison
from pipeline.records.results import Result
from pipeline.records.scores import ShotScore
from pipeline.records.verdicts import Corrected
from pipeline.text.lists import some
from pipeline.text.names import name_key

_SAME_CLOCK_S = 0.002  # containers round to the millisecond


@dataclass
class _Side:
    shots: list[ShotScore] = field(default_factory=list)
    corrected: list[Corrected] = field(default_factory=list)


@plain_errors()
def compare(first: Paths, second: Paths, labels: Paths, *, only: Collection[str] | None = None) -> Comparison:
    """The second run against the first. For several films, give three lists in the same order.

    Both runs are expected to find everyone who is labelled, whatever their casts; or with `only`, just those people.
    """
    if not len(listed(first)) == len(listed(second)) == len(listed(labels)) > 0:
        raise SceneActorsError("Give two OUT folders and one --labels for each film, in order.")
    sides, warnings, known = (_Side(), _Side()), [], dict[str, str]()
    for (one, label_file), other in zip(paired(first, labels), out_folders(second), strict=True):
        outs = one, other
        results = one.result(), other.result()
        _check_same_film(one, other)
        spelling = _by_key(name for result in results for name in _names_in(result))
        shifts_s = dict.fromkeys(other.clock_shifts_s(), 0.0) | one.clock_shifts_s()
        rows, doubts = _read_shot_labels(label_file, results[0], spelling.values(), shifts_s)
        known |= spelling | _by_key(name for row in rows for name in row.actors)
        rows = [_expecting(row, only) for row in rows] if only else rows
        shift_s = _clock_shift_s(one, other)
        for side, out, result, late_s in zip(sides, outs, results, (0, shift_s), strict=True):
            side.shots += _scored(out, result, rows, spelling, late_s)
            side.corrected += corrected_in(out, result)
        warnings += doubts + _unlike(outs, results, shift_s, only)
    if unknown := [name for name in only or () if name_key(name) not in known]:
        raise SceneActorsError(
            f'--only: "{unknown[0].strip()}" is in no cast or label.{suggestion(unknown[0], known.values())}'
        )
    names = names_of(*(side.shots for side in sides))
    before, after = (evaluation_of(side.shots, [], side.corrected, []) for side in sides)
    return Comparison(before, after, rate_differences(names), names.sample, warnings)


def _check_same_film(one: OutFolder, other: OutFolder) -> None:
    if not content_ids(one.film_record()) & content_ids(other.film_record()):
        raise SceneActorsError(
            f"{one.path} and {other.path} are runs of different films, so one set of labels cannot score both. "
            "Give two runs of the same film, or score each with `evaluate`."
        )


def _read_shot_labels(
    path: Path, result: Result, cast: Iterable[str], shifts_s: dict[str, float]
) -> tuple[list[Label], list[str]]:
    if holds_scene_labels(path):
        raise SceneActorsError(f"{path}: holds changes of scene. Give labelled shots, headed start,end,actors.")
    return read_labels(path, result.film, list(cast), shifts_s)


def _names_in(result: Result) -> list[str]:
    return [member.name for member in result.cast] + [track.actor for track in result.tracks if track.actor]


def _by_key(names: Iterable[str]) -> dict[str, str]:
    return {name_key(name): name for name in dict.fromkeys(names)}


def _expecting(row: Label, only: Collection[str]) -> Label:
    """The others become optional, or a run with a fuller cast would be marked down for naming them rightly."""
    wanted = set(map(name_key, only))
    actors = frozenset(name for name in row.actors if name_key(name) in wanted)
    return replace(row, actors=actors, optional=row.optional | row.actors - actors)


def _clock_shift_s(one: OutFolder, other: OutFolder) -> float:
    """How much later the same picture comes in the other's file, which a remux can change."""
    first_ms, second_ms = (record.origin_ms if (record := out.film_record()) else None for out in (one, other))
    shift_s = 0 if first_ms is None or second_ms is None else (second_ms - first_ms) / 1000
    return shift_s if abs(shift_s) > _SAME_CLOCK_S else 0


def _scored(
    out: OutFolder, result: Result, rows: list[Label], spelling: dict[str, str], late_s: float
) -> list[ShotScore]:
    """In the spelling and on the clock that both runs share."""
    tracks = [t.model_copy(update={"actor": spelling[name_key(t.actor)]}) if t.actor else t for t in result.tracks]
    moved = [replace(row, start_s=row.start_s + late_s, end_s=row.end_s + late_s) for row in rows]
    shots = score_shots(str(out.path), tracks, moved, (), result.shots)
    return [replace(shot, label=row) for shot, row in zip(shots, rows, strict=True)]


def _unlike(
    outs: tuple[OutFolder, OutFolder], results: tuple[Result, Result], shift_s: float, only: Collection[str] | None
) -> list[str]:
    """What, besides their settings and models, bears on the difference."""
    warnings = [f"{out.path}: has had only the quick pass, which misses most shots." for out in outs if out.is_quick]
    casts = [_by_key(each.name for each in result.cast if each.status != "not measured") for result in results]
    extras = [
        f"only {out.path} has {some(names)}"
        for out, own, others in zip(outs, casts, casts[::-1], strict=True)
        if (names := [name for key, name in own.items() if key not in others])
    ]
    if extras:
        expected = "the people in --only" if only else "everyone in the labels (--only narrows that)"
        warnings.append(f"The casts differ: {'; '.join(extras)}. Both runs are expected to find {expected}.")
    if shift_s:
        warnings.append(
            f"The pictures come {abs(shift_s):.3f} s {'later' if shift_s > 0 else 'earlier'} in {outs[1].path}'s file. "
            f"The labels are taken to be timed by {outs[0].path}'s, and are moved to match."
        )
    if outs[0].path.samefile(outs[1].path):
        warnings.append(f"{outs[0].path} is compared with itself. Process the film into a second folder.")
    return warnings
