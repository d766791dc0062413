"""Choose names together, so that no actor is in one frame twice.

The best total is exact. Only names that beat "unknown" can be in it, so tracks interact only when they
overlap and want the same name. Those small groups are solved as integer programs, and most need no
solver at all. A margin is that total minus the best total in which the track has another name.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipeline.identity.gallery import shares

UNKNOWN = -1
Options = dict[int, dict[int, float]]  # track -> name -> score
_MAX_MARGIN_GROUP = 60  # in a larger group, a margin lets only this many tracks nearby change their names
_MAX_SOLVER_NODES = 2000  # a count, not a time, so that results do not depend on the machine


@dataclass(frozen=True)
class Naming:
    names: np.ndarray  # (tracks,): a column of the scores, or UNKNOWN
    margins: np.ndarray  # (tracks,); infinite when there is no other answer
    probabilities: np.ndarray  # (tracks, names + 1), the last for unknown


def overlapping(spans: np.ndarray) -> list[list[int]]:
    """For (n, 2) closed intervals, the others that each one meets."""
    rivals: list[list[int]] = [[] for _ in spans]
    active: list[int] = []
    for track in np.argsort(spans[:, 0], kind="stable").tolist():
        active = [other for other in active if spans[other, 1] >= spans[track, 0]]
        for other in active:
            rivals[track].append(other)
            rivals[other].append(track)
        active.append(track)
    return rivals


def name_alone(scores: np.ndarray) -> Naming:
    """Each track's own best, whoever else is in the frame."""
    full = np.hstack([np.zeros((len(scores), 1)), scores, np.full((len(scores), 1), -np.inf)])
    second, best = np.sort(full, axis=1)[:, -2:].T
    return Naming(full.argmax(axis=1) - 1, best - second, shares(scores))


def name_jointly(scores: np.ndarray, spans: np.ndarray) -> Naming:
    """`scores` is (tracks, names) log-odds over unknown; `spans` is (tracks, 2) first and last times."""
    problem = _Problem(scores, spans)
    margins = np.array([problem.margin(track) for track in range(len(scores))])
    return Naming(problem.names, margins, _probabilities(scores, problem.rivals))


def _probabilities(scores: np.ndarray, rivals: list[list[int]]) -> np.ndarray:
    """A name is open to a track as far as its rivals would leave it. Exact for a pair."""
    log_free = np.log(np.maximum(1 - shares(scores)[:, :-1], 1e-15))
    return shares(scores + np.array([log_free[others].sum(axis=0) for others in rivals]))


class _Problem:
    def __init__(self, scores: np.ndarray, spans: np.ndarray) -> None:
        self._scores, self._spans = scores, spans
        self.rivals = overlapping(spans)
        self._options: Options = {}
        for track, row in enumerate(scores):
            # Its rivals can take only so many names, which leaves the best and the next best among these.
            best_first = np.argsort(-row, kind="stable")[: len(self.rivals[track]) + 2]
            self._options[track] = {int(name): float(row[name]) for name in best_first if row[name] > 0}
        self.names = np.full(len(scores), UNKNOWN)
        self._group_of: dict[int, list[int]] = {}
        for group in self._groups(self._options):
            self._group_of.update(dict.fromkeys(group, group))
            for track, name in self._solve({track: self._options[track] for track in group}).items():
                self.names[track] = name

    def margin(self, track: int) -> float:
        if self.names[track] != UNKNOWN:
            return self._loss([track], int(self.names[track]), track)
        margin = np.inf
        for name in np.argsort(-self._scores[track], kind="stable").tolist():
            if -self._scores[track, name] >= margin:
                break
            margin = min(margin, self._loss(self.rivals[track], name, track) - self._scores[track, name])
        return max(0.0, float(margin))

    def _loss(self, barred: list[int], name: int, without: int) -> float:
        """How far the total falls when `barred` may not have `name`; an unknown `without` stays out of it."""
        holders = [track for track in barred if self.names[track] == name]
        free = {other for holder in holders for other in self._nearby(holder)}
        if self.names[without] == UNKNOWN:
            free.discard(without)
        options = {}
        for track in sorted(free):
            taken = {self.names[other] for other in self.rivals[track] if other not in free}
            taken |= {name} if track in barred else set()
            options[track] = {other: score for other, score in self._options[track].items() if other not in taken}
        before = sum(self._scores[track, self.names[track]] for track in free if self.names[track] != UNKNOWN)
        after = sum(self._scores[track, chosen] for track, chosen in self._solve(options).items())
        return max(0.0, float(before - after))

    def _nearby(self, track: int) -> list[int]:
        group = self._group_of[track]
        if len(group) <= _MAX_MARGIN_GROUP:
            return group
        gaps = np.abs(self._spans[group] - self._spans[track]).sum(axis=1) - (np.array(group) == track)
        return [group[index] for index in np.argsort(gaps, kind="stable")[:_MAX_MARGIN_GROUP]]

    def _groups(self, options: Options) -> Iterable[list[int]]:
        unseen = set(options)
        for first in options:
            if first in unseen:
                unseen.remove(first)
                group = [first]
                for track in group:
                    met = [o for o in self.rivals[track] if o in unseen and options[o].keys() & options[track].keys()]
                    unseen.difference_update(met)
                    group += met
                yield group

    def _solve(self, options: Options) -> dict[int, int]:
        wishes = {track: max(named, key=named.__getitem__) for track, named in options.items() if named}
        if all(wishes.get(other) != name for track, name in wishes.items() for other in self.rivals[track]):
            return wishes
        return _solve_program(options, self._spans)


def _solve_program(options: Options, spans: np.ndarray) -> dict[int, int]:
    from scipy.optimize import LinearConstraint, linear_sum_assignment, milp
    from scipy.sparse import csr_array

    choices = [(track, name) for track, named in options.items() for name in named]
    tracks, names = np.array(choices).T
    gains = np.array([options[track][name] for track, name in choices])
    if spans[tracks, 0].max() <= spans[tracks, 1].min():  # all in one frame: a plain assignment
        (each_track, rows), (each_name, columns) = (np.unique(v, return_inverse=True) for v in (tracks, names))
        table = np.zeros((len(each_track), len(each_name)))
        table[rows, columns] = gains
        pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
        return {int(each_track[row]): int(each_name[column]) for row, column in pairs if table[row, column] > 0}

    by_track, by_name = defaultdict(list), defaultdict(list)
    for index, (track, name) in enumerate(choices):
        by_track[track].append(index)
        by_name[name].append(index)
    at_most_one = list(by_track.values())
    for indices in map(np.array, by_name.values()):
        starts, ends = spans[tracks[indices]].T
        # Intervals that meet pairwise share the earliest of their ends.
        at_most_one += [indices[(starts <= end) & (end <= ends)].tolist() for end in np.unique(ends)]
    columns = np.concatenate(at_most_one)
    matrix = csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, at_most_one)])))
    limits = {"mip_rel_gap": 0, "node_limit": _MAX_SOLVER_NODES}
    solved = milp(-gains, integrality=1, bounds=(0, 1), constraints=LinearConstraint(matrix, ub=1), options=limits)
    return {} if solved.x is None else dict(choices[index] for index in np.flatnonzero(solved.x > 0.5))
