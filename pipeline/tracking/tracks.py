"""Make tracks from a shot's tracklets, by position and calibrated appearance together.

Both are log likelihood ratios, so they add. A tracklet is cut where its face changes by more than its
unbroken position can outweigh, and pieces are joined across segments and brief occlusions where the
sum favours one person.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from calibration.curves import Curve, compare_rows
from calibration.model import Calibration
from calibration.signatures import from_pool, to_pool
from pipeline.records.boxes import displacement
from pipeline.records.parameters import Parameters
from pipeline.records.scan import REPLACED_GIST, Segment, Tracklet, face_arrays
from pipeline.tracking.replacement import Gists, cut_at_replacements, turning_point_s
from pipeline.tracking.spans import SpanIndex
from pipeline.tracking.tracklets import SignedTracklet, joined

_MAX_JITTER_HEIGHTS = 0.25


def track_shot(segments: Sequence[Segment], calibration: Calibration, p: Parameters) -> list[SignedTracklet]:
    """The shot's tracks in order of starting. Those that never show a convincing face are dropped."""
    curve = calibration.same_person
    tracklets = [tracklet for segment in segments for tracklet in segment.tracklets]
    times_s = np.concatenate([segment.sample_times_s for segment in segments])
    known = [segment.gists for segment in segments if segment.gists is not None]
    gists = Gists(times_s, np.vstack(known)) if known else None
    signed = with_signatures(tracklets, calibration)
    pieces = [piece for tracklet in signed for piece in _cut_at_changes(tracklet, curve, gists, p)]
    camera_motion_px = np.cumsum(
        np.vstack([[0, 0], *(np.diff(segment.camera_motion_px, axis=0) for segment in segments)]), axis=0
    )
    steps_s = np.diff(times_s)
    reach_s = p.max_gap_s + (float(np.median(steps_s)) if len(steps_s) else 0)
    linked = _join(pieces, curve, reach_s, lambda at_s: camera_motion_px[np.searchsorted(times_s, at_s)], p)
    tracks = _without_double_boxes([tracklet for tracklet in linked if _is_a_face(tracklet, p)], p)
    if gists:
        pieces = [piece for track in tracks for piece in cut_at_replacements(track, gists, p)]
        tracks = sorted((piece for piece in pieces if _is_a_face(piece, p)), key=lambda piece: piece.times_s[0])
    return _undo_exchanges(tracks, curve, p) if p.test_exchanges else tracks


def with_signatures(tracklets: Sequence[Tracklet], calibration: Calibration) -> Iterator[SignedTracklet]:
    faces = [observation.face for tracklet in tracklets for observation in tracklet.observations]
    if faces:
        signatures = calibration.signature.signatures(*face_arrays(faces))
        shares = np.split(signatures, np.cumsum([len(tracklet.observations) for tracklet in tracklets]))
        for tracklet, share in zip(tracklets, shares, strict=False):
            seen = tracklet.times_s, tracklet.boxes, tracklet.confidences, tracklet.observations
            yield SignedTracklet(*seen, share, np.full(len(tracklet.times_s), tracklet.is_still))


def _stays_the_same(before: np.ndarray, after: np.ndarray, curve: Curve, p: Parameters) -> np.ndarray:
    """Log-odds that two faces in one place are one person, and not another of the same film.

    Under one light and lens a face matches itself far better than a photo would, and strangers look more alike too.
    """
    cosine, quality = compare_rows(before, after)
    stranger, same = p.in_shot_likenesses
    return curve.log_ratio(cosine - stranger * quality, (same - stranger) * quality) + p.unchanged_log_odds


def _cut_at_changes(tracklet: SignedTracklet, curve: Curve, gists: Gists | None, p: Parameters) -> list[SignedTracklet]:
    if len(tracklet.observations) < 2:
        return [tracklet]
    running = to_pool(tracklet.signatures).cumsum(axis=0)
    agreement = _stays_the_same(from_pool(running[:-1]), from_pool(running[-1] - running[:-1]), curve, p)
    weakest = int(agreement.argmin())
    if agreement[weakest] >= 0:
        return [tracklet]
    before, after = (
        int(np.searchsorted(tracklet.times_s, o.time_s)) for o in tracklet.observations[weakest : weakest + 2]
    )
    jumps = np.diagonal(displacement(tracklet.boxes[before:after], tracklet.boxes[before + 1 : after + 1]))
    cut_s = tracklet.times_s[before + 1 + int(jumps.argmax())]
    from_s, to_s = tracklet.times_s[[before, after]]
    # In a dissolve the box only jitters, and the picture says when the face changed.
    if gists and jumps.max() < _MAX_JITTER_HEIGHTS and gists.at(from_s) @ gists.at(to_s) < REPLACED_GIST:
        cut_s = turning_point_s(tracklet, from_s, to_s, gists)
    halves = tracklet.during(-np.inf, cut_s), tracklet.during(cut_s, np.inf)
    return [piece for half in halves for piece in _cut_at_changes(half, curve, gists, p)]


