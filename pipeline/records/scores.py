"""What `evaluate` and `sweep` return. Counts are added over shots and films, and divided last."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

import numpy as np

from calibration import diagnostics
from pipeline.records.annotations import Boundary, Label
from pipeline.records.settings import ResolveSettings
from pipeline.records.verdicts import Corrected, Difference, Interval, Sample

Point = dict[str, float]  # setting -> value
Intervals = dict[str, Interval]  # by rate

RATES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Counts:
    hit: int = 0
    false: int = 0
    missed: int = 0

    @property
    def precision(self) -> float:
        return self.hit / max(1, self.hit + self.false)

    @property
    def recall(self) -> float:
        return self.hit / max(1, self.hit + self.missed)

    @property
    def f1(self) -> float:
        return 2 * self.hit / max(1, 2 * self.hit + self.false + self.missed)

    def as_dict(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in (*RATES, "hit", "false", "missed")}


@dataclass(frozen=True)
class ShotScore:
    film: str
    label: Label
    hit: frozenset[str]
    false: frozenset[str]
    missed: frozenset[str]
    stated: np.ndarray  # for each cast member who is not optional here: the probability given to their being in it
    is_true: np.ndarray
    shot: int | None = None  # the result's, at the row's middle
    scene: int | None = None


def count(shots: Iterable[ShotScore], actor: str | None = None) -> Counts:
    """For everyone, or for one actor."""
    sizes = [[len(s if actor is None else s & {actor}) for s in (shot.hit, shot.false, shot.missed)] for shot in shots]
    return Counts(*map(sum, zip(*sizes, strict=True)))


@dataclass(frozen=True)
class InFrameScore:
    label: Label
    named: frozenset[str]  # by a face or a body
    added: frozenset[str]  # by a body alone


def count_in_frame(shots: Iterable[InFrameScore]) -> dict[str, Counts]:
    """`hidden` has the recall of people with no usable face, and `added` the precision of what bodies alone name."""
    hidden_hit = hidden_missed = added_hit = added_false = 0
    for shot in shots:
        hidden = shot.label.hidden or frozenset()
        there = shot.label.actors | shot.label.optional | hidden
        hidden_hit, hidden_missed = hidden_hit + len(hidden & shot.named), hidden_missed + len(hidden - shot.named)
        added_hit, added_false = added_hit + len(shot.added & there), added_false + len(shot.added - there)
    return {"hidden": Counts(hidden_hit, 0, hidden_missed), "added": Counts(added_hit, added_false, 0)}


@dataclass(frozen=True)
class BoundaryScore:
    film: str
    hit: list[Boundary]
    false_s: list[float]
    missed: list[Boundary]


def count_boundaries(films: Iterable[BoundaryScore]) -> Counts:
    sizes = [(len(film.hit), len(film.false_s), len(film.missed)) for film in films]
    return Counts(*map(sum, zip(*sizes, strict=True)))


@dataclass(frozen=True)
class Evaluation:
    shots: list[ShotScore]
    warnings: list[str]
    scenes: list[BoundaryScore] = field(default_factory=list)  # for each film with scene labels
    intervals: Intervals = field(default_factory=dict)  # of `total`, for more footage like the labelled
    intervals_elsewhere: Intervals | None = None  # for other people and scenes, if there are enough of each
    actor_intervals: dict[str, Intervals] = field(default_factory=dict)
    scene_intervals: Intervals = field(default_factory=dict)  # of `scene_total`
    sample: Sample = field(default_factory=Sample)
    corrected: list[Corrected] = field(default_factory=list)
    in_frame: list[InFrameScore] = field(default_factory=list)  # for each row with a `hidden` cell

    @property
    def results(self) -> list[str]:
        return list(dict.fromkeys(shot.film for shot in self.shots))

    @property
    def scene_total(self) -> Counts:
        return count_boundaries(self.scenes)

    @property
    def total(self) -> Counts:
        return count(self.shots)

    @property
    def by_actor(self) -> dict[str, Counts]:
        names = {name for shot in self.shots for name in shot.hit | shot.false | shot.missed}
        return {name: count(self.shots, name) for name in sorted(names)}

    @property
    def log_loss(self) -> float | None:
        stated, is_true = self._claims()
        return diagnostics.log_loss(stated, is_true) if len(stated) else None

    @property
    def reliability(self) -> list[diagnostics.Bin]:
        return diagnostics.reliability(*self._claims()) if self.shots else []

    def as_dict(self) -> dict[str, object]:
        """What `evaluate --json` prints."""
        faults = [
            {
                "result": s.film,
                "start": s.label.start_s,
                "end": s.label.end_s,
                "false": sorted(s.false),
                "missed": sorted(s.missed),
            }
            for s in self.shots
            if s.false or s.missed
        ]
        return {
            "format_version": 1,
            **self.total.as_dict(),
            "intervals": self.intervals,
            "intervals_elsewhere": self.intervals_elsewhere,
            "sample": asdict(self.sample),
            "corrected": list(map(asdict, self.corrected)),
            "log_loss": self.log_loss,
            "reliability": [dict(zip(("stated", "true", "cases"), row, strict=True)) for row in self.reliability],
            "actors": {
                name: {**counts.as_dict(), "intervals": self.actor_intervals.get(name)}
                for name, counts in self.by_actor.items()
            },
            "faults": faults,
            "scenes": self._scenes_dict() if self.scenes else None,
            "warnings": self.warnings,
            **({"in_frame": self._in_frame_dict()} if self.in_frame else {}),
        }

    def _in_frame_dict(self) -> dict[str, object]:
        hidden, added = count_in_frame(self.in_frame).values()
        return {
            "hidden": {"recall": hidden.recall, "hit": hidden.hit, "missed": hidden.missed},
            "added": {"precision": added.precision, "hit": added.hit, "false": added.false},
        }

    def _scenes_dict(self) -> dict[str, object]:
        faults = [
            {"result": film.film, "false": film.false_s, "missed": [[b.earliest_s, b.latest_s] for b in film.missed]}
            for film in self.scenes
            if film.false_s or film.missed
        ]
        return {**self.scene_total.as_dict(), "intervals": self.scene_intervals, "faults": faults}

    def _claims(self) -> tuple[np.ndarray, np.ndarray]:
        stated = np.concatenate([np.zeros(0), *(shot.stated for shot in self.shots)])
        return stated, np.concatenate([np.zeros(0, bool), *(shot.is_true for shot in self.shots)])


@dataclass(frozen=True)
class SweepRow:
    point: Point
    baseline: str  # empty unless rho_max is 0 or 1
    counts: Counts
    f1_interval: Interval
    log_loss: float
    log_loss_interval: Interval
    named_share: float
    is_near_best: bool  # the shots cannot tell it from the best
    f1_change: Difference | None = None  # from the current settings, on the same shots
    log_loss_change: Difference | None = None


@dataclass(frozen=True)
class Sweep:
    rows: list[SweepRow]
    recommended: Point  # empty if nothing can be
    held_out_f1: float | None  # None with one labelled shot
    held_out_log_loss: float | None
    is_flat: bool
    at_edge: list[str]  # settings whose best value is the lowest or highest tried
    current: Point = field(default_factory=dict)  # the first OUT's values, which are one of the rows
    sample: Sample = field(default_factory=Sample)
    warnings: list[str] = field(default_factory=list)

    @property
    def settings(self) -> list[str]:
        """Those that were varied, in the order of the manual."""
        return [name for name in ResolveSettings.model_fields if name in self.rows[0].point]
