"""A segment's samples as pictures: rendered when first wanted, without added graphics, and searched inside any bars."""

from collections.abc import Callable
from functools import cache, lru_cache

import cv2
import numpy as np

from pipeline.faces.detect import Detection, Detector
from pipeline.faces.pictures import resized
from pipeline.scanning import patches
from pipeline.scanning.graphics import Graphics
from pipeline.video.glance import coarse, lit_region
from pipeline.video.render import Renderer
from pipeline.video.shots import Sample

Finder = Callable[[np.ndarray, float], list[Detection]]  # the faces in a picture, looked at so many times as large
_MAX_KEPT_PIXELS = 500_000  # pictures up to this size are kept for the whole segment
_UNLIKE_LEVELS = 24


class Pictures:
    """Scales are of the working size, and so are the places of the faces that are found."""

    def __init__(self, samples: list[Sample], renderer: Renderer, standard_width_px: int) -> None:
        def render(index: int, scale: float) -> np.ndarray:
            return renderer.pixels(samples[index].frame, samples[index].quarter_turns, scale)

        # No function that is kept here may refer to `self`, or a segment's frames would outlive its scan.
        self.count, middle = len(samples), len(samples) // 2
        self._render, self._small, self._large = render, cache(render), lru_cache(maxsize=2)(render)
        self.middle = self._large(middle, 1.0)  # with any graphics, since a film is known again by its keyframes
        self.height_px, self.width_px = self.middle.shape[:2]
        # By area, so that a scope picture or a phone's gets as close a look as a 16:9 one.
        self.standard_scale = standard_width_px * 0.75 / float(np.sqrt(self.height_px * self.width_px))
        thumbnails, scale = [sample.thumbnail for sample in samples], min(1.0, self.standard_scale)
        self._graphics = graphics = Graphics.found_in(self.at(middle, scale), self.at(max(0, middle - 1), scale))
        if graphics:

            def clean(index: int, scale: float) -> np.ndarray:
                return graphics.removed_from(render(index, scale))

            self._small, self._large = cache(clean), lru_cache(maxsize=2)(clean)
            thumbnails = [
                cv2.resize(self.at(index, scale), each.shape[1::-1], interpolation=cv2.INTER_AREA)
                for index, each in enumerate(thumbnails)
            ]
        self.thumbnails, self._grid = thumbnails, thumbnails[middle].shape
        self._coarse = cache(lambda index: coarse(thumbnails[index]))
        self.lit = lit_region([each for each in thumbnails if each.shape == self._grid])

    def clearest(self, index: int) -> np.ndarray:
        """For embedding: what credits hide is taken from the samples on either side."""
        if not self._graphics.has_credits:
            return self.at(index)
        near = (self._render(other, 1.0) for other in (index - 1, index + 1) if 0 <= other < self.count)
        return self._graphics.removed_from(self._render(index, 1.0), near)

    def at(self, index: int, scale: float = 1.0) -> np.ndarray:
        is_small = self.height_px * self.width_px * scale**2 <= _MAX_KEPT_PIXELS
        return (self._small if is_small else self._large)(index, scale)

    def at_least(self, index: int, scale: float) -> np.ndarray:
        """In one of a few sizes, since each has a scaler to set up."""
        return self.at(index, next((each for each in (0.25, 0.5) if each >= scale), 1.0))

    def sized(self, index: int, side_px: int) -> np.ndarray:
        """With its longer side at this size, even if that enlarges it."""
        image = self.at_least(index, side_px / max(self.width_px, self.height_px))
        return resized(image, side_px / max(image.shape[:2]))

    def searched(self, index: int, scale: float, find: Finder) -> list[Detection]:
        image = self.at(index, min(1.0, scale))  # shrinking while converting is cheaper than after
        rows, columns = (
            slice(max(0, (span.start - 1) * side // cells), ((span.stop or cells) + 1) * side // cells)
            for span, side, cells in zip(self.lit, image.shape, self._grid, strict=False)
        )
        found = find(image[rows, columns], max(1.0, scale))
        return [face.mapped(1, (columns.start, rows.start)).mapped(self.width_px / image.shape[1]) for face in found]

    def searched_about(self, index: int, places: list[Detection], scale: float, detector: Detector) -> list[Detection]:
        """The faces at these places, looked at no closer than `scale`."""
        image = self.at_least(index, max(patches.scale_for(place, scale) for place in places))
        shrink = image.shape[1] / self.width_px
        found = patches.found_again(detector, image, [place.mapped(shrink) for place in places], scale / shrink)
        return [face.mapped(1 / shrink) for face in found]

    def share_unlike(self, index: int, *others: int, levels: int = _UNLIKE_LEVELS) -> float:
        """How much of a sample looks like none of the others."""
        changes = [cv2.absdiff(self._coarse(index), self._coarse(other)).max(axis=2) for other in others]
        return float(np.mean(np.minimum.reduce(changes) > levels))