def _join(
    pieces: list[SignedTracklet],
    curve: Curve,
    reach_s: float,
    camera_at: Callable[[np.ndarray], np.ndarray],
    p: Parameters,
) -> list[SignedTracklet]:
    pieces = sorted(pieces, key=lambda piece: piece.times_s[0])
    starts_s = np.array([piece.times_s[0] for piece in pieces])
    first_boxes = np.array([piece.boxes[0] for piece in pieces])
    appearances = np.array([piece.appearance for piece in pieces])
    has_face = np.array([bool(piece.observations) for piece in pieces])
    links = []
    for index, piece in enumerate(pieces):
        may_share = p.joins_at_a_shared_sample and len(piece.times_s) > 1
        first = np.searchsorted(starts_s, piece.times_s[-1], "left" if may_share else "right")
        later = np.arange(first, np.searchsorted(starts_s, piece.times_s[-1] + reach_s, "right"))
        if not len(later):
            continue
        gaps_s = starts_s[later] - piece.times_s[-1]
        wander = p.wander_heights + p.wander_heights_per_s * gaps_s
        camera_motion_px = camera_at(starts_s[later]) - camera_at(piece.times_s[-1:])
        distance = displacement(piece.boxes[-1:], first_boxes[later], camera_motion_px[None])[0]
        position = (
            p.continuity_log_ratio
            - 2 * np.log(wander / (2 * p.wander_heights))
            - (distance / wander) ** 2 / 2
            + p.unseen_log_ratio_per_s * gaps_s
        )
        likeness = np.minimum(curve.between(piece.appearance[None], appearances[later])[0], p.max_in_shot_log_ratio)
        # With no face to compare, a lamp that is found now and then would carry a name on for as long as it shows.
        scores = position + np.where(has_face[index] & has_face[later], likeness, p.faceless_log_ratio_per_s * gaps_s)
        links += [(-score, index, int(other)) for score, other in zip(scores, later, strict=True) if score > 0]
    return _chain(pieces, [link[1:] for link in sorted(links)], curve, p)


def _chain(
    pieces: list[SignedTracklet], links: list[tuple[int, int]], curve: Curve, p: Parameters
) -> list[SignedTracklet]:
    """Make the links, best first, each end once. A faceless piece must not bridge two different faces."""
    following: dict[int, int] = {}
    preceding: dict[int, int] = {}

    def nearest_face(index: int | None, steps: dict[int, int]) -> np.ndarray | None:
        while index is not None and not pieces[index].observations:
            index = steps.get(index)
        return None if index is None else pieces[index].appearance

    for before, after in links:
        if before not in following and after not in preceding:
            left, right = nearest_face(before, preceding), nearest_face(after, following)
            if left is None or right is None or _stays_the_same(left, right, curve, p) >= 0:
                following[before], preceding[after] = after, before
    chains = [[index] for index in range(len(pieces)) if index not in preceding]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return [joined([pieces[index] for index in chain]) for chain in chains]


def _is_a_face(tracklet: SignedTracklet, p: Parameters) -> bool:
    """Clear once, or fairly clear and steadily found. Hands, lamps and flowers are seldom either."""
    best = max((seen.confidence for seen in tracklet.observations), default=0)
    return best >= p.clear_confidence or (
        best >= p.fair_confidence and bool(np.quantile(tracklet.confidences, 0.75) >= p.steady_confidence)
    )


def _without_double_boxes(tracks: list[SignedTracklet], p: Parameters) -> list[SignedTracklet]:
    """A detector sometimes finds one profile twice, a little apart. The copy lasts a moment, on top of a real track."""
    spans = SpanIndex(*np.array([track.times_s[[0, -1]] for track in tracks]).reshape(-1, 2).T)

    def is_double(track: SignedTracklet) -> bool:
        if len(track.times_s) > p.double_box_samples:
            return False
        for index in spans.reaching(track.times_s[0], track.times_s[-1]):
            other = tracks[index]
            beside = other.boxes[np.searchsorted(other.times_s, track.times_s)]
            is_near = np.diagonal(displacement(track.boxes, beside)).max() < p.double_box_heights
            if is_near and len(other.times_s) > 2 * len(track.times_s):
                return True
        return False

    return [track for track in tracks if not is_double(track)]


def _overlapping_pairs(tracks: list[SignedTracklet]) -> Iterator[tuple[int, int]]:
    """`tracks` are in order of starting. Their ends are read afresh for each pair, since an exchange moves them."""
    for i in range(len(tracks)):
        for j in range(i + 1, len(tracks)):
            if tracks[i].times_s[-1] <= tracks[j].times_s[0]:
                break
            if tracks[i].times_s[0] < tracks[j].times_s[-1]:
                yield i, j


def _undo_exchanges(tracks: list[SignedTracklet], curve: Curve, p: Parameters) -> list[SignedTracklet]:
    """Where two tracks pass close, swap their tails if the faces agree clearly better that way."""
    for i, j in _overlapping_pairs(tracks):
        a, b = tracks[i], tracks[j]
        times_s, rows_a, rows_b = np.intersect1d(a.times_s, b.times_s, return_indices=True)
        distances = [displacement(a.boxes[[m]], b.boxes[[n]])[0, 0] for m, n in zip(rows_a, rows_b, strict=True)]
        if min(distances, default=np.inf) > p.crossing_heights:
            continue
        at_s = times_s[np.argmin(distances)]
        parts = [track.during(*span) for track in (a, b) for span in pairwise((-np.inf, at_s, np.inf))]
        if all(part.observations for part in parts):
            head_a, tail_a, head_b, tail_b = parts
            heads, tails = ([part.appearance for part in side] for side in ((head_a, head_b), (tail_a, tail_b)))
            agreement = curve.between(np.array(heads), np.array(tails))
            if agreement[0, 1] + agreement[1, 0] - np.trace(agreement) > p.continuity_log_ratio:
                tracks[i], tracks[j] = joined([head_a, tail_b]), joined([head_b, tail_a])
    return tracks
