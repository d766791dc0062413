"""One segment's sampled frames to its record: detect, follow by position, embed a few faces of each trail.

A segment depends on nothing outside itself, so results do not depend on which thread took it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pipeline.errors import SceneActorsError
from pipeline.limits import MAX_FACES_IN_FRAME
from pipeline.records import Film, Observation, Segment, Trail
from pipeline.settings import ScanSettings
from pipeline.vision import colours
from pipeline.vision.align import aligned_crop
from pipeline.vision.detect import Detection, Detector
from pipeline.vision.embed import Embedder
from pipeline.vision.follow import Sightings, camera_path, follow
from pipeline.vision.novelty import worth_embedding
from pipeline.vision.render import Renderer, jpeg
from pipeline.vision.search import search
from pipeline.vision.shots import SampledSegment, lit_region

Picture = Callable[[int, float], np.ndarray]  # a sample at a scale of the working size
_MIN_CONFIDENCE_TO_EMBED = 0.55
_KEYFRAME_PX, _PORTRAIT_PX, _THUMBNAIL_PX = 320, 192, 64


@dataclass(frozen=True)
class ScannedSegment:
    segment: Segment
    keyframe: bytes
    thumbnails: list[bytes]  # one for each observation, in the order of the trails


@dataclass(frozen=True)
class _Cutout:
    trail: int
    sample: int
    detection: Detection
    crop: np.ndarray
    clothes: np.ndarray | None
    is_portrait: bool
    thumbnail: bytes


@dataclass(frozen=True)
class SegmentScanner:
    film: Film
    renderer: Renderer
    detector: Detector
    embedder: Embedder
    settings: ScanSettings

    def __call__(self, sampled: SampledSegment) -> ScannedSegment:
        samples = sampled.samples
        times_s = np.array([sample.time_s for sample in samples])

        @lru_cache(maxsize=2)
        def picture(index: int, scale: float) -> np.ndarray:
            return self.renderer.pixels(samples[index].frame, samples[index].quarter_turns, scale)

        middle, whole = samples[len(samples) // 2], picture(len(samples) // 2, 1.0)
        keyframe = jpeg(whole, _KEYFRAME_PX, quality=70)
        to_display = self.film.width_px / whole.shape[1]
        lit = lit_region([s.thumbnail for s in samples if s.thumbnail.shape == middle.thumbnail.shape])
        following = samples[-1].thumbnail if sampled.following is None else sampled.following
        slide_px = camera_path([*(s.thumbnail for s in samples), following]) * (self.film.width_px, self.film.height_px)
        paths = follow(self._detect(picture, len(samples), lit, middle.thumbnail.shape), slide_px / to_display)
        cutouts = self._cut_out(picture, paths, times_s)
        faces = self.embedder.faces([c.crop for c in cutouts], [c.detection for c in cutouts])
        observations: list[list[Observation]] = [[] for _ in paths]
        for cutout, face in zip(cutouts, faces, strict=True):
            seen = Observation(
                float(times_s[cutout.sample]), face, cutout.detection.confidence, cutout.clothes, cutout.is_portrait
            )
            observations[cutout.trail].append(seen)
        trails = tuple(
            Trail(
                times_s[[index for index, _ in path]],
                np.array([detection.box for _, detection in path]) * to_display,
                np.array([detection.confidence for _, detection in path]),
                tuple(embedded),
            )
            for path, embedded in zip(paths, observations, strict=True)
        )
        look = colours.histogram(np.vstack([samples[0].thumbnail[lit], middle.thumbnail[lit]]))
        segment = Segment(sampled.start_s, sampled.end_s, sampled.opens_shot, times_s, slide_px, look, trails)
        return ScannedSegment(segment, keyframe, [cutout.thumbnail for cutout in cutouts])

    def _detect(
        self, picture: Picture, count: int, lit: tuple[slice, slice], grid: tuple[int, ...]
    ) -> list[list[Detection]]:
        """Search inside the black bars, which were found on the coarser `grid` of the thumbnails."""
        height_px, width_px = picture(count // 2, 1.0).shape[:2]

        def look(index: int, scale: float) -> list[Detection]:
            image = picture(index, min(1.0, scale))  # shrinking while converting is cheaper than after
            rows, columns = (
                slice(max(0, (span.start - 1) * side // cells), ((span.stop or cells) + 1) * side // cells)
                for span, side, cells in zip(lit, image.shape, grid, strict=False)
            )
            found = self.detector.detect(image[rows, columns], max(1.0, scale))
            if len(found) > MAX_FACES_IN_FRAME:
                raise SceneActorsError(f"a frame has more than {MAX_FACES_IN_FRAME} faces, the limit. Cut it out.")
            return [face.mapped(1, (columns.start, rows.start)).mapped(width_px / image.shape[1]) for face in found]

        # By area, so that a scope picture or a phone's gets as close a look as a 16:9 one.
        standard_scale = self.settings.detect_width_px * 0.75 / float(np.sqrt(height_px * width_px))
        max_zoom = min(self.settings.max_zoom, max(1.0, 2.5 / standard_scale))  # no detail lies beyond this
        return search(look, count, standard_scale, max_zoom)

    def _cut_out(self, picture: Picture, paths: list[Sightings], times_s: np.ndarray) -> list[_Cutout]:
        wanted = [
            (sample, trail, rank, detection)
            for trail, path in enumerate(paths)
            for rank, (sample, detection) in enumerate(worth_embedding(path, times_s, self.settings.embed_interval_s))
        ]
        cutouts = []
        for sample, trail, rank, first in sorted(wanted, key=lambda item: item[:2]):
            image = picture(sample, 1.0)
            detection = self.detector.second_look(image, first)
            if detection and detection.confidence >= _MIN_CONFIDENCE_TO_EMBED:
                thumbnail = jpeg(_head(image, detection.box), _PORTRAIT_PX if rank == 0 else _THUMBNAIL_PX)
                crop = aligned_crop(image, detection.landmarks)
                clothes = colours.clothes(image, first.box)
                cutouts.append(_Cutout(trail, sample, detection, crop, clothes, rank == 0, thumbnail))
        return sorted(cutouts, key=lambda cutout: (cutout.trail, cutout.sample))


def _head(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    reach = 0.8 * box[2:].max()
    x, y = np.clip(box[:2] + box[2:] / 2, 0, np.array(image.shape[1::-1]) - 1)
    return image[max(0, int(y - reach)) : int(y + reach) + 1, max(0, int(x - reach)) : int(x + reach) + 1]
