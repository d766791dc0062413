"""Whether two results are of the same footage, told by their cuts, which outlast any encoding."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipeline.records.results import Result

_SAME_TIME_S = 0.13  # three frames
_SAME_LENGTH_S = 0.5
_RUN = 4  # shots in a row. Among a feature's shots, about one run in a hundred has its like by chance
_MIN_SHARE_OF_RUNS = 0.3  # a cut that only one scan found spoils five runs
_SPEEDS = (1, 25 / 23.976, 23.976 / 25)  # European discs and broadcasts play a film faster


def is_same_cut(one: Result, other: Result) -> bool:
    """They are as long, and most of their cuts come at the same times."""
    ours, theirs = (np.array([shot.start for shot in each.shots]) for each in (one, other))
    if abs(one.film.duration - other.film.duration) > _SAME_LENGTH_S:
        return False
    return bool(_shared(ours[1:, None], theirs[1:, None]) >= (max(len(ours), len(theirs)) - 1) / 2)


def share_footage(one: Result, other: Result) -> bool:
    """Also where one has more, as a director's cut has."""
    ours, theirs = (np.array([shot.end - shot.start for shot in each.shots]) for each in (one, other))
    if is_same_cut(one, other):
        return True
    if min(len(ours), len(theirs)) <= _RUN:
        return False
    fewer, more = sorted((sliding_window_view(lengths, _RUN) for lengths in (ours, theirs)), key=len)
    return any(_shared(speed * fewer, more) >= _MIN_SHARE_OF_RUNS * len(fewer) for speed in _SPEEDS)


def _shared(ours_s: np.ndarray, theirs_s: np.ndarray) -> int:
    """How many of our rows they have too."""
    from scipy.spatial import KDTree  # slow to import

    return int((KDTree(theirs_s).query(ours_s, p=np.inf)[0] <= _SAME_TIME_S).sum())
