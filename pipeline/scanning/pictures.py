"""A segment's samples as pictures, rendered when first wanted and searched inside any black bars."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from pipeline.faces.detect import Detection
from pipeline.video.glance import lit_region
from pipeline.video.render import Renderer
from pipeline.video.shots import Sample

Finder = Callable[[np.ndarray, float], list[Detection]]  # the faces in a picture, looked at so many times as large
_MAX_KEPT_PIXELS = 500_000  # pictures up to this size are kept for the whole segment


class Pictures:
    """Scales are of the working size, and so are the places of the faces that are found."""

    def __init__(self, samples: list[Sample], renderer: Renderer, standard_width_px: int) -> None:
        def render(index: int, scale: float) -> np.ndarray:
            return renderer.pixels(samples[index].frame, samples[index].quarter_turns, scale)

        self._small, self._large = cache(render), lru_cache(maxsize=2)(render)
        self._grid = samples[len(samples) // 2].thumbnail.shape
        self.lit = lit_region([sample.thumbnail for sample in samples if sample.thumbnail.shape == self._grid])
        self.middle = self._large(len(samples) // 2, 1.0)
        self.height_px, self.width_px = self.middle.shape[:2]
        # By area, so that a scope picture or a phone's gets as close a look as a 16:9 one.
        self.standard_scale = standard_width_px * 0.75 / float(np.sqrt(self.height_px * self.width_px))

    def at(self, index: int, scale: float = 1.0) -> np.ndarray:
        is_small = self.height_px * self.width_px * scale**2 <= _MAX_KEPT_PIXELS
        return (self._small if is_small else self._large)(index, scale)

    def searched(self, index: int, scale: float, find: Finder) -> list[Detection]:
        image = self.at(index, min(1.0, scale))  # shrinking while converting is cheaper than after
        rows, columns = (
            slice(max(0, (span.start - 1) * side // cells), ((span.stop or cells) + 1) * side // cells)
            for span, side, cells in zip(self.lit, image.shape, self._grid, strict=False)
        )
        found = find(image[rows, columns], max(1.0, scale))
        return [face.mapped(1, (columns.start, rows.start)).mapped(self.width_px / image.shape[1]) for face in found]
