"""Make tracks from a shot's trails, by position and calibrated appearance together.

Both are log likelihood ratios, so they add. A trail is cut where its face changes by more than its
unbroken position can outweigh, and pieces are joined across segments and brief occlusions where the
sum favours one person.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from calibration.curves import Curve
from calibration.profile import Profile
from calibration.signatures import from_pool, to_pool
from pipeline.identity.parameters import Parameters
from pipeline.identity.paths import FacePath, joined
from pipeline.records import Segment, Trail, displacement, face_arrays


def track_shot(segments: Sequence[Segment], profile: Profile, p: Parameters) -> list[FacePath]:
    """The shot's tracks in order of starting. Paths that never show a convincing face are dropped."""
    curve = profile.same_person
    trails = [trail for segment in segments for trail in segment.trails]
    pieces = [piece for path in _with_signatures(trails, profile) for piece in _cut_at_changes(path, curve, p)]
    times_s = np.concatenate([segment.sample_times_s for segment in segments])
    slide_px = np.cumsum(np.vstack([[0, 0], *(np.diff(segment.slide_px, axis=0) for segment in segments)]), axis=0)
    steps_s = np.diff(times_s)
    reach_s = p.max_gap_s + (float(np.median(steps_s)) if len(steps_s) else 0)
    linked = _join(pieces, curve, reach_s, lambda at_s: slide_px[np.searchsorted(times_s, at_s)], p)
    tracks = _without_double_boxes([path for path in linked if _is_a_face(path, p)], p)
    return _undo_exchanges(tracks, curve, p) if p.test_exchanges else tracks


def _with_signatures(trails: list[Trail], profile: Profile) -> Iterator[FacePath]:
    faces = [observation.face for trail in trails for observation in trail.observations]
    if faces:
        signatures = profile.signature.signatures(*face_arrays(faces))
        shares = np.split(signatures, np.cumsum([len(trail.observations) for trail in trails]))
        for trail, share in zip(trails, shares, strict=False):
            yield FacePath(trail.times_s, trail.boxes, trail.confidences, trail.observations, share)


def _cut_at_changes(path: FacePath, curve: Curve, p: Parameters) -> list[FacePath]:
    if len(path.observations) < 2:
        return [path]
    running = to_pool(path.signatures).cumsum(axis=0)
    agreement = curve.paired(from_pool(running[:-1]), from_pool(running[-1] - running[:-1]))
    weakest = int(agreement.argmin())
    if agreement[weakest] + p.continuity_log_ratio >= 0:
        return [path]
    before, after = (int(np.searchsorted(path.times_s, o.time_s)) for o in path.observations[weakest : weakest + 2])
    jumps = np.diagonal(displacement(path.boxes[before:after], path.boxes[before + 1 : after + 1]))
    cut_s = path.times_s[before + 1 + int(jumps.argmax())]
    halves = path.during(-np.inf, cut_s), path.during(cut_s, np.inf)
    return [piece for half in halves for piece in _cut_at_changes(half, curve, p)]


def _join(
    pieces: list[FacePath], curve: Curve, reach_s: float, slide_at: Callable[[np.ndarray], np.ndarray], p: Parameters
) -> list[FacePath]:
    pieces = sorted(pieces, key=lambda piece: piece.times_s[0])
    starts_s = np.array([piece.times_s[0] for piece in pieces])
    first_boxes = np.array([piece.boxes[0] for piece in pieces])
    appearances = np.array([piece.appearance for piece in pieces])
    has_face = np.array([bool(piece.observations) for piece in pieces])
    links = []
    for index, piece in enumerate(pieces):
        later = np.arange(*np.searchsorted(starts_s, piece.times_s[-1] + np.array([0, reach_s]), "right"))
        if not len(later):
            continue
        gaps_s = starts_s[later] - piece.times_s[-1]
        wander = p.wander_heights + p.wander_heights_per_s * gaps_s
        slide_px = slide_at(starts_s[later]) - slide_at(piece.times_s[-1:])
        distance = displacement(piece.boxes[-1:], first_boxes[later], slide_px[None])[0]
        position = (
            p.continuity_log_ratio
            - 2 * np.log(wander / (2 * p.wander_heights))
            - (distance / wander) ** 2 / 2
            + p.unseen_log_ratio_per_s * gaps_s
        )
        likeness = np.minimum(curve.between(piece.appearance[None], appearances[later])[0], p.max_in_shot_log_ratio)
        scores = position + likeness * (has_face[index] & has_face[later])
        links += [(-score, index, int(other)) for score, other in zip(scores, later, strict=True) if score > 0]
    return _chain(pieces, [link[1:] for link in sorted(links)], curve, p)


def _chain(pieces: list[FacePath], links: list[tuple[int, int]], curve: Curve, p: Parameters) -> list[FacePath]:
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
            if left is None or right is None or curve.paired(left, right) + p.continuity_log_ratio >= 0:
                following[before], preceding[after] = after, before
    chains = [[index] for index in range(len(pieces)) if index not in preceding]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return [joined([pieces[index] for index in chain]) for chain in chains]


def _is_a_face(path: FacePath, p: Parameters) -> bool:
    """Clear once, or fairly clear and steadily found. Hands, lamps and flowers are seldom either."""
    best = max((seen.confidence for seen in path.observations), default=0)
    return best >= p.clear_confidence or (
        best >= p.fair_confidence and bool(np.quantile(path.confidences, 0.75) >= p.steady_confidence)
    )


def _without_double_boxes(tracks: list[FacePath], p: Parameters) -> list[FacePath]:
    """A detector sometimes finds one profile twice, a little apart. The copy lasts a moment, on top of a real track."""
    spans = np.array([track.times_s[[0, -1]] for track in tracks]).reshape(-1, 2)

    def is_double(track: FacePath) -> bool:
        if len(track.times_s) > p.double_box_samples:
            return False
        for index in np.flatnonzero((spans[:, 0] <= track.times_s[0]) & (track.times_s[-1] <= spans[:, 1])):
            other = tracks[index]
            beside = other.boxes[np.searchsorted(other.times_s, track.times_s)]
            is_near = np.diagonal(displacement(track.boxes, beside)).max() < p.double_box_heights
            if is_near and len(other.times_s) > 2 * len(track.times_s):
                return True
        return False

    return [track for track in tracks if not is_double(track)]


def _undo_exchanges(tracks: list[FacePath], curve: Curve, p: Parameters) -> list[FacePath]:
    """Where two tracks pass close, swap their tails if the faces agree clearly better that way."""
    for i, j in combinations(range(len(tracks)), 2):
        a, b = tracks[i], tracks[j]
        if a.times_s[-1] <= b.times_s[0] or b.times_s[-1] <= a.times_s[0]:
            continue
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
