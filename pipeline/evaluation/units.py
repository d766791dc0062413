"""Which labelled rows stand or fall together.

One track decides a whole shot, one light and camera a whole scene, and one photo every shot of a person. So an
interval leaves out a shot, a scene or a person at a time, never one name.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.records.scores import ShotScore
from pipeline.records.verdicts import MIN_UNITS, Sample
from pipeline.text.names import name_key


@dataclass(frozen=True)
class Units:
    """Each array has an entry for each row of labels, or for each name in one."""

    shot: np.ndarray
    stretch: np.ndarray
    scene: np.ndarray

    def __getitem__(self, entries: np.ndarray) -> "Units":
        return Units(self.shot[entries], self.stretch[entries], self.scene[entries])


@dataclass(frozen=True)
class Names:
    """An entry for each name that a run hit, gave falsely or missed in a row."""

    tallies: np.ndarray  # (n, runs, 3): hit, false, missed
    name: np.ndarray
    person: np.ndarray  # one number for all spellings
    units: Units

    def __getitem__(self, entries: np.ndarray) -> "Names":
        return Names(self.tallies[entries], self.name[entries], self.person[entries], self.units[entries])

    @property
    def sample(self) -> Sample:
        groupings = self.units.shot, self.units.stretch, self.units.scene, self.person
        return Sample(*(len(np.unique(groups)) for groups in groupings))


def units_of(*runs: Sequence[ShotScore]) -> Units:
    """For runs scored on the same rows. Two rows are in different shots or scenes only if every run says so."""
    rows = list(zip(*runs, strict=True))
    order = sorted(range(len(rows)), key=lambda index: _place(rows[index][0]))
    new_shot, new_scene = np.ones((2, len(rows)), bool)
    for position in range(1, len(rows)):
        steps = list(zip(rows[order[position - 1]], rows[order[position]], strict=True))
        if all(before.film == row.film for before, row in steps):
            new_shot[position] = all(row.shot is None or row.shot != before.shot for before, row in steps)
            new_scene[position] = all(row.scene != before.scene for before, row in steps)
    shot, scene = np.cumsum(new_shot) - 1, np.cumsum(new_scene) - 1
    has_names = np.array([any(run.hit or run.false or run.missed for run in rows[index]) for index in order], bool)
    in_given_order = np.argsort(np.array(order, int))
    return Units(shot, _stretches(shot, scene, has_names), scene)[in_given_order]


def _place(row: ShotScore) -> tuple[str, float]:
    return row.film, row.label.start_s + row.label.end_s


def _stretches(shot: np.ndarray, scene: np.ndarray, has_names: np.ndarray) -> np.ndarray:
    """The scenes. A film may have only one, so long ones are cut, as little as leaves enough units for a verdict.

    Shots with no names add nothing to a scene's length.
    """
    longest = max(1, len(np.unique(shot[has_names])) // MIN_UNITS)
    stretch, first = np.zeros(len(shot), int), 0
    for rows in np.split(np.arange(len(shot)), np.flatnonzero(np.diff(scene)) + 1):
        counted = np.unique(shot[rows][has_names[rows]])
        parts = max(1, -(-len(counted) // longest))
        place = np.searchsorted(counted, shot[rows]) * parts // max(1, len(counted))
        stretch[rows] = first + np.minimum(place, parts - 1)
        first += parts
    return stretch


def names_of(*runs: Sequence[ShotScore]) -> Names:
    entries = [
        (row, name, run, outcome)
        for run, shots in enumerate(runs)
        for row, shot in enumerate(shots)
        for outcome, names in enumerate((shot.hit, shot.false, shot.missed))
        for name in sorted(names)
    ]
    row, run, outcome = np.array([(row, run, outcome) for row, _, run, outcome in entries], int).reshape(-1, 3).T
    tallies = np.zeros((len(entries), len(runs), 3))
    tallies[np.arange(len(entries)), run, outcome] = 1
    names = [name for _, name, _, _ in entries]
    numbers: dict[str, int] = {}
    person = {name: numbers.setdefault(name_key(name), len(numbers)) for name in dict.fromkeys(names)}
    return Names(tallies, np.array(names, object), np.array([person[n] for n in names], int), units_of(*runs)[row])
