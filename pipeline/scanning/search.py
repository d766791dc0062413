"""Find the faces in a segment's samples, spending pixels only where the faces are small, and only where they are.

A few samples are probes, searched at the standard size and again closer if they show small faces, or none in a view
that is new. Between probes, the faces on either side are sought in small patches. The whole picture is searched only
when a face is small or lost, or something else has come into it, and then at the smallest size that shows those faces.

A picture with too many faces is given up. So are the samples between two such probes, unseen.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from pipeline.faces.detect import Detection, Detector, distinct
from pipeline.scanning import patches
from pipeline.scanning.pictures import Pictures

Found = list[Detection] | None  # None for a crowd
_COMFORTABLE_FACE_PX = 24  # the detectors find faces of this height as well as larger ones
_LARGEST_FACE_PX = 200  # and start to miss them above this
_PROBE_EVERY = 6
_MAX_PATCHED_RUN = 2  # samples in a row; a longer run is halved
_MIN_STEERING_CONFIDENCE = 0.45
_MAX_NEW_SHARE = 0.05  # of the picture, unlike the samples on both sides; lower finds more passers-by, and costs time
_MAX_NEW_SHARE_HALFWAY = 0.02  # stricter halfway between probes, since that sample guides its neighbours
_SAME_VIEW = 0.3  # a picture of which less has changed shows the same place from as far
COARSE_ZOOM = 0.25
_ZOOMS = (COARSE_ZOOM, 0.5, 0.75, 1.0, 1.5, 2.0)  # of the standard size


@dataclass
class Search:
    detector: Detector
    pictures: Pictures
    max_zoom: float
    max_faces: int
    _found: dict[int, Found] = field(default_factory=dict)

    def run(self) -> list[Found]:
        """The faces in each sample. Those of the probes include hints."""
        probes = probes_among(self.pictures.count)
        self._search_probes(probes)
        for before, after in pairwise(probes):
            first, last = self._found[before], self._found[after]
            if first is not None and last is not None:
                self._search_between(before, after, self._zooms_for(first + last))
            elif first is not None or last is not None:
                # A smaller search would see part of the crowd, pass it, and have hundreds of faces embedded.
                for index in range(before + 1, after):
                    self._found[index] = self._probe(index, hints=False)
        return [self._found.get(index) for index in range(self.pictures.count)]

    def _search_probes(self, probes: list[int]) -> None:
        empty: list[int] = []  # even when looked at closely
        for index in from_the_middle(probes, self.pictures.count):
            is_known_empty = any(self.pictures.share_unlike(index, other) < _SAME_VIEW for other in empty)
            self._found[index] = faces = self._probe(index, hints=True, is_known_empty=is_known_empty)
            if faces is not None and not _steering(faces) and not is_known_empty:
                empty.append(index)

    def _probe(self, index: int, *, hints: bool, is_known_empty: bool = False) -> Found:
        faces = self._whole(index, [1, COARSE_ZOOM], [], hints=hints)
        if faces is None or self.max_zoom == 1:
            return faces
        needs_closer_look = self._are_small(faces) if _steering(faces) else not is_known_empty
        return self._whole(index, [self.max_zoom], faces, hints=hints) if needs_closer_look else faces

    def _are_small(self, faces: list[Detection]) -> bool:
        return any(height_px < 1.5 * _COMFORTABLE_FACE_PX for height_px in self._heights_px(faces))

    def _search_between(self, before: int, after: int, zooms: list[float]) -> None:
        if after - before - 1 > _MAX_PATCHED_RUN:
            middle = (before + after) // 2
            self._found[middle] = self._sought(middle, before, before, after, zooms, _MAX_NEW_SHARE_HALFWAY)
            self._search_between(before, middle, zooms)
            self._search_between(middle, after, zooms)
            return
        for index in range(before + 1, after):
            self._found[index] = self._sought(index, index - 1, before, after, zooms, _MAX_NEW_SHARE)

    def _sought(self, index: int, last: int, before: int, after: int, zooms: list[float], most_new: float) -> Found:
        """In patches about the faces of `last` and `after`, if little of the picture is new."""
        is_new = self.pictures.share_unlike(index, before, after) > most_new
        patched = None if is_new else self._patched(index, self._found[last], self._found[after], zooms[0])
        return self._whole(index, zooms, []) if patched is None else patched

    def _patched(self, index: int, previous: Found, coming: Found, zoom: float) -> list[Detection] | None:
        """None where a whole search is needed, or is cheaper."""
        # Small faces come and go at the edge of what the detector can see, and each sample is another chance.
        if previous is None or coming is None or self._are_small(previous + coming):
            return None
        places = distinct([face for face in previous + coming if face.confidence >= 0])
        scale = self.pictures.standard_scale * zoom
        if len(places) * patches.SIDE_PX**2 > self.pictures.width_px * self.pictures.height_px * scale**2:
            return None
        faces = self.pictures.searched_about(index, places, scale, self.detector) if places else []
        is_lost = len(faces) < min(len(_steering(previous)), len(_steering(coming)))
        return None if is_lost else faces

    def _whole(self, index: int, zooms: list[float], known: list[Detection], *, hints: bool = False) -> Found:
        for zoom in zooms:
            more = self.pictures.searched(
                index,
                self.pictures.standard_scale * zoom,
                lambda image, scale: self.detector.detect(image, scale, hints=hints),
            )
            if sum(detection.confidence >= 0 for detection in more) > self.max_faces:
                return None
            known = known + more
        return distinct(known)

    def _heights_px(self, faces: list[Detection]) -> list[float]:
        """At the standard size."""
        return [face.box[3] * self.pictures.standard_scale for face in _steering(faces)]

    def _zooms_for(self, faces: list[Detection]) -> list[float]:
        if not (heights_px := self._heights_px(faces)):
            return [0.75]
        enough = [zoom for zoom in _ZOOMS[1:] if zoom * min(heights_px) >= _COMFORTABLE_FACE_PX]
        zoom = min(self.max_zoom, enough[0] if enough else self.max_zoom)
        return [zoom, COARSE_ZOOM] if zoom * max(heights_px) > _LARGEST_FACE_PX else [zoom]


def probes_among(count: int) -> list[int]:
    return sorted({round(i) for i in np.linspace(0, count - 1, 1 + math.ceil((count - 1) / _PROBE_EVERY))})


def from_the_middle(indices: list[int], count: int) -> list[int]:
    return sorted(indices, key=lambda index: (abs(2 * index + 1 - count), index))


def _steering(faces: list[Detection]) -> list[Detection]:
    return [face for face in faces if face.confidence >= _MIN_STEERING_CONFIDENCE]
