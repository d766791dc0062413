"""One segment's sampled frames to its record: detect, follow by position, embed a few faces of each tracklet.

A segment depends on nothing outside itself, so results do not depend on which thread took it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from pipeline.base.limits import MAX_FACES_IN_FRAME
from pipeline.faces import colours, monochrome, roll
from pipeline.faces.align import aligned_crop
from pipeline.faces.bodies import BodyDetector
from pipeline.faces.detect import Detection, Detector
from pipeline.faces.embed import Embedder
from pipeline.records.scan import BodyTracklet, Face, Film, Observation, Segment, Tracklet
from pipeline.records.settings import ScanSettings
from pipeline.scanning.bodies import follow_bodies, samples_for_bodies
from pipeline.scanning.follow import Sightings, camera_motion, follow, parted_where_replaced
from pipeline.scanning.novelty import worth_embedding
from pipeline.scanning.pictures import Pictures
from pipeline.scanning.rolled import RolledSearch
from pipeline.scanning.search import COARSE_ZOOM, Search, probes_among
from pipeline.scanning.stillness import is_still
from pipeline.scanning.stills import KEYFRAME_PX, face_still, keyframe_still
from pipeline.video.glance import Glance
from pipeline.video.render import Renderer
from pipeline.video.shots import SampledSegment

_MIN_CONFIDENCE_TO_EMBED = 0.55


@dataclass(frozen=True)
class Cutout:
    tracklet: int
    sample: int
    detection: Detection
    crop: np.ndarray
    clothes: np.ndarray | None
    is_portrait: bool
    thumbnail: bytes


@dataclass(frozen=True)
class ScannedSegment:
    segment: Segment
    keyframe: bytes
    thumbnails: dict[Observation | BodyTracklet, bytes]
    crowded: tuple[tuple[float, float], ...] = ()  # (start_s, end_s) of what was skipped for holding too many faces
    cutouts: Sequence[Cutout] = ()  # the faces that are still to be embedded

    def with_faces(self, faces: Sequence[Face]) -> "ScannedSegment":
        """One for each cutout."""
        tracklets, thumbnails = list(self.segment.tracklets), dict[Observation | BodyTracklet, bytes]()
        for cutout, face in zip(self.cutouts, faces, strict=True):
            time_s, own = float(self.segment.sample_times_s[cutout.sample]), tracklets[cutout.tracklet]
            seen = Observation(time_s, face, cutout.detection.confidence, cutout.clothes, cutout.is_portrait)
            tracklets[cutout.tracklet] = replace(own, observations=(*own.observations, seen))
            thumbnails[seen] = cutout.thumbnail
        segment = replace(self.segment, tracklets=tuple(tracklets))
        return replace(self, segment=segment, thumbnails=thumbnails | self.thumbnails, cutouts=())


def faces_of(cutouts: Sequence[Cutout], embedder: Embedder) -> list[Face]:
    return embedder.faces([each.crop for each in cutouts], [each.detection for each in cutouts])


@dataclass(frozen=True)
class SegmentScanner:
    film: Film
    renderer: Renderer
    detector: Detector
    settings: ScanSettings
    body_detector: BodyDetector | None = None

    def __call__(self, sampled: SampledSegment) -> ScannedSegment:
        samples = sampled.samples
        times_s = np.array([sample.time_s for sample in samples])
        if sampled.is_unseen:
            return self._unseen(sampled)
        pictures = Pictures(samples, self.renderer, self.settings.detect_width_px)
        to_display = self.film.width_px / pictures.width_px
        following = pictures.thumbnails[-1] if sampled.following is None else sampled.following
        size_px = (self.film.width_px, self.film.height_px)
        camera_motion_px = camera_motion([*pictures.thumbnails, following]) * size_px
        detector = self._suited_detector(pictures, len(samples))
        max_zoom = min(self.settings.max_zoom, max(1.0, 2.5 / pictures.standard_scale))  # no detail lies beyond this
        upright = Search(detector, pictures, 1 if self.settings.quick else max_zoom, MAX_FACES_IN_FRAME).run()
        if self.settings.quick:  # one picture of a tiny or rolled face seldom gives a name
            detections = [[face for face in faces or () if face.confidence >= 0] for faces in upright]  # no hints
        else:
            detections = RolledSearch(detector, pictures, camera_motion_px / to_display).added_to(upright)
        followed = [
            part
            for sightings in follow(detections, camera_motion_px / to_display)
            for part in parted_where_replaced(sightings, pictures.thumbnails, (pictures.width_px, pictures.height_px))
        ]
        gists = np.array([Glance(*each).gist() for each in zip(times_s, pictures.thumbnails, strict=True)])
        cutouts = self._cut_out(detector, pictures, followed, times_s, gists)
        with_a_face = {cutout.tracklet for cutout in cutouts}
        thumbnails: dict[Observation | BodyTracklet, bytes] = {}
        tracklets = tuple(
            Tracklet(
                times_s[[index for index, _ in sightings]],
                np.array([detection.box for _, detection in sightings]) * to_display,
                np.array([detection.confidence for _, detection in sightings]),
                (),
                number in with_a_face and is_still(pictures, sightings),
            )
            for number, sightings in enumerate(followed)
        )
        segment = Segment(
            sampled.start_s,
            sampled.end_s,
            sampled.opens_shot,
            times_s,
            camera_motion_px,
            tracklets,
            sampled.is_gradual,
            gists,
        )
        if self.body_detector:
            searched = {i: times_s[i] for i in samples_for_bodies(len(samples), sampled.end_s - sampled.start_s)}
            bodies = follow_bodies(self.body_detector, pictures, searched, followed, self.film.width_px)
            segment = replace(segment, body_times_s=times_s[[*searched]], bodies=tuple(bodies))
            thumbnails |= {body: picture for body, picture in bodies.items() if picture}
        keyframe = keyframe_still(sampled, pictures.middle)
        crowded = _stretches(sampled, [faces is None for faces in upright])
        return ScannedSegment(segment, keyframe, thumbnails, crowded, cutouts)

    def _unseen(self, sampled: SampledSegment) -> ScannedSegment:
        [sample] = sampled.samples
        gists = Glance(sample.time_s, sample.thumbnail).gist()[None]
        segment = Segment(
            sampled.start_s, sampled.end_s, True, np.array([sample.time_s]), np.zeros((2, 2)), (), False, gists
        )
        picture = self.renderer.pixels(sample.frame, sample.quarter_turns, self.renderer.scale_within(KEYFRAME_PX))
        return ScannedSegment(segment, keyframe_still(sampled, picture), {})

    def _suited_detector(self, pictures: Pictures, count: int) -> Detector:
        scale = min(1.0, pictures.standard_scale * COARSE_ZOOM)
        return monochrome.suited_to(self.detector, [pictures.at(index, scale) for index in probes_among(count)])

    def _cut_out(
        self, detector: Detector, pictures: Pictures, followed: list[Sightings], times_s: np.ndarray, gists: np.ndarray
    ) -> list[Cutout]:
        wanted = [
            (sample, tracklet, rank, detection)
            for tracklet, sightings in enumerate(followed)
            for rank, (sample, detection) in enumerate(
                worth_embedding(sightings, times_s, gists, self.settings.embed_interval_s)
            )
        ]
        cutouts, clearest = [], lru_cache(1)(pictures.clearest)
        for sample, tracklet, rank, first in sorted(wanted, key=lambda item: item[:2]):
            image = clearest(sample)
            detection = detector.second_look(image, first)
            detection = detection and roll.straightened(detector, image, detection)
            if detection and detection.confidence >= _MIN_CONFIDENCE_TO_EMBED:
                thumbnail = face_still(image, detection, is_portrait=rank == 0)
                crop = aligned_crop(image, detection.landmarks)
                clothes = colours.clothes_of(image, first)
                cutouts.append(Cutout(tracklet, sample, detection, crop, clothes, rank == 0, thumbnail))
        return sorted(cutouts, key=lambda cutout: (cutout.tracklet, cutout.sample))


def _stretches(sampled: SampledSegment, is_skipped: list[bool]) -> tuple[tuple[float, float], ...]:
    """The start and end of each run of skipped samples. A sample lasts until the next."""
    edges_s = [sampled.start_s, *(sample.time_s for sample in sampled.samples[1:]), sampled.end_s]
    runs = np.flatnonzero(np.diff([False, *is_skipped, False])).reshape(-1, 2)
    return tuple((edges_s[first], edges_s[past]) for first, past in runs)
