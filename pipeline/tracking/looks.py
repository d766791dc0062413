"""What a shot looks like, as vectors whose dot products compare shots: its palette, and its camera set-up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from pipeline.records.colours import blur_matrix, log_colours
from pipeline.records.scan import MINIATURE_SHAPE, Film, Segment

_BAR_LEVELS, _BAR_SHARE = 20, 0.9  # a row or column this dark in this much of the film is a bar
_BINS = (8, 20, 18)
_LOWEST, _HIGHEST = np.array([2.07, -0.6, -0.8]), np.array([5.6, 1.0, 0.6])
_BIN_BLUR = 0.7
_COLOUR_WEIGHTS = np.array([1, 2, 2], np.float32)  # tints are fainter than shading
_FINE, _BROAD, _CONTRAST_REACH = 0.03, 0.15, 0.07  # blurs, as shares of the picture's longer side
_FLAT = 0.03  # fainter shapes are not raised to unit contrast
_LOOKS_KEPT = 2500  # a feature's worth. Each takes 25 kB, which is more than all else that is known of a shot


@dataclass(frozen=True, eq=False)
class Look:
    palette: np.ndarray  # square roots of a colour histogram, so that a dot product is the Bhattacharyya overlap
    set_ups: np.ndarray  # (2, d): where the shapes lie early and late in the shot, at unit length


def looks_of(shots: Sequence[Sequence[Segment]]) -> list[Callable[[], Look]]:
    """For each shot, a function that gives its look."""
    if not shots:
        return []
    lit = _lit(shots)
    inside = np.ix_(lit.any(axis=1), lit.any(axis=0)) if lit.any() else np.s_[:, :]
    sides = lit[inside].shape
    blurs = [[blur_matrix(side, share * max(sides)) for side in sides] for share in (_FINE, _BROAD, _CONTRAST_REACH)]
    bin_blurs = [blur_matrix(count, _BIN_BLUR) for count in _BINS]

    @lru_cache(_LOOKS_KEPT)
    def look(index: int) -> Look:
        colours = log_colours(np.array([segment.miniature[inside] for segment in shots[index]]))
        return Look(_palette(colours, bin_blurs), _set_ups(colours[[0, -1]], *blurs))

    return [partial(look, index) for index in range(len(shots))]


def picture_box(shots: Sequence[Sequence[Segment]], film: Film) -> tuple[float, float, float, float]:
    """The left, top, width and height of what lies inside the film's bars."""
    rows, columns = np.nonzero(_lit(shots)) if shots else ((), ())
    if not len(rows):
        return 0, 0, film.width_px, film.height_px
    across_px, down_px = film.width_px / MINIATURE_SHAPE[1], film.height_px / MINIATURE_SHAPE[0]
    return (
        min(columns) * across_px,
        min(rows) * down_px,
        (np.ptp(columns) + 1) * across_px,
        (np.ptp(rows) + 1) * down_px,
    )


def _lit(shots: Sequence[Sequence[Segment]]) -> np.ndarray:
    return np.asarray(np.mean([shot[0].miniature.max(axis=2) <= _BAR_LEVELS for shot in shots], axis=0) < _BAR_SHARE)


def _palette(colours: np.ndarray, blurs: list[np.ndarray]) -> np.ndarray:
    bins = ((colours.reshape(-1, 3) - _LOWEST) / (_HIGHEST - _LOWEST) * _BINS).astype(int)
    counts = np.bincount(np.ravel_multi_index(tuple(bins.T), _BINS, mode="clip"), minlength=np.prod(_BINS))
    soft = blurs[0] @ (blurs[1] @ counts.astype(np.float32).reshape(_BINS) @ blurs[2].T).reshape(_BINS[0], -1)
    return np.sqrt(soft / soft.sum()).ravel()


def _set_ups(colours: np.ndarray, *blurs: list[np.ndarray]) -> np.ndarray:
    """Shapes broad enough to stay put while an actor talks, each at unit contrast."""
    planes = np.moveaxis(colours * _COLOUR_WEIGHTS, -1, 1)
    (fine, fine_across), (broad, broad_across), (reach, reach_across) = blurs
    shapes = fine @ planes @ fine_across.T - broad @ planes @ broad_across.T
    contrast = np.sqrt(reach @ np.square(shapes).sum(axis=1, keepdims=True) @ reach_across.T + _FLAT**2)
    flat = (shapes / contrast).reshape(len(planes), -1)
    return np.asarray(flat / np.sqrt(np.square(flat).sum(axis=1, keepdims=True) + 1))
