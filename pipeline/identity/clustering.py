"""Cluster tracks by the film's own views, before any photo is consulted.

This is agglomerative clustering: the likeliest two galleries merge, until no two are likely enough. Sharing a
frame is a soft cannot-link, so that a mirror can still be its owner. It is meant to stop early. What is left in
pieces, such as someone's profiles, is joined with a probability in `membership.py`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from calibration.curves import compare_all
from pipeline.identity.constraints import Constraints, conflicts
from pipeline.identity.faces import FilmFaces, Galleries, members_of, shared_frame_log_ratio
from pipeline.records.parameters import Parameters

# Tracks come in batches, clearest first, and only the best-seen clusters stay open. That keeps the work linear.
MAX_OPEN_CLUSTERS, _BATCH = 768, 256


@dataclass(frozen=True)
class _Clusters:
    """All that merging needs to know of some clusters, so that their tracks are never visited again."""

    names: np.ndarray  # a seed of each
    galleries: Galleries
    meetings: np.ndarray  # (n, n): how many pairs of their tracks share a frame
    sides: np.ndarray
    regions: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "_Clusters":
        meetings = self.meetings[np.ix_(rows, rows)]
        return _Clusters(self.names[rows], self.galleries[rows], meetings, self.sides[rows], self.regions[rows])


def cluster_tracks(faces: FilmFaces, constraints: Constraints, parameters: Parameters) -> np.ndarray:
    """Each track's cluster, numbered from 0 with the best seen first."""
    members, seeds = members_of(constraints.seeds), faces.tracks.summed(constraints.seeds)
    meetings = csr_array(members @ faces.cannot_link @ members.T)
    sides, regions = constraints.sides(constraints.seeds), constraints.seed_regions()
    waiting = np.argsort(-seeds.mass, kind="stable")
    parents, row_of = np.arange(len(waiting)), np.full(len(waiting), -1)  # by seed; only an open cluster has a row
    still_open = _Clusters(waiting[:0], seeds[waiting[:0]], np.zeros((0, 0)), sides[:0], regions[:0])
    for batch in np.split(waiting, range(_BATCH, len(waiting), _BATCH)):
        names, first_new = np.concatenate([still_open.names, batch]), len(still_open.names)
        row_of[names] = np.arange(len(names))
        met, table = meetings[batch].tocoo(), np.pad(still_open.meetings, (0, len(batch)))
        others = row_of[_roots(parents, met.col)]
        np.add.at(table, (first_new + met.row[others >= 0], others[others >= 0]), met.data[others >= 0])
        table[:first_new, first_new:] = table[first_new:, :first_new].T
        row_of[names] = -1
        galleries = Galleries(np.vstack([still_open.galleries.sums, seeds.sums[batch]]))
        clusters = _Clusters(names, galleries, table, np.append(still_open.sides, sides[batch]), regions[names])
        merged_into = _agglomerate(faces, clusters, first_new, parameters)
        parents[names] = names[merged_into]
        left = np.unique(merged_into)
        still_open = clusters[left[np.argsort(-galleries.mass[left], kind="stable")[:MAX_OPEN_CLUSTERS]]]
    cluster_of = np.unique(_roots(parents, constraints.seeds), return_inverse=True)[1]
    return np.argsort(np.argsort(-faces.tracks.summed(cluster_of).mass, kind="stable"))[cluster_of]


def _roots(parents: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The name of the cluster that each seed is now in."""
    while ((above := parents[seeds]) != seeds).any():
        seeds = above
    return seeds


def _agglomerate(faces: FilmFaces, clusters: _Clusters, first_new: int, parameters: Parameters) -> np.ndarray:
    """The row that each row ends up in. `clusters` are merged in place.

    Those before `first_new` have been compared already, and no two of them are likely enough as they stand.
    """
    galleries, meetings, sides, regions = clusters.galleries, clusters.meetings, clusters.sides, clusters.regions
    everyone, weight = np.arange(len(meetings)), parameters.view_weight
    # In a short clip a face is often someone new, so more is left for clothes and context to decide.
    enough = parameters.cluster_log_odds + np.log1p(2 * parameters.newcomer_odds(len(faces.spans_s)))
    merged_into, signatures = everyone.copy(), galleries.signatures.astype(np.float32)
    traits = np.array([galleries.strengths, galleries.sizes, galleries.view_qualities], np.float32)

    def log_odds(rows: slice) -> np.ndarray:
        strengths, sizes, qualities = np.minimum(traits[:, rows, None], traits[:, None])
        views = faces.likeness.log_ratio(*compare_all(signatures[rows], signatures), qualities)
        total = weight * strengths * views
        total += shared_frame_log_ratio(meetings[rows], sizes, parameters)
        barred = conflicts(sides[rows, None], sides) | (merged_into != everyone) | (everyone[rows, None] == everyone)
        return np.where(barred | (regions[rows, None] != regions), -np.inf, total)

    table = np.full(meetings.shape, -np.inf, np.float32)
    table[first_new:] = log_odds(slice(first_new, None))
    table[:first_new, first_new:] = table[first_new:, :first_new].T
    ceilings = table.max(axis=1)  # one is lowered only when it comes to the top, which spares a search of the table
    while ceilings[kept := int(ceilings.argmax())] > enough:
        gone = int(table[kept].argmax())
        if table[kept, gone] < ceilings[kept]:
            ceilings[kept] = table[kept, gone]
            continue
        merged_into[merged_into == gone] = kept
        galleries.sums[kept] += galleries.sums[gone]
        merged = galleries[[kept]]
        signatures[kept] = merged.signatures[0]
        traits[:, kept] = merged.strengths[0], merged.sizes[0], merged.view_qualities[0]
        meetings[kept] = meetings[:, kept] = meetings[kept] + meetings[gone]
        sides[kept] = np.fmax(sides[kept], sides[gone])
        table[gone] = table[:, gone] = -np.inf
        table[kept] = table[:, kept] = log_odds(slice(kept, kept + 1))[0]
        ceilings = np.maximum(ceilings, table[kept])
        ceilings[kept], ceilings[gone] = table[kept].max(), -np.inf
    return merged_into
