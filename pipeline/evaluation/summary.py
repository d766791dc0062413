"""Scored rows and boundaries to an evaluation with its intervals."""

from pipeline.evaluation.intervals import groupings, independent_intervals, rate_intervals
from pipeline.evaluation.units import Names, names_of
from pipeline.records.scores import BoundaryScore, Evaluation, Intervals, ShotScore, count_boundaries
from pipeline.records.verdicts import Corrected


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
