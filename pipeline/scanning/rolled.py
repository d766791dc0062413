"""Add the tilted and lying faces to those that the upright search found in a segment.

Searching every sample at every roll would cost eight times as much. Instead the probes give hints: the weak
answers of the upright search, and a search of the middle probe laid on its sides and upside down.
Each hint gets a glance. A face that is confirmed is then followed both ways through the
segment in small patches, for as long as it stays rolled.
"""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.faces import roll
from pipeline.faces.detect import Detection, Detector
from pipeline.scanning.novelty import MIN_CONFIDENCE
from pipeline.scanning.pictures import Pictures
from pipeline.scanning.search import from_the_middle, probes_among

_CLOSE_ZOOM = 0.6  # of the standard size
_MIN_FACE_PX = 24  # at the standard size; mugs and flowers pass for smaller faces, which are seldom named
_MAX_HINTS = 8  # in one probe, which bounds the work in a crowd
_MIN_OUTER_HINT = -0.15  # half of all hints are weaker, and are worth a glance only in the middle probe
_SAME_CONFIDENCE = 0.25  # a hint that has changed less since it was examined is not examined again
_MIN_FOLLOWED_CONFIDENCE = 0.45
_MAX_LOSS = 0.15  # of confidence from one sample to the next, before other rolls are tried
_MAX_MISSED_SAMPLES = 2


@dataclass(frozen=True)
class RolledSearch:
    detector: Detector
    pictures: Pictures
    camera_motion_px: np.ndarray

    def added_to(self, upright: list[list[Detection] | None]) -> list[list[Detection]]:
        """From each sample's upright faces and hints, or None where it is skipped, to all its faces."""
        found = {
            index: [face for face in faces if face.confidence >= 0]
            for index, faces in enumerate(upright)
            if faces is not None
        }
        probes = from_the_middle([index for index in probes_among(len(upright)) if index in found], len(upright))
        examined: list[Detection] = []
        for index in probes:
            is_middle = index == probes[0]
            hints = (upright[index] or []) + (self._turned_hints(index) if is_middle else [])
            hints = [hint for hint in hints if is_middle or hint.confidence >= _MIN_OUTER_HINT]
            for hint in self._worth_examining(hints, found[index], examined):
                if not _is_explained(hint, found[index]) and (face := self._examine(index, hint)):
                    found[index] = _with(face, found[index])
                    self._follow(face, index, 1, found)
                    self._follow(face, index, -1, found)
                examined.append(hint)
        return [found.get(index, []) for index in range(len(upright))]

    def _turned_hints(self, index: int) -> list[Detection]:
        """It starts from a picture that the upright search has rendered."""
        return self.pictures.searched(
            index,
            self.pictures.standard_scale,
            lambda image, scale: roll.turned_hints(self.detector, image, scale * _CLOSE_ZOOM, (-90, 90, 180)),
        )

    def _worth_examining(
        self, hints: list[Detection], faces: list[Detection], examined: list[Detection]
    ) -> list[Detection]:
        min_size_px = _MIN_FACE_PX / min(1.0, self.pictures.standard_scale)
        worth: list[Detection] = []
        for hint in sorted(hints, key=lambda hint: -hint.confidence):
            if len(worth) == _MAX_HINTS:
                break
            if max(hint.size_px) < min_size_px or (hint.confidence >= roll.CLEAR and not hint.roll_deg):
                continue
            if not _is_explained(hint, faces) and not any(_repeats(hint, other) for other in examined + worth):
                worth.append(hint)
        return worth

    def _examine(self, index: int, hint: Detection) -> Detection | None:
        small = self.pictures.at(index, min(1.0, self.pictures.standard_scale))
        scale = small.shape[1] / self.pictures.width_px
        glimpsed = roll.glance(self.detector, small, hint.mapped(scale), _rolls_to_try(hint))
        if glimpsed is None or not glimpsed.roll_deg:
            return None
        return roll.confirmed(self.detector, self.pictures.at(index), glimpsed.mapped(1 / scale))

    def _follow(self, face: Detection, seen_at: int, step: int, found: dict[int, list[Detection]]) -> None:
        """Puts the face into `found` for each further sample, until it is lost or the upright search has it."""
        index = seen_at
        while (index := index + step) in found and abs(index - seen_at) <= 1 + _MAX_MISSED_SAMPLES:
            moved_px = self.camera_motion_px[index] - self.camera_motion_px[seen_at]
            if again := self._found_again(self.pictures.at(index), face, moved_px):
                rivals = [other.confidence for other in found[index] if roll.same_place(again, other)]
                if rivals and (abs(again.roll_deg) <= roll.UPRIGHT_DEG or max(rivals) >= again.confidence):
                    return
                found[index] = _with(again, found[index])
                face, seen_at = again, index

    def _found_again(self, image: np.ndarray, face: Detection, moved_px: np.ndarray) -> Detection | None:
        """The face stays put or goes with the scenery, and may have rolled a little or a lot."""
        moved = face.mapped(1, moved_px)
        for place in [face] if roll.same_place(face, moved) else [face, moved]:
            again = roll.look(self.detector, image, place, face.roll_deg)
            if again and again.confidence < max(face.confidence - 0.02, roll.CLEAR):
                again = roll.settled(self.detector, image, again)
            if roll.confidence_of(again) < face.confidence - _MAX_LOSS:
                glimpsed = roll.glance(self.detector, image, place, roll.ALL_ROLLS_DEG)
                again = (glimpsed and roll.confirmed(self.detector, image, glimpsed)) or again
            if roll.confidence_of(again) >= _MIN_FOLLOWED_CONFIDENCE:
                return again
        return None


def _rolls_to_try(hint: Detection) -> tuple[float, ...]:
    """Any, for a face that might be embedded the wrong way up. Otherwise those that give weak hints."""
    if hint.roll_deg:
        return tuple(hint.roll_deg + lean_deg for lean_deg in (0, *roll.LEANS_DEG))
    return (0, *roll.ALL_ROLLS_DEG) if hint.confidence >= MIN_CONFIDENCE else (*roll.LEANS_DEG, -155, 155)


def _is_explained(hint: Detection, faces: list[Detection]) -> bool:
    return any((face.confidence >= roll.CLEAR or face.roll_deg) and roll.same_place(hint, face) for face in faces)


def _repeats(hint: Detection, earlier: Detection) -> bool:
    is_alike = hint.roll_deg == earlier.roll_deg and abs(hint.confidence - earlier.confidence) < _SAME_CONFIDENCE
    return is_alike and roll.same_place(hint, earlier)


def _with(face: Detection, others: list[Detection]) -> list[Detection]:
    """The face takes the place of other readings of it, and of doubtful ones of its parts."""

    def is_replaced(other: Detection) -> bool:
        is_inside = math.dist(other.centre, face.centre) < max(face.size_px) / 2
        return roll.same_place(face, other) or (is_inside and other.confidence < roll.CLEAR)

    return [face, *(other for other in others if not is_replaced(other))]
