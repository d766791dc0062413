"""Find the track that each correction points at. A later correction overrules an earlier one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.records.annotations import Correction
from pipeline.records.scan import Film, eye_grid
from pipeline.text.clock import clock
from pipeline.text.names import name_key
from pipeline.tracking.bodies import Body
from pipeline.tracking.spans import SpanIndex
from pipeline.tracking.timeline import Timeline
from pipeline.tracking.tracklets import FaceTrack

_REACH = 0.75  # face heights from the centre
_SLACK_MS = 300  # another sample rate moves a track's ends a little
_MAX_PARALLAX = 0.05  # of the picture's width; films keep within about 3%, for the viewer's comfort


class _Match(NamedTuple):
    outside_ms: float
    distance: float  # in face heights
    track: int
    x_px: float  # of the face's centre
    y_px: float


def pin(tracks: Sequence[FaceTrack], corrections: Sequence[Correction]) -> tuple[dict[int, Correction], list[str]]:
    """Corrections by track id, and warnings of those that match no face or were not meant to be overruled."""
    lost, by_track = [], defaultdict(list)
    for correction, found in zip(corrections, tracks_at(tracks, corrections), strict=True):
        if found:
            by_track[found.id].append(correction)
        else:
            lost.append(correction)
    clashes = [clash(t.id, t.tracklet.times_s, by_track[t.id]) for t in tracks if t.id in by_track]
    warnings = [*unused(lost, "No face was found for the corrections at"), *filter(None, clashes)]
    return {track: own[-1] for track, own in by_track.items()}, warnings


def tracks_at(tracks: Sequence[FaceTrack], corrections: Sequence[Correction]) -> list[FaceTrack | None]:
    finder, by_id = _Finder(tracks), {track.id: track for track in tracks}
    matches = (min(finder.matches(correction), default=None) for correction in corrections)
    return [by_id[match.track] if match else None for match in matches]


def bodies_at(bodies: Sequence[Body], corrections: Sequence[Correction]) -> list[Body | None]:
    """Of those whose box holds a correction's point, the one whose centre is nearest."""
    spans = SpanIndex(
        *np.rint(1000 * np.reshape([(body.start_s, body.end_s) for body in bodies], (-1, 2))).T - [[0], [1]]
    )

    def off_centre(body: Body, correction: Correction) -> float:
        box = body.box_at(correction.time_s)
        return float(np.abs((np.subtract(correction.spot[1:], box[:2]) / box[2:]) - 0.5).max())

    found = []
    for each in corrections:
        there = [(off_centre(bodies[index], each), index) for index in spans.reaching(each.spot[0], each.spot[0])]
        distance, index = min(there, default=(np.inf, 0))
        found.append(bodies[index] if distance <= 0.5 else None)
    return found


class Landing(NamedTuple):
    track: int
    distance: float  # from the face's centre, in face heights


def landings(timeline: Timeline, corrections: Sequence[Correction], film: Film) -> list[Landing | None]:
    """Where each correction falls, taken by itself. Its point is in the whole frame, and may be in either eye."""
    finder, found = _Finder(timeline.tracks), list[Landing | None]()
    of_bodies = [_in_one_eye(each, film)[0] for each in corrections if each.is_body]
    bodies = iter(bodies_at(timeline.bodies, of_bodies) if of_bodies else ())
    for correction in corrections:
        moved, is_other_eye = _in_one_eye(correction, film)
        if correction.is_about_scenes:
            found.append(None)
        elif correction.is_body:
            found.append(Landing(body.id_at(moved.time_s), 0) if (body := next(bodies)) else None)
        else:
            match = min(finder.matches(moved, is_other_eye * _MAX_PARALLAX * film.width_px), default=None)
            found.append(Landing(match.track, match.distance) if match else None)
    return found


