"""What speaks for a body with no face being one person or another: clothes and hair, place, and the cutting pattern.

People are known by their bodies nearby that do show a face. Each cue is a number for a body and a person. Their
weighted sum is the log-odds of that person against somebody else, and `scripts/fit_bodies.py` fits the weights.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.identity.registry import TrackRegistry
from pipeline.records.boxes import overlap_ratio
from pipeline.records.colours import BODY_BIN_COUNT
from pipeline.records.parameters import BodyCues
from pipeline.tracking.timeline import Timeline

_AT_ONCE, _MAX_NEARBY = 128, 160  # bodies, and those on each side of them, which keeps the work linear
_REACH_S, _FADE_S = 120.0, 20.0  # costumes and light change, so nearer bodies count for more
_OUTFIT_SHARPNESS = 15.0  # a person has many views, and the nearest says most
_USUAL_OVERLAP, _USUAL_WEIGHT = 0.75, 0.5  # of two outfits, until there are some to compare
_PRESENCE_SHOTS, _REVERSE_SHOTS = 3.0, 2.0
_EDGE, _MIN_SHOULDER_HEIGHT = 0.02, 0.55  # shares of the picture
_SAME_SET_UP, _SAME_PLACE = 0.6, 0.5
_MAX_SHARED_BOX = 0.7  # two boxes that share more may be one person, found twice


@dataclass(frozen=True)
class Comparison:
    """Some bodies with no face, against the people near them."""

    bodies: np.ndarray  # indices
    people: np.ndarray  # numbers
    cues: np.ndarray  # (bodies, people, cues)
    is_near: np.ndarray  # (bodies, people)
    uniformity: np.ndarray  # (bodies, people): how well the clothes of either match those of other people
    certainty: np.ndarray  # (bodies, people): that the bodies by which the person is known are theirs


class FilmBodies:
    """All that no correction changes."""

    def __init__(self, timeline: Timeline, registry: TrackRegistry) -> None:
        bodies, self._shot_spans = timeline.bodies, timeline.shots
        left, top, width, height = timeline.picture_box
        self._shots = np.array([body.shot for body in bodies])
        self._first_s, self._last_s = np.array([body.times_s[[0, -1]] for body in bodies]).T
        self._boxes = (np.array([body.boxes.mean(axis=0) for body in bodies]) - [left, top, 0, 0]) / (
            [width, height] * 2
        )
        self._confidences = np.array([body.confidences.mean() for body in bodies])
        self._outfits, self._n_eff = map(np.array, zip(*(registry.outfit(b.tracklets) for b in bodies), strict=True))

    def compared(self, owners: np.ndarray, certainties: np.ndarray, is_open: np.ndarray) -> Iterator[Comparison]:
        """`owners` has a person's number for each body that they are known by, else 0. The `is_open` are to name."""
        for first in range(0, len(owners), _AT_ONCE):
            around = np.arange(max(0, first - _MAX_NEARBY), min(len(owners), first + _AT_ONCE + _MAX_NEARBY))
            rows = np.flatnonzero((first <= around) & (around < first + _AT_ONCE) & is_open[around])
            if len(rows) and owners[around].any():
                yield self._comparison(around, rows, owners[around], certainties[around], is_open[around])

    def _comparison(
        self, around: np.ndarray, rows: np.ndarray, owners: np.ndarray, certainties: np.ndarray, is_open: np.ndarray
    ) -> Comparison:
        people = np.unique(owners[owners > 0])
        theirs = (owners[:, None] == people).astype(np.float32)
        shots, boxes, confidences = self._shots[around], self._boxes[around], self._confidences[around]
        shots_apart, is_other = np.abs(shots[:, None] - shots), ~np.eye(len(around), dtype=bool)
        first_s, last_s = self._first_s[around], self._last_s[around]
        meets = (shots_apart == 0) & (first_s[:, None] <= last_s) & (first_s <= last_s[:, None]) & is_other
        apart_s = np.abs((first_s + last_s)[:, None] - (first_s + last_s)) / 2
        weights = np.exp(-apart_s / _FADE_S) * confidences * ((apart_s < _REACH_S) & is_other)
        near, known = weights[rows], weights[rows] @ theirs + 1e-12

        outfits = self._outfits[around]
        overlaps = outfits[rows] @ outfits.T
        nearest = (
            1 + np.log((near * np.exp(_OUTFIT_SHARPNESS * (overlaps - 1))) @ theirs / known + 1e-9) / _OUTFIT_SHARPNESS
        )
        usual = ((near * overlaps).sum(axis=1) + _USUAL_WEIGHT * _USUAL_OVERLAP) / (near.sum(axis=1) + _USUAL_WEIGHT)

        set_ups, places = self._set_ups(shots), overlap_ratio(boxes[rows], boxes) * (near > 0)
        same_set_up = (set_ups[rows] @ set_ups.T).clip(min=0)

        is_at_side = (boxes[:, 0] < _EDGE) | (boxes[:, 0] + boxes[:, 2] > 1 - _EDGE)
        is_shoulder = is_open & is_at_side & (boxes[:, 3] > _MIN_SHOULDER_HEIGHT) & (meets & ~is_open).any(axis=1)
        sides = np.sign(boxes[:, 0] + boxes[:, 2] / 2 - 0.5) * is_shoulder
        # A set-up that returns has the same shoulder in it, so each of its shots speaks for them all.
        repeats = (same_set_up > _SAME_SET_UP) & (places > _SAME_PLACE) & is_shoulder | ~is_other[rows]
        reverse = repeats @ _reverse_shots(shots_apart, sides, meets, theirs) / repeats.sum(axis=1, keepdims=True)

        closeness = np.exp(-shots_apart[rows] / _PRESENCE_SHOTS) * (shots_apart[rows] > 0)
        shots_near = np.minimum(shots[rows], 2) + np.minimum(len(self._shot_spans) - 1 - shots[rows], 2) + 1
        extras = ((shots_apart[rows] <= 2) & is_other[rows]) @ (confidences * (is_open & ~is_shoulder)) / shots_near
        cues = BodyCues(
            prior=1,
            confidence=confidences[rows, None],
            height=np.log(boxes[rows, 3:]),
            extras=np.log1p(extras)[:, None],
            outfit=(nearest - usual[:, None]) * self._n_eff[around][rows, None],
            place=((places * same_set_up**2) ** 4 @ theirs) ** 0.25,
            presence=np.log(0.02 + closeness @ theirs / (2 * _PRESENCE_SHOTS)),
            reverse_shot=reverse * is_shoulder[rows, None],
        )
        are_two = meets & (overlap_ratio(boxes, boxes, of_smaller=True) < _MAX_SHARED_BOX)
        are_two |= (owners[:, None] != owners) & np.outer(owners, owners).astype(bool)
        alike = _likeness_of_clothes(outfits, weights * are_two)
        return Comparison(
            around[rows],
            people,
            np.stack(np.broadcast_arrays(*cues), axis=-1),
            near @ theirs > 0,
            np.maximum(alike[rows, None], near * alike @ theirs / known),
            near * certainties @ theirs / known,
        )

    def _set_ups(self, shots: Sequence[int] | np.ndarray) -> np.ndarray:
        different, places = np.unique(shots, return_inverse=True)
        set_ups = np.array([self._shot_spans[shot].look().set_ups.sum(axis=0) for shot in different.tolist()])
        return np.asarray((set_ups / np.linalg.norm(set_ups, axis=1, keepdims=True).clip(min=1e-6))[places])


def _reverse_shots(shots_apart: np.ndarray, sides: np.ndarray, meets: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For a shoulder in the foreground, each person's share of the faces that the film cuts to and from.

    The camera keeps to one side of two people. So a face that is seen over a shoulder on the other side is likely to
    be this shoulder's, and one that is seen over a shoulder on the same side is not.
    """
    seen_over = np.sign(meets @ sides)
    facing = np.where(seen_over == 0, 1, 3 * (seen_over == -sides[:, None]))
    faces = (np.exp((1 - shots_apart) / _REVERSE_SHOTS) * (shots_apart > 0) * facing) @ theirs
    return np.asarray(faces / (faces.sum(axis=1, keepdims=True) + 0.5))


def _likeness_of_clothes(outfits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each body's mean overlap with those that it has weights for. Heads are left out: a uniform does not hide them."""
    clothes = outfits[:, BODY_BIN_COUNT:]
    return np.asarray(2 * (clothes * (weights @ clothes)).sum(axis=1) / weights.sum(axis=1).clip(min=1e-12))
