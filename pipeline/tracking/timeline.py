"""A scan's shots and tracks, with their times. This much of resolving does not depend on the cast."""

from dataclasses import dataclass

import numpy as np

from calibration.model import Calibration
from pipeline.records.parameters import Parameters
from pipeline.records.scan import Scan, Segment
from pipeline.records.settings import ResolveSettings
from pipeline.tracking.looks import Look, looks_of
from pipeline.tracking.tracklets import SignedTracklet
from pipeline.tracking.tracks import track_shot


@dataclass(frozen=True, eq=False)
class ShotSpan:
    start_s: float
    end_s: float
    is_gradual: bool  # its opening
    look: Look
    keyframe: int


@dataclass(frozen=True, eq=False)
class FaceTrack:
    id: int
    shot: int  # index into the shots
    start_s: float
    end_s: float
    tracklet: SignedTracklet
    sure_s: tuple[float, float]  # its span, less any part inside a dissolve, where another face shows in its place


@dataclass(frozen=True)
class Timeline:
    shots: list[ShotSpan]
    tracks: list[FaceTrack]  # in order of starting


def build_timeline(scan: Scan, calibration: Calibration, settings: ResolveSettings) -> Timeline:
    parameters = Parameters.of(settings)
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
        # A sample stands for the time halfway to its neighbours, and the outer ones reach the cuts.
        times_s = np.concatenate([segment.sample_times_s for segment in segments])
        edges_s = np.concatenate([[shot.start_s], (times_s[:-1] + times_s[1:]) / 2, [shot.end_s]])
        ends_gradually = index + 1 < len(by_shot) and by_shot[index + 1][0].is_gradual
        sure_edges_s = edges_s.clip(times_s[0] if shot.is_gradual else 0, times_s[-1] if ends_gradually else np.inf)
        for tracklet in track_shot(segments, calibration, parameters):
            first, last = np.searchsorted(times_s, tracklet.times_s[[0, -1]])
            span_s, sure_s = ((float(each[first]), float(each[last + 1])) for each in (edges_s, sure_edges_s))
            tracks.append(FaceTrack(len(tracks) + 1, index, *span_s, tracklet, sure_s))
    return Timeline(shots, tracks)
