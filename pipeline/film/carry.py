"""Keep a correction on all that it covered, when a new scan divides its track.

A correction is one point, so it finds one piece. The others are noted in inputs.json against that point, which leaves
the user's file alone, and lets deleting the row undo them all. A piece in another shot may be another face: it is
reported instead.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs, Piece
from pipeline.identity.pins import tracks_at
from pipeline.records.annotations import Correction, Point
from pipeline.records.boxes import displacement
from pipeline.records.library import FilmLinks
from pipeline.scanning.scan_file import open_scan
from pipeline.text.clock import clock
from pipeline.tracking.timeline import build_timeline
from pipeline.tracking.tracklets import FaceTrack

_MAX_SHIFT = 0.5  # face heights between two scans' boxes of one face
_SAME_POINT_PX = 3  # rounding apart
_MIN_COVERED_SHARE = 0.6


def pieces_for(out: OutFolder, inputs: Inputs) -> list[Piece]:
    """For a result about to be published from `inputs`, given what OUT holds now."""
    corrections = [each for each in out.corrections() if each.is_about_a_face]
    with suppress(SceneActorsError):  # with no earlier result, or its scan gone, the points are all that is known
        earlier = out.inputs()
        if earlier.scan_key == inputs.scan_key:
            return earlier.pieces
        if corrections:
            placed = on_player_clock(corrections, inputs), _pieces_now(earlier.pieces, inputs)
            return _pieces(*placed, _tracks(out, earlier), _tracks(out, inputs))
    return []


def carried(corrections: Sequence[Correction], inputs: Inputs) -> tuple[list[Correction], list[str]]:
    """Corrections as they apply now, after any remux or rescan, and warnings."""
    return with_pieces(on_player_clock(corrections, inputs), _pieces_now(inputs.pieces, inputs))


def on_player_clock(corrections: Sequence[Correction], inputs: Inputs) -> list[Correction]:
    now = inputs.on_player_clock
    return [each if (at := now(each.spot)) == each.spot else _moved(each, at) for each in corrections]


def on_present_clock(links: FilmLinks, start_s: float, inputs: Inputs) -> FilmLinks:
    """With the anchors moved as far as remuxing has moved the pictures. `start_s` is the first picture's time."""
    record, start_ms = inputs.film_record, round(1000 * start_s)
    hidden_ms = record.hidden_ms if record and record.pictures else None
    shift_ms = start_ms - links.start_ms
    if hidden_ms is not None and links.hidden_ms is not None:
        shift_ms -= hidden_ms - links.hidden_ms
    moved = [
        link.model_copy(update={"anchors": [(time_ms + shift_ms, x, y) for time_ms, x, y in link.anchors]})
        for link in (links.links if shift_ms else ())
    ]
    return links.model_copy(update={"start_ms": start_ms, "hidden_ms": hidden_ms, "links": moved or links.links})


def _pieces_now(pieces: Sequence[Piece], inputs: Inputs) -> list[Piece]:
    now = inputs.on_player_clock
    return [piece._replace(source=now(piece.source), at=now(piece.at)) for piece in pieces]


def with_pieces(corrections: Sequence[Correction], pieces: Sequence[Piece]) -> tuple[list[Correction], list[str]]:
    """Each correction followed by its copies, and a warning for the pieces that it no longer covers."""
    answered, by_source = defaultdict(list), defaultdict(list)
    for time_ms, *place in (each.spot for each in corrections):
        answered[time_ms].append(place)
    for piece in pieces:
        if not any(math.dist(piece.at[1:], place) < _SAME_POINT_PX for place in answered[piece.at[0]]):
            by_source[piece.source].append(piece)
    spread, left = [], []
    for correction in corrections:
        own = by_source[correction.spot]
        copies = [_moved(correction, piece.at) for piece in own if piece.in_same_shot]
        spread += copies if copies and own[0].source_has_no_face else [correction, *copies]
        left += [clock(piece.at[0] / 1000, 1) for piece in own if not piece.in_same_shot]
    where = ", ".join(left[:5]) + (" and others" if left[5:] else "")
    warning = f"Corrected tracks ran across what are now changes of shot. Check the faces on the far side, at {where}."
    return spread, [warning] if left else []


def _pieces(
    corrections: Sequence[Correction], known: Sequence[Piece], old: Sequence[FaceTrack], new: Sequence[FaceTrack]
) -> list[Piece]:
    points = [(each.spot, each) for each in corrections]
    points += [(p.source, _moved(corrections[0], p.at)) for p in known if p.in_same_shot]
    landed = tracks_at(new, [at for _, at in points])
    taken = {track.id for track in landed[: len(corrections)] if track}
    lost = {each.spot for each, track in zip(corrections, landed, strict=False) if track is None}
    spans_s, pieces = np.array([(track.start_s, track.end_s) for track in new]).reshape(-1, 2), []
    for (source, _), was, now in zip(points, tracks_at(old, [at for _, at in points]), landed, strict=True):
        if was is None:
            continue
        meanwhile = (new[int(i)] for i in np.flatnonzero((spans_s[:, 0] < was.end_s) & (was.start_s < spans_s[:, 1])))
        covered = [track for track in meanwhile if _covers(was, track)]
        shots = {now.shot} if now else {track.shot for track in covered}
        pieces += [
            Piece(source, _anchor(track), shots == {track.shot}, source in lost)
            for track in covered
            if track.id not in taken
        ]
    return list(dict.fromkeys(pieces))


def _covers(old: FaceTrack, new: FaceTrack) -> bool:
    times_s = new.tracklet.times_s
    boxes = np.column_stack([np.interp(times_s, old.tracklet.times_s, side) for side in old.tracklet.boxes.T])
    shifts = np.array([displacement(a[None], b[None])[0, 0] for a, b in zip(boxes, new.tracklet.boxes, strict=True)])
    return bool(np.mean((old.start_s <= times_s) & (times_s < old.end_s) & (shifts < _MAX_SHIFT)) >= _MIN_COVERED_SHARE)


def _tracks(out: OutFolder, inputs: Inputs) -> list[FaceTrack]:
    """With boxes in the whole frame's pixels, as corrections are."""
    with open_scan(out.scan_file(inputs.scan_key)) as stored:
        scan = stored.load()
    scale = np.tile(scan.film.to_frame, 2)
    tracks = build_timeline(scan, inputs.calibration, inputs.settings).tracks
    return [replace(track, tracklet=replace(track.tracklet, boxes=track.tracklet.boxes * scale)) for track in tracks]


def _anchor(track: FaceTrack) -> Point:
    middle = len(track.tracklet.times_s) // 2
    left, top, width, height = track.tracklet.boxes[middle]
    return round(1000 * track.tracklet.times_s[middle]), round(left + width / 2), round(top + height / 2)


def _moved(correction: Correction, to: Point) -> Correction:
    return replace(correction, time_s=to[0] / 1000, x_px=to[1], y_px=to[2])
