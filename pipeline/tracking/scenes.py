"""Gather shots into scenes.

Shot and reverse shot differ from each other but each comes back, so a cut is inside a scene when any
shot a little before it is tied to any shot a little after. Shots are tied by their colours, and more
easily when they show one person in the same clothes.
"""

from collections.abc import Sequence

import numpy as np

from pipeline.records.parameters import Parameters
from pipeline.tracking.timeline import ShotSpan


def scenes_of(shots: Sequence[ShotSpan], clothes: Sequence[dict[int, np.ndarray]], p: Parameters) -> list[range]:
    """The shot indices of each scene. `clothes` gives, for each shot, its people and what they wear."""
    starts, reach = [], -1
    for index, shot in enumerate(shots):
        if index > reach:
            starts.append(index)
        for later in range(max(index, reach) + 1, min(len(shots), index + 1 + p.scene_reach_shots)):
            if shots[later].start_s - shot.end_s > p.scene_reach_s:
                break
            shared = clothes[index].keys() & clothes[later].keys()
            continues = any(_same_clothes(clothes[index][person], clothes[later][person], p) for person in shared)
            if shot.histogram @ shots[later].histogram >= (
                p.same_place_with_person_overlap if continues else p.same_place_overlap
            ):
                reach = later
    starts = _without_glimpses(shots, starts, p)
    return [range(first, past) for first, past in zip(starts, [*starts[1:], len(shots)], strict=True)]


def _without_glimpses(shots: Sequence[ShotSpan], starts: list[int], p: Parameters) -> list[int]:
    """A moment that is tied to nothing, such as a flash or a whip pan, joins the side that it most resembles."""
    likeness = {cut: float(shots[cut - 1].histogram @ shots[cut].histogram) for cut in starts[1:]}
    joined = {
        max(likeness.keys() & {first, past}, key=likeness.__getitem__, default=None)
        for first, past in zip(starts, [*starts[1:], len(shots)], strict=True)
        if shots[past - 1].end_s - shots[first].start_s < p.min_scene_s
    }
    return [start for start in starts if start not in joined]


def _same_clothes(a: np.ndarray, b: np.ndarray, p: Parameters) -> bool:
    """A close-up shows no clothes, and so does not contradict any."""
    return bool(not a.any() or not b.any() or a @ b >= p.same_clothes_overlap)
