"""Measure by simulation how often the intervals of `evaluate` and `compare` hold the truth, and verdicts are false.

Two runs miss a name when a hidden difficulty passes their threshold. The difficulty adds up effects of the person, the
scene, the shot and the name, and half of each effect is common to both runs. Some misses are also a wrong name.

    python scripts/verdict_figures.py [--trials N]
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from tabulate import tabulate

from pipeline.measure.intervals import groupings, names_of, rate_differences, rate_intervals
from pipeline.records.annotations import Label
from pipeline.records.scores import ShotScore
from pipeline.records.verdicts import Interval, finding

_PERSON, _SCENE, _SHOT, _NAME = np.sqrt([0.2, 0.2, 0.2, 0.4])  # standard deviations, whose squares add up to 1
_WRONG_NAME_SHARE = 0.3
_MOST_IN_A_SHOT = 3


@dataclass(frozen=True)
class Footage:
    scenes: int
    shots: int
    people: int
    miss_rates: tuple[float, float]

    @property
    def presence(self) -> np.ndarray:
        """Leads are seen more often."""
        weights = 1 / np.arange(1, self.people + 1)
        return weights / weights.sum()


@dataclass(frozen=True)
class Draw:
    runs: tuple[list[ShotScore], list[ShotScore]]
    f1_here: np.ndarray  # of each run, on endless footage of these people
    f1_elsewhere: np.ndarray


def draw(footage: Footage, rng: np.random.Generator, *, people_suit_both_alike: bool = False) -> Draw:
    def effects(count: int) -> np.ndarray:
        return np.asarray((rng.normal(size=(count, 1)) + rng.normal(size=(count, 2))) / np.sqrt(2))

    of_person, of_scene = _PERSON * effects(footage.people), _SCENE * effects(footage.scenes)
    if people_suit_both_alike:
        of_person[:, 1] = of_person[:, 0]
    thresholds, runs = ndtri(footage.miss_rates), (list[ShotScore](), list[ShotScore]())
    lengths = rng.dirichlet(np.full(footage.scenes, 2))
    for shot, scene in enumerate(np.sort(rng.choice(footage.scenes, footage.shots, p=lengths)).tolist()):
        present = rng.choice(footage.people, rng.integers(1, _MOST_IN_A_SHOT + 1), p=footage.presence)
        ease = of_person[present] + of_scene[scene] + _SHOT * effects(1) + _NAME * effects(len(present))
        # Trailing underscores make no other person of a name, and let one be drawn twice.
        names = np.array([f"P{person}" + "_" * place for place, person in enumerate(present)])
        for run, is_missed in zip(runs, (ease < thresholds).T, strict=True):
            wrong = frozenset(f"{name}____" for name in names[is_missed] if rng.random() < _WRONG_NAME_SHARE)
            label, nothing = Label(shot, shot + 1, frozenset(names)), np.zeros(0)
            hit, missed = frozenset(names[~is_missed]), frozenset(names[is_missed])
            run.append(ShotScore("", label, hit, wrong, missed, nothing, nothing, shot, scene))
    miss_rates_here = footage.presence @ ndtr((thresholds - of_person) / np.sqrt(1 - _PERSON**2))
    return Draw(runs, _f1(miss_rates_here), _f1(np.array(footage.miss_rates)))


def _f1(miss_rates: np.ndarray) -> np.ndarray:
    return np.asarray((1 - miss_rates) / (1 - miss_rates + miss_rates * (1 + _WRONG_NAME_SHARE) / 2))


def measure(footage: Footage, trials: int) -> dict[str, float | None]:
    """Shares of the trials. A verdict is false when the two miss rates are equal, and right when they differ."""
    rng, seen = np.random.default_rng(0), dict[str, list[bool]]()

    def holds(figure: str, interval: Interval | None, truth: float) -> None:
        seen.setdefault(figure, []).extend([interval[0] <= truth <= interval[1]] if interval else [])

    for _ in range(trials):
        drawn = draw(footage, rng)
        alone, difference = names_of(drawn.runs[0]), rate_differences(names_of(*drawn.runs))["f1"]
        holds("F1", rate_intervals(alone.tallies[:, 0], groupings(alone))["f1"], drawn.f1_here[0])
        holds("Difference", difference.interval, np.diff(drawn.f1_here)[0])
        holds("Difference elsewhere", difference.interval_elsewhere, np.diff(drawn.f1_elsewhere)[0])
        alike = names_of(*draw(footage, rng, people_suit_both_alike=True).runs)
        verdict = finding(None if alike.sample.is_too_small else rate_differences(alike)["f1"].interval)
        seen.setdefault("Verdicts", []).append(verdict in ("better", "worse"))
        seen.setdefault("Verdicts elsewhere", []).append(finding(difference.interval_elsewhere) in ("better", "worse"))
    return {figure: float(np.mean(each)) if each else None for figure, each in seen.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=500)
    trials, rows = parser.parse_args().trials, []
    for size in ((8, 10, 4), (3, 35, 6), (10, 50, 6), (15, 240, 12)):
        for miss_rates in ((0.03, 0.03), (0.15, 0.15), (0.05, 0.3)):
            heading = dict(zip(("Scenes", "Shots", "People", "Miss rates"), (*size, miss_rates), strict=True))
            rows.append(heading | measure(Footage(*size, miss_rates), trials))
    print(tabulate(rows, "keys", "github", floatfmt=".3f"))


if __name__ == "__main__":
    main()
