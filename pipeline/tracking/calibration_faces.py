"""A scan's faces as data for calibration, with whatever is known of who is who."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from calibration.pairs import Faces
from pipeline.records.annotations import Label
from pipeline.records.scan import Face, Scan, Tracklet, face_arrays
from pipeline.text.names import name_key

_MAX_FACES_EACH = 60  # so that a lead does not outweigh a whole collection
_MAX_CANNOT_LINKS_IN_A_SEGMENT = 50


def tracklet_faces(scan: Scan) -> tuple[Faces, np.ndarray]:
    """Each tracklet as a person of its own, and the (n, 2) rows whose tracklets share a frame."""
    rows: list[tuple[Face, int, int, int]] = []
    cannot_links = []
    for segment in scan.segments:
        first_rows: list[tuple[Tracklet, int]] = []
        for tracklet in (tracklet for tracklet in segment.tracklets if tracklet.observations):
            first = len(rows)
            first_rows.append((tracklet, first))
            rows += [(seen.face, first, first + index, first) for index, seen in enumerate(tracklet.observations)]
        meeting = [(m, n) for (a, m), (b, n) in combinations(first_rows, 2) if np.isin(a.times_s, b.times_s).any()]
        cannot_links += meeting[:_MAX_CANNOT_LINKS_IN_A_SEGMENT]
    return _faces(rows), np.array(cannot_links, int).reshape(-1, 2)


def labelled_faces(films: Sequence[tuple[Scan, Sequence[Label]]]) -> Faces | None:
    """Faces whose name is beyond doubt: the only one in the picture, in a row that lists one person."""
    by_person: dict[str, list[tuple[Face, int, int]]] = defaultdict(list)
    source = view = 0
    for scan, labels in films:
        solo = [(s, t[0]) for s in scan.segments if len(t := [t for t in s.tracklets if t.observations]) == 1]
        for label in (label for label in labels if len(label.actors) == 1 and not label.optional):
            source += 1
            for tracklet in (
                tracklet
                for segment, tracklet in solo
                if segment.end_s > label.start_s and segment.start_s < label.end_s
            ):
                view += 1
                inside = [seen.face for seen in tracklet.observations if label.start_s <= seen.time_s < label.end_s]
                by_person[name_key(*label.actors)] += [(face, source, view) for face in inside]
    rows = [
        (face, person, source, view)
        for person, own in enumerate(by_person.values())
        for face, source, view in own[:: 1 + len(own) // _MAX_FACES_EACH]
    ]
    return _faces(rows) if rows else None


def _faces(rows: list[tuple[Face, int, int, int]]) -> Faces:
    person, source, view = np.array([row[1:] for row in rows], int).reshape(-1, 3).T
    return Faces(*face_arrays([row[0] for row in rows]), person, source, view, np.zeros(len(rows), bool))
