"""Take added graphics out of a segment's pictures before faces are sought.

A blurred fill beside an upright clip is an enlarged copy of it, faces included, so it is painted black like any bars.
Rolling credits hide faces from the detector, so their letters are painted over in the colours around them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.video.glance import BLACK

_MIN_SIDE_PX = 64  # a smaller picture has no room for a fill or a letter
_FILL_SHARES = (0.08, 0.42)  # of the picture, on each side: from 4:3 in 16:9 to a phone's clip in a wide frame
_MIN_SEAM_LEVELS = 3.0  # the step from the clip to its fill, along at least half of the seam
_STROKE_SHARE = 1 / 70  # of the picture's shorter side: letters are drawn thinner than this
_STROKE_LEVELS, _MIN_LETTER_LEVEL = 60, 150
_MIN_LETTER_SHARE = 0.005  # of the picture
_MIN_ROLLED_SHARE = 0.6  # of the letters, found again straight above or below
_PAINT_WEIGHT = 0.01  # against a pixel that shows in a neighbour
_MAX_ROLL_SHARE = 0.25  # of the picture's height, between two samples


@dataclass(frozen=True)
class Graphics:
    fill_shares: tuple[float, float] = (0, 0)  # of the height at the top and bottom, and of the width at each side
    has_credits: bool = False

    @staticmethod
    def found_in(picture: np.ndarray, neighbour: np.ndarray) -> "Graphics":
        """`neighbour` is the sample just before or after."""
        if min(picture.shape[:2]) < _MIN_SIDE_PX:
            return Graphics()
        grey, other = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (picture, neighbour))
        return Graphics((_fill_share(cv2.transpose(grey)), _fill_share(grey)), _have_rolled(grey, other))

    def __bool__(self) -> bool:
        return self.has_credits or any(self.fill_shares)

    def removed_from(self, picture: np.ndarray, neighbours: Iterable[np.ndarray] = ()) -> np.ndarray:
        """`neighbours` are the samples just before and after, which show what the letters hide in this one."""
        if self.has_credits:
            picture = _restored(picture, neighbours)
        rows, columns = (round(share * side) for share, side in zip(self.fill_shares, picture.shape, strict=False))
        if rows or columns:
            clip = picture[rows : picture.shape[0] - rows, columns : picture.shape[1] - columns]
            picture = cv2.copyMakeBorder(clip, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
        return picture


def _fill_share(grey: np.ndarray) -> float:
    """A fill ends at two straight seams, equally far from the sides, and is smooth outside them."""
    width = grey.shape[1]
    across = np.abs(cv2.Sobel(grey[::4], cv2.CV_32F, 2, 0, ksize=1))
    seams = cv2.dilate(np.median(across, axis=0)[None], np.ones((1, 3)))[0]
    first, past = (round(share * width) for share in _FILL_SHARES)
    paired = np.minimum(seams, seams[::-1])[first:past]
    if paired.max() < _MIN_SEAM_LEVELS:
        return 0
    side = first + int(np.flatnonzero(paired >= paired.max() / 2)[0])
    outside = np.r_[: side - 2, width - side + 2 : width]
    is_fill = np.quantile(across[:, outside], 0.99) < paired.max() and grey[::4, outside].max() > BLACK
    return (side + 2) / width if is_fill else 0


def _letters(grey: np.ndarray) -> np.ndarray:
    """1 on thin, bright strokes."""
    side = max(3, round(_STROKE_SHARE * min(grey.shape)) | 1)
    raised = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    return np.asarray((raised > _STROKE_LEVELS) & (grey > _MIN_LETTER_LEVEL), np.uint8)


def _have_rolled(grey: np.ndarray, other: np.ndarray) -> bool:
    letters = _letters(grey)
    if letters.mean() < _MIN_LETTER_SHARE or grey.shape != other.shape:
        return False
    # Credits may roll by a fraction of a pixel, so a stroke can land one row higher or lower.
    theirs = cv2.dilate(_letters(other), np.ones((3, 1), np.uint8))
    reach = round(_MAX_ROLL_SHARE * len(grey))
    padded = cv2.copyMakeBorder(theirs, reach, reach, 0, 0, cv2.BORDER_CONSTANT)
    found = cv2.matchTemplate(padded, letters, cv2.TM_CCORR).ravel() / letters.sum()
    return bool(found.max() >= _MIN_ROLLED_SHARE and found.max() > found[reach - 1 : reach + 2].max())


def _painted_over(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each letter and its dark outline take the mean of the clear pixels nearby. Also returns 1 for those pixels."""
    reach = max(1, round(_STROKE_SHARE * min(picture.shape[:2]) / 3))
    covered = cv2.dilate(_letters(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)), np.ones((2 * reach + 1,) * 2, np.uint8))
    is_clear = np.dstack([1 - covered] * 3).astype(np.float32)
    nearby, counts = (cv2.GaussianBlur(each, (0, 0), 1.5 * reach) for each in (picture * is_clear, is_clear))
    return np.where(is_clear, picture, nearby / np.maximum(counts, 1e-9)).astype(np.uint8), is_clear


def _restored(picture: np.ndarray, neighbours: Iterable[np.ndarray]) -> np.ndarray:
    """Paint over the letters, and then copy in what they hide from any neighbouring sample that shows it."""
    painted, is_clear = _painted_over(picture)
    total, weights = _PAINT_WEIGHT * painted.astype(np.float32), np.full_like(is_clear, _PAINT_WEIGHT)
    for other, is_clear_there in (_painted_over(each) for each in neighbours if each.shape == picture.shape):
        greys = [cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (painted, other)]
        flow = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_FAST).calc(*greys, None)  # type: ignore[call-overload]
        places = flow + np.indices(greys[0].shape, np.float32)[::-1].transpose(1, 2, 0)
        total += cv2.remap(other * is_clear_there, places, None, cv2.INTER_LINEAR)
        weights += cv2.remap(is_clear_there, places, None, cv2.INTER_LINEAR)
    return np.where(is_clear, picture, total / weights).astype(np.uint8)
