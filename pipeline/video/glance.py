"""A frame's thumbnail as a witness of whether the shot has changed.

Frames are compared by their detail: edges and texture at unit contrast, with the movement between the two undone.
That survives flashes, tints, grain and a shaking camera, needs no colour, and does not survive a change of shot.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

SAME_PICTURE = 0.45  # a match that two shots seldom reach
BLACK = 20
_SIZE_PX, _COARSE_PX = (128, 72), (32, 18)
_MAX_BAR_SHARE = 0.35  # an upright phone film in a 16:9 frame
_NOISE_LEVELS = 1.5  # detail fainter than this is not raised to unit contrast
_PLAIN_MATCH = 0.7  # needs no second try
_MAX_JOLT_SHARE = 0.35
_GRID = np.dstack(np.meshgrid(*map(np.arange, _SIZE_PX))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Glance:
    time_s: float
    thumbnail: np.ndarray
    _matches: dict[float, float] = field(default_factory=dict, repr=False)

    @cached_property
    def grey(self) -> np.ndarray:
        grey = _grey(self.thumbnail)
        return grey if grey.shape[::-1] == _SIZE_PX else cv2.resize(grey, _SIZE_PX)

    @cached_property
    def _coarse_inside_bars(self) -> np.ndarray:
        small = coarse(self.grey)
        has_no_bars = any(small[row, column] > BLACK for row in (0, -1) for column in (0, -1))
        return small if has_no_bars else cv2.resize(small[_inside_bars([small])], _COARSE_PX)

    @cached_property
    def outline(self) -> np.ndarray:
        """The coarse picture's detail. Cheap enough for every frame."""
        return outline_of(self._coarse_inside_bars)

    @cached_property
    def colours(self) -> np.ndarray:
        return coarse(self.thumbnail)

    @cached_property
    def contrast(self) -> float:
        """The range of grey levels, less the tenth at each end, which may be a logo or a subtitle on a blank."""
        levels = np.sort(self._coarse_inside_bars, axis=None, kind="stable")
        return float(levels[-1 - len(levels) // 10] - levels[len(levels) // 10])

    @cached_property
    def sharpness(self) -> float:
        """Of the coarse picture, in which grain and the speckle of some dissolves are averaged away."""
        return float(np.square(cv2.Laplacian(self._coarse_inside_bars, cv2.CV_32F)).mean() + 1)

    def gist(self) -> np.ndarray:
        """The outline, small enough to store for each sample, at unit length. A blank's is 0."""
        small = cv2.resize(self.outline, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).ravel()
        return np.asarray(small / np.sqrt(np.vdot(small, small) + 1))

    def match(self, later: "Glance") -> float:
        """The correlation of two frames' detail: about 0.9 within a shot, 0.15 across a cut, and 0 with a blank."""
        if later.time_s not in self._matches:
            self._matches[later.time_s] = _match(*without_bars(self, later))
        return self._matches[later.time_s]


def coarse(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, _COARSE_PX, interpolation=cv2.INTER_AREA)


def outline_of(coarse_grey: np.ndarray) -> np.ndarray:
    levels = coarse_grey.astype(np.float32)
    return levelled(levels - cv2.blur(levels, (5, 5)), 7)


def _grey(picture: np.ndarray) -> np.ndarray:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def _match(before: np.ndarray, after: np.ndarray) -> float:
    details = [levelled(detail(before)), levelled(detail(after))]
    near = correlation(details[0], moved(details[1], flow(before, after)))
    if near > _PLAIN_MATCH:
        return near
    # A jolt, or a pan across dropped frames, is too far for the flow. What the two still share counts for its area.
    here, there = _shared_parts(*details)
    shared = correlation(details[0][here], moved(details[1][there], flow(before[here], after[there])))
    return max(near, shared * float(np.sqrt(before[here].size / before.size)))


def _shared_parts(before: np.ndarray, after: np.ndarray) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The parts of two details that overlap when the whole picture's likeliest move is undone."""
    small, other = (cv2.resize(each, None, fx=0.5, fy=0.5) for each in (before, after))
    rows, columns = (round(_MAX_JOLT_SHARE * side) for side in small.shape)
    padded = cv2.copyMakeBorder(other, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    left, top = cv2.minMaxLoc(cv2.matchTemplate(padded, small, cv2.TM_CCORR))[3]
    moves = list(zip((2 * (top - rows), 2 * (left - columns)), before.shape, strict=True))
    here, there = (tuple(slice(max(0, way * by), side + min(0, way * by)) for by, side in moves) for way in (-1, 1))
    return here, there


def lit_region(thumbnails: list[np.ndarray]) -> tuple[slice, slice]:
    """The rows and columns inside any black bars."""
    grey = _grey(np.maximum.reduce(thumbnails))
    left, top, width, height = cv2.boundingRect((grey > BLACK).view(np.uint8))
    return (slice(top, top + height), slice(left, left + width)) if width else (slice(0, None), slice(0, None))


def without_bars(*glances: Glance) -> list[np.ndarray]:
    """Their grey pictures. Bars are the same in every shot, so they would match."""
    inside = _inside_bars([glance.grey for glance in glances])
    return [cv2.resize(glance.grey[inside], _SIZE_PX) for glance in glances]


def _inside_bars(greys: list[np.ndarray]) -> tuple[slice, ...]:
    """Bars come in pairs, which shadows seldom do."""
    inside = []
    for span, side in zip(lit_region(greys), greys[0].shape, strict=True):
        bar = min(span.start, side - (span.stop or side), round(_MAX_BAR_SHARE * side))
        inside.append(slice(bar + 1, -bar - 1) if bar else slice(None))  # its edge is blurred
    return tuple(inside)


def detail(grey: np.ndarray) -> np.ndarray:
    levels = grey.astype(np.float32)
    return cv2.GaussianBlur(levels, (5, 5), 1) - cv2.GaussianBlur(levels, (13, 13), 3)


def levelled(detail: np.ndarray, reach_px: int = 15) -> np.ndarray:
    """So that a lamp or a logo counts for its area and not for its brightness."""
    return detail / local_contrast(detail * detail, reach_px)


def local_contrast(energy: np.ndarray, reach_px: int = 15) -> np.ndarray:
    return np.sqrt(cv2.blur(energy, (reach_px, reach_px)) + _NOISE_LEVELS**2)


def flow(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where each pixel went. Smoothed, since a free enough flow bends any picture into any other."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
    finder.setFinestScale(1)
    found = finder.calc(cv2.equalizeHist(before), cv2.equalizeHist(after), None)  # type: ignore[call-overload]
    return cv2.blur(found, (15, 15))


def moved(after: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """The later picture, put back where the earlier one had it."""
    return cv2.remap(
        after, _GRID[: flow.shape[0], : flow.shape[1]] + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.vdot(a, b)) / math.sqrt(float(np.vdot(a, a)) * float(np.vdot(b, b)) + 1)