def clash(track: int, times_s: np.ndarray, corrections: Sequence[Correction]) -> str | None:
    """A new scan can join two tracks that were given different answers. An answer to this very track settles it."""
    last = corrections[-1]
    others = [
        each
        for each in corrections
        if (each.action, name_key(each.name)) != (last.action, name_key(last.name)) and each.time_s != last.time_s
    ]
    if not others or abs(last.time_s - times_s[len(times_s) // 2]) < 1e-3:
        return None
    return (
        f"The corrections at {clock(others[-1].time_s, 1)} and {clock(last.time_s, 1)} disagree, and are both on track "
        f"{track}. The second is used. To settle it, correct it in the app, or give `name` track:{track}."
    )


def in_scanned_eye(
    tracks: Sequence[FaceTrack], corrections: Sequence[Correction], film: Film
) -> tuple[list[Correction], list[str]]:
    """Corrections, whose points are in the whole frame, moved to the one eye that was scanned.

    A scan of the whole frame showed each face twice. A correction of the other eye's copy counts too, unless the
    scanned eye has its own: rejecting the copy, say, must not undo a name.
    """
    if film.stereo is None:
        return list(corrections), []
    own: dict[Correction, int] = {}  # each with its place in the order
    others: dict[Correction, int] = {}
    for order, correction in enumerate(corrections):
        moved, is_other_eye = _in_one_eye(correction, film)
        (others if is_other_eye and moved.is_about_a_face else own)[moved] = order
    in_order = sorted(own, key=own.__getitem__)
    finder, pins = _Finder(tracks), pin(tracks, [each for each in in_order if each.is_about_a_face])[0]
    carried, lost, overruled = [], [], []
    for correction in sorted(others, key=others.__getitem__):
        if (match := finder.across_eyes(correction, _MAX_PARALLAX * film.width_px)) is None:
            lost.append(correction)
        elif (kept := pins.get(match.track)) is None:
            carried.append(replace(correction, x_px=match.x_px, y_px=match.y_px))
        elif own[kept] < others[correction] and (kept.action, kept.name) != (correction.action, correction.name):
            overruled.append(correction)
    return carried + in_order, [
        *unused(lost, "No single face was found for the other eye's corrections at"),
        *unused(overruled, "The eye that was read has corrections of its own, which overrule the other eye's at"),
    ]


def _in_one_eye(correction: Correction, film: Film) -> tuple[Correction, bool]:
    """With its point in one eye's pixels, and whether that is the eye that was not scanned."""
    (x_scale, y_scale), (across, down) = film.to_frame, eye_grid(film.stereo)
    x_px, y_px = correction.x_px / x_scale, correction.y_px / y_scale
    column, row = across > 1 and x_px >= film.width_px, down > 1 and y_px >= film.height_px
    return replace(correction, x_px=x_px - column * film.width_px, y_px=y_px - row * film.height_px), column or row


class _Finder:
    def __init__(self, tracks: Sequence[FaceTrack]) -> None:
        self._tracks = tracks
        # In whole milliseconds, as corrections are stored: a shot's first frame must not round into the shot before.
        spans_s = np.array([track.sure_s for track in tracks]).reshape(-1, 2)
        self._first_ms, self._end_ms = np.rint(1000 * spans_s.T)
        self._spans = SpanIndex(self._first_ms, self._end_ms - 1)

    def matches(self, correction: Correction, parallax_px: float = 0.0) -> Iterator[_Match]:
        time_ms = round(1000 * correction.time_s)
        for i in self._spans.reaching(time_ms + _SLACK_MS, time_ms - _SLACK_MS):
            outside_ms = max(0, self._first_ms[i] - time_ms, time_ms - (self._end_ms[i] - 1))
            tracklet = self._tracks[i].tracklet
            left, top, width, height = (np.interp(correction.time_s, tracklet.times_s, s) for s in tracklet.boxes.T)
            x_px, y_px = float(left + width / 2), float(top + height / 2)
            aside_px = max(0.0, abs(x_px - correction.x_px) - parallax_px)
            if (distance := float(np.hypot(aside_px, y_px - correction.y_px) / height)) <= _REACH:
                yield _Match(outside_ms, distance, self._tracks[i].id, x_px, y_px)

    def across_eyes(self, correction: Correction, parallax_px: float) -> _Match | None:
        """The face that the other eye saw at this point. Where parallax could make it either of two, neither."""
        matches = sorted(self.matches(correction, parallax_px))
        rivals = [match for match in matches[1:] if match.outside_ms == matches[0].outside_ms]
        return matches[0] if matches and not rivals else None


def unused(corrections: Sequence[Correction], reason: str) -> list[str]:
    where = ", ".join(clock(each.time_s, 1) for each in corrections[:5]) + (" and others" if corrections[5:] else "")
    return [f"{reason} {where}; they are kept but not used."] if corrections else []
