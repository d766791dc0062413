"""Cluster tracks by the film's own views, before any photo is consulted.

This is agglomerative clustering: the likeliest two galleries merge, until no two are likely enough. Sharing a
frame is a soft cannot-link, so that a mirror can still be its owner. It is meant to stop early. What is left in
pieces, such as someone's profiles, is joined with a probability in `membership.py`.
"""

import numpy as np

from calibration.curves import compare_all
from pipeline.identity.constraints import Constraints, conflicts
from pipeline.identity.faces import FilmFaces, Galleries, members_of, shared_frame_log_ratio
from pipeline.records.parameters import Parameters

# Tracks come in batches, clearest first, and only the best-seen clusters stay open. That keeps the work linear.
MAX_OPEN_CLUSTERS, _BATCH = 768, 256


def cluster_tracks(faces: FilmFaces, constraints: Constraints, parameters: Parameters) -> np.ndarray:
    """Each track's cluster, numbered from 0 with the best seen first."""
    cluster_of, regions = constraints.seeds.copy(), constraints.seed_regions()
    waiting = np.argsort(-faces.tracks.summed(cluster_of).mass, kind="stable")
    still_open = waiting[:0]
    for batch in np.split(waiting, range(_BATCH, len(waiting), _BATCH)):
        clusters = np.concatenate([still_open, batch])
        members = members_of(cluster_of)[clusters]
        galleries = Galleries(members @ faces.tracks.sums)
        meetings = (members @ faces.cannot_link @ members.T).toarray()
        sides = constraints.sides(cluster_of)[clusters]
        merged_into = _agglomerate(faces, galleries, meetings, sides, regions[clusters], parameters)
        renamed = np.arange(len(waiting))
        renamed[clusters] = clusters[merged_into]
        cluster_of = renamed[cluster_of]
        left = np.unique(merged_into)
        still_open = clusters[left[np.argsort(-galleries.mass[left], kind="stable")[:MAX_OPEN_CLUSTERS]]]
    cluster_of = np.unique(cluster_of, return_inverse=True)[1]
    return np.argsort(np.argsort(-faces.tracks.summed(cluster_of).mass, kind="stable"))[cluster_of]


def _agglomerate(
    faces: FilmFaces,
    galleries: Galleries,
    meetings: np.ndarray,
    sides: np.ndarray,
    regions: np.ndarray,
    parameters: Parameters,
) -> np.ndarray:
    """The row that each row ends up in. The galleries, meetings and sides are merged in place."""
    everyone = np.arange(len(meetings))
    merged_into, signatures = everyone.copy(), galleries.signatures.astype(np.float32)

    def log_odds(rows: np.ndarray) -> np.ndarray:
        strengths, sizes, qualities = (
            np.minimum(values[rows, None], values).astype(np.float32)
            for values in (galleries.strengths, galleries.sizes, galleries.view_qualities)
        )
        views = faces.likeness.log_ratio(*compare_all(signatures[rows], signatures), qualities)
        total = parameters.cluster_weight * strengths * views
        total += shared_frame_log_ratio(meetings[rows], sizes, parameters)
        barred = conflicts(sides[rows, None], sides) | (merged_into != everyone) | (rows[:, None] == everyone)
        return np.where(barred | (regions[rows, None] != regions), -np.inf, total).astype(np.float32)

    table = log_odds(everyone)
    while table.flat[best := table.argmax()] > parameters.cluster_log_odds:
        kept, gone = divmod(int(best), len(table))
        merged_into[merged_into == gone] = kept
        galleries.sums[kept] += galleries.sums[gone]
        signatures[kept] = galleries[[kept]].signatures[0]
        meetings[kept] = meetings[:, kept] = meetings[kept] + meetings[gone]
        sides[kept] = np.fmax(sides[kept], sides[gone])
        table[gone] = table[:, gone] = -np.inf
        table[kept] = table[:, kept] = log_odds(np.array([kept]))[0]
    return merged_into
