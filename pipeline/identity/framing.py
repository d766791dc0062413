"""How close each shot is, and how many people it holds.

A close-up shows someone from the chest up or closer, a medium shot from the knees up, and a wide shot whole figures.
From the chest up is about three faces high, and a whole figure seven and a half. So a face's share of the picture's
height tells them apart.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

from pipeline.records.results import BodyTrack, Box, Scale, Shot, Track

_MIN_CLOSE_UP, _MIN_MEDIUM = 0.305, 0.14  # a face's height, as a share of the picture's
_BODY_FACES_WIDE, _BODY_FACES_HIGH = 2.4, 7.5
_BOTTOM = 0.97  # of the picture's height. A body that reaches below it goes on out of the picture
_SUBJECT_RATIO = 2.5  # a shoulder in the foreground is larger than the face beyond it, but not this much
_MOMENTS = 9


def with_framing(
    shots: Sequence[Shot], faces: Sequence[Track], bodies: Sequence[BodyTrack], picture_box: Sequence[float] | None
) -> list[Shot]:
    on_bodies, by_shot = {face for body in bodies for face in body.unclear_faces}, defaultdict(list)
    people: list[Track | BodyTrack] = [*(face for face in faces if face.id not in on_bodies), *bodies]
    for track in people:
        by_shot[track.shot].append(track)
    return [shot.model_copy(update=_framing(shot, by_shot[shot.id], picture_box)) for shot in shots]


def _framing(shot: Shot, tracks: Sequence[Track | BodyTrack], picture_box: Sequence[float] | None) -> dict[str, object]:
    """The scale for most of the shot, by its largest face or else body, and the most people who are there at once."""
    if not tracks:
        return {"scale": None, "head_count": 0}
    first_s, last_s = min(track.start for track in tracks), max(track.end for track in tracks)
    moments_s = [first_s + (last_s - first_s) * (index + 0.5) / _MOMENTS for index in range(_MOMENTS)]
    moments = [(time_s, [each for each in tracks if each.start <= time_s < each.end]) for time_s in moments_s]
    moments = [moment for moment in moments if moment[1]] or [(first_s, [tracks[0]])]
    scale = picture_box and _scale(median_low(_face_share(there, time_s, picture_box) for time_s, there in moments))
    return {"scale": scale, "head_count": max(len(there) for _, there in moments)}


def _face_share(there: Sequence[Track | BodyTrack], time_s: float, picture_box: Sequence[float]) -> float:
    _, top_px, _, height_px = picture_box

    def as_face_px(body: BodyTrack) -> float:
        _, _, top, width, height = _box_near(body, time_s)
        is_cut_off = top + height > top_px + _BOTTOM * height_px
        return width / _BODY_FACES_WIDE if is_cut_off else max(width, height) / _BODY_FACES_HIGH

    face_px = max((_box_near(each, time_s)[4] for each in there if isinstance(each, Track)), default=0)
    body_px = max((as_face_px(each) for each in there if isinstance(each, BodyTrack)), default=0)
    return (body_px if body_px > _SUBJECT_RATIO * face_px else face_px) / height_px


def _box_near(track: Track | BodyTrack, time_s: float) -> Box:
    return track.boxes[min(len(track.boxes) - 1, bisect_left(track.boxes, (time_s,)))]


def _scale(face_share: float) -> Scale:
    return "close-up" if face_share >= _MIN_CLOSE_UP else "medium" if face_share >= _MIN_MEDIUM else "wide"
