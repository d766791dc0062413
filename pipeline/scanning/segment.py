"""One segment's sampled frames to its record: detect, follow by position, embed a few faces of each tracklet.

A segment depends on nothing outside itself, so results do not depend on which thread took it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_FACES_IN_FRAME
from pipeline.faces import colours
from pipeline.faces.align import aligned_crop
from pipeline.faces.detect import Detection, Detector
from pipeline.faces.embed import Embedder
from pipeline.faces.pictures import jpeg
from pipeline.records.scan import Film, Observation, Segment, Tracklet
from pipeline.records.settings import ScanSettings
from pipeline.scanning.follow import Sightings, camera_motion, follow
from pipeline.scanning.novelty import worth_embedding
from pipeline.scanning.search import search
from pipeline.video.glance import lit_region
from pipeline.video.render import Renderer
from pipeline.video.shots import SampledSegment

Picture = Callable[[int, float], np.ndarray]  # a sample at a scale of the working size
_MIN_CONFIDENCE_TO_EMBED = 0.55
_KEYFRAME_PX, _PORTRAIT_PX, _THUMBNAIL_PX = 320, 192, 64


@dataclass(frozen=True)
class ScannedSegment:
    segment: Segment
    keyframe: bytes
    thumbnails: dict[Observation, bytes]


@dataclass(frozen=True)
class _Cutout:
    tracklet: int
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
        size_px = (self.film.width_px, self.film.height_px)
        camera_motion_px = camera_motion([*(s.thumbnail for s in samples), following]) * size_px
        detections = self._detect(picture, len(samples), lit, middle.thumbnail.shape)
        followed = follow(detections, camera_motion_px / to_display)
        cutouts = self._cut_out(picture, followed, times_s)
        faces = self.embedder.faces([c.crop for c in cutouts], [c.detection for c in cutouts])
        observations: list[list[Observation]] = [[] for _ in followed]
        thumbnails = {}
        for cutout, face in zip(cutouts, faces, strict=True):
            seen = Observation(
                float(times_s[cutout.sample]), face, cutout.detection.confidence, cutout.clothes, cutout.is_portrait
            )
            observations[cutout.tracklet].append(seen)
            thumbnails[seen] = cutout.thumbnail
        tracklets = tuple(
            Tracklet(
                times_s[[index for index, _ in sightings]],
                np.array([detection.box for _, detection in sightings]) * to_display,
                np.array([detection.confidence for _, detection in sightings]),
                tuple(embedded),
            )
            for sightings, embedded in zip(followed, observations, strict=True)
        )
        segment = Segment(
            sampled.start_s, sampled.end_s, sampled.opens_shot, times_s, camera_motion_px, tracklets, sampled.is_gradual
        )
        return ScannedSegment(segment, keyframe, thumbnails)

    def _detect(
        self, picture: Picture, count: int, lit: tuple[slice, slice], grid: tuple[int, ...]
    ) -> list[list[Detection]]:
        """Search inside the black bars, which were found on the coarser `grid` of the thumbnails."""
        height_px, width_px = picture(count // 2, 1.0).shape[:2]

        def detect_in(index: int, scale: float) -> list[Detection]:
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
        return search(detect_in, count, standard_scale, max_zoom)

    def _cut_out(self, picture: Picture, followed: list[Sightings], times_s: np.ndarray) -> list[_Cutout]:
        wanted = [
            (sample, tracklet, rank, detection)
            for tracklet, sightings in enumerate(followed)
            for rank, (sample, detection) in enumerate(
                worth_embedding(sightings, times_s, self.settings.embed_interval_s)
            )
        ]
        cutouts = []
        for sample, tracklet, rank, first in sorted(wanted, key=lambda item: item[:2]):
            image = picture(sample, 1.0)
            detection = self.detector.second_look(image, first)
            if detection and detection.confidence >= _MIN_CONFIDENCE_TO_EMBED:
                thumbnail = jpeg(_head(image, detection.box), _PORTRAIT_PX if rank == 0 else _THUMBNAIL_PX)
                crop = aligned_crop(image, detection.landmarks)
                clothes = colours.clothes(image, first.box)
                cutouts.append(_Cutout(tracklet, sample, detection, crop, clothes, rank == 0, thumbnail))
        return sorted(cutouts, key=lambda cutout: (cutout.tracklet, cutout.sample))


def _head(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    reach = 0.8 * box[2:].max()
    x, y = np.clip(box[:2] + box[2:] / 2, 0, np.array(image.shape[1::-1]) - 1)
    return image[max(0, int(y - reach)) : int(y + reach) + 1, max(0, int(x - reach)) : int(x + reach) + 1]
