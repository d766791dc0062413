"""A scan's shots and tracks, with their times. This much of resolving does not depend on the cast."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from calibration.model import Calibration
from pipeline.records.parameters import Parameters
from pipeline.records.scan import Scan, Segment
from pipeline.records.settings import ResolveSettings
from pipeline.tracking.bodies import Body, bodies_in_shot
from pipeline.tracking.looks import Look, looks_of, picture_box
from pipeline.tracking.tracklets import FaceTrack
from pipeline.tracking.tracks import track_shot, with_signatures

_REACH_INTO_DAMAGE_S, _LEAST_TRACK_S = 0.25, 0.04
# A stored result refers to its scan's tracks by number, so a scan is always cut into the tracks that it first had.
_BEFORE_FORMAT_5 = {
    "in_shot_likenesses": (0, 1),
    "unchanged_log_odds": 4,
    "faceless_log_ratio_per_s": 0,
    "joins_at_a_shared_sample": False,
}


@dataclass(frozen=True, eq=False)
class ShotSpan:
    start_s: float
    end_s: float
    is_gradual: bool  # its opening
    look: Callable[[], Look]
    keyframe: int


@dataclass(frozen=True)
class Timeline:
    shots: list[ShotSpan]
    tracks: list[FaceTrack]  # in order of starting
    bodies: list[Body]  # likewise. They are numbered on from the tracks
    picture_box: tuple[float, float, float, float]  # inside any bars
    tracks_are_given: bool = False  # so their boxes may be stand-ins


def build_timeline(scan: Scan, calibration: Calibration, settings: ResolveSettings) -> Timeline:
    parameters = Parameters.of(settings).model_copy(update=_BEFORE_FORMAT_5 if scan.is_before_format_5 else {})
    by_shot: list[list[Segment]] = []
    for segment in scan.segments:
        if segment.opens_shot:
            by_shot.append([])
        by_shot[-1].append(segment)
    shots: list[ShotSpan] = []
    tracks: list[FaceTrack] = []
    for index, (segments, look) in enumerate(zip(by_shot, looks_of(by_shot), strict=True)):
        keyframe = segments[len(segments) // 2].picture_id
        shot = ShotSpan(segments[0].start_s, segments[-1].end_s, segments[0].is_gradual, look, keyframe)
        shots.append(shot)
        times_s = np.concatenate([segment.sample_times_s for segment in segments])
        spans_s = sure_s = _sample_spans(shot, times_s, scan.damage_s)
        if shot.is_gradual:
            sure_s = sure_s.clip(min=times_s[0])
        if index + 1 < len(by_shot) and by_shot[index + 1][0].is_gradual:
            sure_s = sure_s.clip(max=times_s[-1])
        if scan.tracks_are_given:
            for tracklet in with_signatures(segments[0].tracklets, calibration):
                first_s, last_s = tracklet.times_s[[0, -1]].tolist()
                span_s = first_s, max(last_s, first_s + _LEAST_TRACK_S)
                tracks.append(FaceTrack(len(tracks) + 1, index, *span_s, tracklet, span_s))
            continue
        for tracklet in track_shot(segments, calibration, parameters):
            first, last = np.searchsorted(times_s, tracklet.times_s[[0, -1]])
            span_s, sure_span_s = ((float(each[first, 0]), float(each[last, 1])) for each in (spans_s, sure_s))
            tracks.append(FaceTrack(len(tracks) + 1, index, *span_s, tracklet, sure_span_s))
    bodies = _bodies(by_shot, shots, tracks, scan)
    return Timeline(shots, tracks, bodies, picture_box(by_shot, scan.film), scan.tracks_are_given)


def _bodies(by_shot: list[list[Segment]], shots: list[ShotSpan], tracks: list[FaceTrack], scan: Scan) -> list[Body]:
    faces = {shot: list(own) for shot, own in groupby(tracks, lambda track: track.shot)}
    bodies: list[Body] = []
    for index, segments in enumerate(by_shot):
        if len(times_s := np.concatenate([segment.body_times_s for segment in segments])):
            spans_s = _sample_spans(shots[index], times_s, scan.damage_s)
            first_id = bodies[-1].ids.stop if bodies else len(tracks) + 1
            bodies += bodies_in_shot(index, segments, times_s, spans_s, faces.get(index, []), first_id)
    return bodies


def _sample_spans(shot: ShotSpan, times_s: np.ndarray, damage_s: Sequence[tuple[float, float]]) -> np.ndarray:
    """(n, 2). A sample stands for the time halfway to its neighbours, and the outer ones reach the shot's ends.

    None stands for a lost stretch, in which anyone may have been on screen.
    """
    edges_s = np.concatenate([[shot.start_s], (times_s[:-1] + times_s[1:]) / 2, [shot.end_s]])
    spans_s = np.column_stack([edges_s[:-1], edges_s[1:]])
    for start_s, end_s in damage_s:
        if start_s < shot.end_s and shot.start_s < end_s:
            is_lost = (spans_s[:, 0] < end_s) & (start_s < spans_s[:, 1])
            near_s = times_s[is_lost, None] + [-_REACH_INTO_DAMAGE_S, _REACH_INTO_DAMAGE_S]
            spans_s[is_lost] = spans_s[is_lost].clip(near_s[:, :1], near_s[:, 1:])
    return spans_s
