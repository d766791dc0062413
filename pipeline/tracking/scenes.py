"""Gather shots into scenes: the one partition of the whole film that best explains its shots.

A scene explains a shot if its other shots predict that shot better than the film at large does. With `K[i, j]` the
likelihood ratio that shots i and j share a scene, from their palettes, camera set-ups and people, shot i scores

    log(insert + (1 - insert) * mean of K[i, j] over the scene's shots j before it, nearer ones weighing more)

So an insert or an establishing shot costs little, much less than a scene of its own would. The same is done from the
far end, and the two are averaged. Each scene pays a prior, and dynamic programming finds the best total exactly, as
in a product partition model (Barry and Hartigan, 1992).
"""

from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from pipeline.records.parameters import Parameters
from pipeline.tracking.timeline import ShotSpan

_BACKGROUND_SHOTS = 100  # on each side: the film at large, bounded so that the work stays linear
_BLOCK_SHOTS = 512


class SceneFinder:
    """It keeps what the pictures say, since a correction changes only who is in them."""

    def __init__(self, shots: Sequence[ShotSpan], p: Parameters) -> None:
        self._shots, self._p = shots, p
        self._reach = max(2, p.scene_reach_shots)
        self._around = max(_BACKGROUND_SHOTS, self._reach)

    def scenes(self, people: Sequence[Set[int]]) -> list[range]:
        shots, p = self._shots, self._p
        if not shots:
            return []
        before, after = self.likelihood_ratios(people)
        opening, closing = _edge_scores(before, p), _edge_scores(after[::-1], p)[::-1]
        opening = opening / 2 - _scene_costs(shots, p)[:, None]
        # A shot with nobody in it pays as an insert even when it stands alone, or it would escape that by doing so.
        opening[[not present for present in people], 0] += np.log(p.insert_probability)
        starts = _best_starts(shots, opening, closing / 2, p)
        return [range(first, past) for first, past in pairwise([*starts, len(shots)])]

    def likelihood_ratios(self, people: Sequence[Set[int]]) -> np.ndarray:
        """(2, shots, reach): K between each shot and those before it, then those after, nearest first."""
        return np.asarray(self._look_ratios * self._people_ratios(people))

    @cached_property
    def _look_ratios(self) -> np.ndarray:
        shots, p = self._shots, self._p

        @lru_cache(1)  # the whole film's looks are too large to copy
        def looks_around(block: int) -> tuple[int, np.ndarray, np.ndarray]:
            first = max(0, block * _BLOCK_SHOTS - self._around)
            looks = [shot.look() for shot in shots[first : (block + 1) * _BLOCK_SHOTS + self._around]]
            return first, np.array([look.palette for look in looks]), np.array([look.set_ups for look in looks])

        def ratios(index: int, window: slice) -> np.ndarray:
            first, *looks = looks_around(index // _BLOCK_SHOTS)
            palettes, set_ups = (each[window.start - first : window.stop - first] for each in looks)
            here = index - window.start
            distances = np.sqrt((1 - palettes @ palettes[here]).clip(min=0))
            palette = (p.usual_palette_distance / distances.clip(min=p.same_palette_distance)) ** p.palette_exponent
            ratio = _against_the_film(palette, here, p).astype(float)
            near = slice(max(0, here - self._reach), here + self._reach + 1)
            likeness = (set_ups[near] @ set_ups[here].T).max(axis=(1, 2))
            ratio[near] *= np.exp((p.set_up_slope * (likeness - p.chance_set_up_likeness)).clip(0, p.set_up_log_ratio))
            return ratio

        return self._on_both_sides(ratios)

    def _people_ratios(self, people: Sequence[Set[int]]) -> np.ndarray:
        """A shot with no known face says nothing either way."""
        p, is_peopled = self._p, np.array(list(map(bool, people)))
        shots_of = defaultdict(list)
        for index, present in enumerate(people):
            for person in present:
                shots_of[person].append(index)
        as_arrays = {person: np.array(indices) for person, indices in shots_of.items()}
        same, other = np.exp([p.same_person_log_ratio, p.other_people_log_ratio])

        def ratios(index: int, window: slice) -> np.ndarray:
            peopled = is_peopled[window]
            if not people[index]:
                return np.ones(len(peopled))
            raw = peopled * other
            for theirs in (as_arrays[person] for person in people[index]):
                raw[theirs[slice(*theirs.searchsorted([window.start, window.stop]))] - window.start] = same
            raw[peopled] = _against_the_film(raw[peopled], int(peopled[: index - window.start].sum()), p)
            return np.where(peopled, raw, 1)

        return self._on_both_sides(ratios)

    def _on_both_sides(self, ratios: Callable[[int, slice], np.ndarray]) -> np.ndarray:
        """One factor of K. `ratios` compares a shot with each of the film's around it."""
        sides = np.ones((2, len(self._shots), self._reach))
        for index in range(len(self._shots)):
            window = slice(max(0, index - self._around), index + self._around + 1)
            ratio, here = ratios(index, window), index - window.start
            for side, row in zip(sides, (ratio[:here][::-1], ratio[here + 1 :]), strict=True):
                side[index, : len(row)] = row[: self._reach]
        return sides


def _against_the_film(ratios: np.ndarray, own: int, p: Parameters) -> np.ndarray:
    """What most shots share says nothing, such as one grade throughout, or a lead who is always there."""
    return ratios * (len(ratios) - 1 + p.scene_prior_shots) / (ratios.sum() - ratios[own] + p.scene_prior_shots)


def _edge_scores(earlier: np.ndarray, p: Parameters) -> np.ndarray:
    """(shots, reach): what the first 1, 2, ... shots of a scene that starts here gain by seeing nothing before it.

    A shot further in than the reach scores the same in any partition, so it can be left out.
    """
    count, reach = earlier.shape
    weights = (1 + np.arange(1, reach + 1) / p.scene_memory_shots) ** -2.0
    means = np.cumsum(earlier * weights, axis=1) / np.cumsum(weights)
    scores = np.pad(np.log(p.insert_probability + (1 - p.insert_probability) * means), ((0, reach), (1, 0)))
    depths = np.arange(reach)
    rows = np.arange(count)[:, None] + depths
    return np.cumsum(scores[rows, depths] - scores[rows, reach], axis=1)


def _scene_costs(shots: Sequence[ShotSpan], p: Parameters) -> np.ndarray:
    """Of starting at each shot. A fade or a dissolve marks a new scene, except in a film that is full of them."""
    is_gradual = np.array([shot.is_gradual for shot in shots])
    share = is_gradual.sum() / (len(shots) + p.scene_prior_shots / 4)
    return p.scene_cost + is_gradual * np.log(share + (1 - share) * np.exp(-p.gradual_log_ratio))


def _best_starts(shots: Sequence[ShotSpan], opening: np.ndarray, closing: np.ndarray, p: Parameters) -> list[int]:
    """`opening[first, n - 1] + closing[last, n - 1]` is the score of a scene of n shots, with n held at the reach."""
    reach, starts_s = opening.shape[1], np.array([shot.start_s for shot in shots])
    brief_s = min(p.min_scene_s, p.min_scene_share * (shots[-1].end_s - starts_s[0]))
    best, firsts = np.zeros(len(shots) + 1), []
    far_first = 0  # the best start among those out of reach, which is the same for every later end
    for last, shot in enumerate(shots):
        near = np.arange(max(0, last - reach + 1), last + 1)
        far_first = max(far_first, int(near[0]), key=lambda first: best[first] + opening[first, -1])
        candidates = np.append(far_first, near)
        depths = np.minimum(last - candidates, reach - 1)
        brevity = np.log(np.maximum(1, brief_s / (shot.end_s - starts_s[candidates])))
        totals = best[candidates] + opening[candidates, depths] + closing[last, depths] - p.brevity_cost * brevity
        best[last + 1] = totals.max()
        firsts.append(int(candidates[totals.argmax()]))
    starts = [firsts[-1]]
    while starts[-1]:
        starts.append(firsts[starts[-1] - 1])
    return starts[::-1]
