"""Group shots into scenes.

Shot and reverse shot differ from each other but each comes back, so a cut is inside a scene when any
shot a little before it is tied to any shot a little after. Shots are tied by their colours, and more
easily when they show one person in the same clothes.
"""

from collections.abc import Sequence

import numpy as np

from pipeline.identity.timeline import ShotSpan

_MAX_SHOTS_APART, _MAX_APART_S = 8, 45.0
_SAME_LOOK, _SAME_LOOK_WITH_PERSON = 0.95, 0.75  # overlaps of colour histograms
_SAME_CLOTHES = 0.75
_MIN_SCENE_S = 1.5


def group_shots(shots: Sequence[ShotSpan], clothes: Sequence[dict[int, np.ndarray]]) -> list[range]:
    """The shot indices of each scene. `clothes` gives, for each shot, its people and what they wear."""
    starts, reach = [], -1
    for index, shot in enumerate(shots):
        if index > reach:
            starts.append(index)
        for later in range(max(index, reach) + 1, min(len(shots), index + 1 + _MAX_SHOTS_APART)):
            if shots[later].start_s - shot.end_s > _MAX_APART_S:
                break
            shared = clothes[index].keys() & clothes[later].keys()
            continues = any(_same_clothes(clothes[index][person], clothes[later][person]) for person in shared)
            if shot.look @ shots[later].look >= (_SAME_LOOK_WITH_PERSON if continues else _SAME_LOOK):
                reach = later
    starts = _without_glimpses(shots, starts)
    return [range(first, past) for first, past in zip(starts, [*starts[1:], len(shots)], strict=True)]


def _without_glimpses(shots: Sequence[ShotSpan], starts: list[int]) -> list[int]:
    """A moment that is tied to nothing, such as a flash or a whip pan, joins the side that it most resembles."""
    likeness = {cut: float(shots[cut - 1].look @ shots[cut].look) for cut in starts[1:]}
    joined = {
        max(likeness.keys() & {first, past}, key=likeness.__getitem__, default=None)
        for first, past in zip(starts, [*starts[1:], len(shots)], strict=True)
        if shots[past - 1].end_s - shots[first].start_s < _MIN_SCENE_S
    }
    return [start for start in starts if start not in joined]


def _same_clothes(a: np.ndarray, b: np.ndarray) -> bool:
    """A close-up shows no clothes, and so does not contradict any."""
    return bool(not a.any() or not b.any() or a @ b >= _SAME_CLOTHES)
