"""Link a body to the same one a moment later, and a face to its body. The scan and tracking both do so."""

from collections.abc import Sequence

import numpy as np

from pipeline.records.boxes import overlap_ratio
from pipeline.records.colours import outfits
from pipeline.records.scan import BodyTracklet

_MAX_MISSED_SAMPLES = 2
_MIN_OVERLAP = 0.05
_LINK_LOG_ODDS, _MISSED_LOG_ODDS = 1.0, -0.5
_OUTFIT_SLOPE, _EVEN_OUTFIT_OVERLAP = 8.0, 0.72
_MIN_FACE_INSIDE, _MAX_HEAD_COST = 0.6, 8.0


def chained(tracklets: Sequence[BodyTracklet], sample_times_s: np.ndarray) -> list[list[BodyTracklet]]:
    """Tracklets, in order of starting, linked into one chain for each body by position and colour."""
    if not tracklets:
        return []
    firsts, lasts = (np.searchsorted(sample_times_s, [each.times_s[end] for each in tracklets]) for end in (0, -1))
    boxes = np.array([each.boxes[[0, -1]] for each in tracklets])
    worn = outfits(np.array([each.colours for each in tracklets]))
    chains: list[list[int]] = []
    live: list[list[int]] = []
    for sample in np.unique(firsts):
        new = np.arange(*np.searchsorted(firsts, [sample, sample + 1]))
        live = [chain for chain in live if sample - lasts[chain[-1]] <= 1 + _MAX_MISSED_SAMPLES]
        ended = [chain for chain in live if lasts[chain[-1]] < sample]
        old = np.array([chain[-1] for chain in ended], int)
        overlaps = overlap_ratio(boxes[old, 1], boxes[new, 0])
        log_odds = (
            _LINK_LOG_ODDS
            + np.log(overlaps + _MIN_OVERLAP)
            + _OUTFIT_SLOPE * (worn[old] @ worn[new].T - _EVEN_OUTFIT_OVERLAP)
            + _MISSED_LOG_ODDS * (sample - 1 - lasts[old, None])
        )
        before = {column: ended[row] for row, column in _best_pairs(log_odds * (overlaps > _MIN_OVERLAP))}
        for column, index in enumerate(new.tolist()):
            if column in before:
                before[column].append(index)
            else:
                chains.append([index])
                live.append(chains[-1])
    return [[tracklets[index] for index in chain] for chain in chains]


def heads_on_bodies(faces: np.ndarray, bodies: np.ndarray, confidences: np.ndarray) -> list[tuple[int, int]]:
    """Rows of the boxes of one frame. A face lies at the top of its body, near the middle, and is of a size with it."""
    face, body = faces[:, None], bodies[None]
    x, y = np.moveaxis(face[..., :2] + face[..., 2:] / 2 - body[..., :2], -1, 0)
    too_low = np.maximum(0, y / face[..., 3] - 0.9) / 0.6
    off_centre = (x / body[..., 2] - 0.5) / 0.3
    wrong_size = np.log(body[..., 2] / face[..., 3] / 2.6) / 0.6
    costs = too_low**2 + off_centre**2 + wrong_size**2 + 2 * (1 - confidences)
    return _best_pairs((_MAX_HEAD_COST - costs) * (overlap_ratio(faces, bodies, of_smaller=True) > _MIN_FACE_INSIDE))


def _best_pairs(gains: np.ndarray) -> list[tuple[int, int]]:
    """One to one, and only those that gain something."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    rows, columns = linear_sum_assignment(gains.clip(min=0), maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if gains[pair] > 0]
