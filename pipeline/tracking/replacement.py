"""End a track where the picture around it has been replaced, unless the face plainly stays the same.

This is the net under the search for transitions. A face in the same place says nothing once everything else has
changed, and two leads can look alike enough to pass for one. But one face in one shot, under one light and lens,
matches itself better than any photo would, so that much is asked. A needless break costs little, since the pieces
are clustered again.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calibration.curves import compare_rows
from pipeline.records.parameters import Parameters
from pipeline.records.scan import REPLACED_GIST, SAME_GIST
from pipeline.tracking.tracklets import SignedTracklet

_MAX_LOOK_BACK = 8  # faces; a blend in the middle of a dissolve matches both its neighbours


@dataclass(frozen=True)
class Gists:
    times_s: np.ndarray  # (n,): a shot's samples
    vectors: np.ndarray  # (n, d)

    def at(self, times_s: np.ndarray | float) -> np.ndarray:
        return np.asarray(self.vectors[np.searchsorted(self.times_s, times_s)])


def cut_at_replacements(track: SignedTracklet, gists: Gists, p: Parameters) -> list[SignedTracklet]:
    seen_s = np.array([observation.time_s for observation in track.observations])
    edges_s, first = [_trusted_until(track, seen_s[0], -1, gists, p)], 0
    for later in range(1, len(seen_s)):
        for earlier in range(later - 1, max(first, later - _MAX_LOOK_BACK) - 1, -1):
            kept = float(gists.at(seen_s[earlier]) @ gists.at(seen_s[later]))
            cosine, expected = compare_rows(track.signatures[earlier], track.signatures[later])
            replaced_share = min(1.0, (SAME_GIST - kept) / (SAME_GIST - REPLACED_GIST))
            if replaced_share > 0 and cosine < replaced_share * p.same_shot_likeness * expected:
                edges_s.append(turning_point_s(track, seen_s[earlier], seen_s[later], gists))
                first = int(np.searchsorted(seen_s, edges_s[-1]))
                break
            if replaced_share == 1:
                break
    edges_s.append(_trusted_until(track, seen_s[-1], 1, gists, p))
    return [track.during(*span) for span in pairwise(edges_s)]


def turning_point_s(track: SignedTracklet, from_s: float, to_s: float, gists: Gists) -> float:
    """The sample from which the picture is more like the later one."""
    between_s = track.times_s[(from_s < track.times_s) & (track.times_s <= to_s)]
    leaning = gists.at(between_s) @ (gists.at(to_s) - gists.at(from_s))
    return float(between_s[np.cumsum([0, *leaning[:-1]]).argmin()])


def _trusted_until(track: SignedTracklet, seen_s: float, way: int, gists: Gists, p: Parameters) -> float:
    """Beyond the outermost embedded face nothing can vouch for the track, so it ends if the picture is replaced."""
    beyond_s = track.times_s[way * track.times_s > way * seen_s][::way]
    is_replaced = gists.at(beyond_s) @ gists.at(seen_s) < REPLACED_GIST
    lost_s = beyond_s[np.logical_and.accumulate(is_replaced[::-1])[::-1]]
    if not len(lost_s) or abs(lost_s[-1] - lost_s[0]) < p.max_unvouched_s:
        return way * np.inf
    return float(lost_s[0] if way > 0 else np.nextafter(lost_s[0], np.inf))
