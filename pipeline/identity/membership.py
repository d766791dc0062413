"""Who is the same person as whom, by the film alone.

One question is asked at two levels. A track is compared with every cluster, its own views left out of its own.
A cluster is compared with every better-seen cluster, since it may be only another look of that person. Each time

    log-odds against someone new = film_weight * strength * views + context

A cluster also answers for the frames that it shares with the other, and for how well it has been seen: the more
clear views it has that did not join, the likelier it is somebody else.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from pipeline.identity.clustering import MAX_OPEN_CLUSTERS
from pipeline.identity.constraints import conflicts
from pipeline.identity.context import Context
from pipeline.identity.faces import FilmFaces, Galleries, members_of, shared_frame_log_ratio
from pipeline.records.parameters import Parameters

# Bounds on the work, which change no probability by more than a rounding error.
_BLOCK, _SHORTLIST, _NEGLIGIBLE = 256, 8, 1e-6
MAX_LOG_ODDS = 40.0


@dataclass(frozen=True)
class Links:
    """For each track or cluster, the likeliest clusters for it to belong to. All three are (n, shortlist)."""

    clusters: np.ndarray
    views: np.ndarray  # minus infinity where it cannot belong
    context: np.ndarray

    def without_context(self, sizes: np.ndarray, parameters: Parameters) -> "Links":
        """With each cluster expected only by its share of the whole film's tracks."""
        expected = np.log(sizes / sizes.sum() / parameters.newcomer_odds(sizes.sum()))
        return replace(self, context=expected.clip(max=parameters.max_context_log_odds)[self.clusters])

    def odds(self, cluster_count: int) -> csr_array:
        """(n, clusters), against someone new."""
        log_odds = self.views + self.context
        odds = np.exp(log_odds - np.maximum(0, log_odds.max(axis=1, keepdims=True) - MAX_LOG_ODDS))
        rows = np.indices(odds.shape)[0]
        return csr_array((odds.ravel(), (rows.ravel(), self.clusters.ravel())), shape=(len(odds), cluster_count))


def link(faces: FilmFaces, cluster_of: np.ndarray, sides: np.ndarray, parameters: Parameters) -> tuple[Links, Links]:
    """The tracks' links and the clusters'. Clusters are numbered best seen first, and bound to their `sides`."""
    galleries, context = faces.tracks.summed(cluster_of), Context(faces, cluster_of, parameters)
    hosts = np.arange(min(len(sides), MAX_OPEN_CLUSTERS))
    mean_context = np.zeros((len(sides), len(hosts)), np.float32)
    weight, of_tracks = parameters.view_weight, []
    for tracks in _blocks(len(cluster_of)):
        own, seen = cluster_of[tracks], faces.tracks[tracks]
        clusters = np.union1d(hosts, own)
        ratios = faces.between(seen, galleries[clusters])
        left_out = Galleries(galleries.sums[own] - seen.sums)
        ratios[np.arange(len(tracks)), np.searchsorted(clusters, own)] = faces.paired(seen, left_out)
        expected = context.log_odds(tracks, clusters)
        present, which = np.unique(own, return_inverse=True)
        mean_context[present] += members_of(which) @ expected[:, : len(hosts)] / galleries.sizes[present, None]
        views = np.where(np.isfinite(expected), weight * seen.strengths[:, None] * ratios, -np.inf)
        of_tracks.append(_shortlist(clusters, views, np.minimum(expected, parameters.max_context_log_odds)))

    members = members_of(cluster_of)
    meetings = members @ faces.cannot_link @ members[hosts].T
    of_clusters = []
    for clusters in _blocks(len(sides)):
        seen = galleries[clusters]
        views = weight * seen.strengths[:, None] * faces.between(seen, galleries[hosts])
        views += shared_frame_log_ratio(meetings[clusters].toarray(), seen.sizes[:, None], parameters)
        views -= np.log(seen.mass / seen.strengths)[:, None]
        views[(hosts >= clusters[:, None]) | conflicts(sides[clusters, None], sides[hosts])] = -np.inf
        expected = np.minimum(mean_context[clusters], parameters.max_context_log_odds)
        of_clusters.append(_shortlist(hosts, views, expected))
    return Links(*map(np.vstack, zip(*of_tracks, strict=True))), Links(*map(np.vstack, zip(*of_clusters, strict=True)))


def whose(odds: csr_array, own_odds: np.ndarray) -> csr_array:
    """(clusters, people) probabilities. A person is known by their best-seen cluster, to which the links lead.

    `odds` is for being part of each other cluster, and `own_odds` for being a person of one's own.
    """
    total = own_odds + odds.sum(axis=1)
    step = diags_array(1 / total) @ odds
    people = reached = diags_array(own_odds / total, format="csr")
    while reached.nnz:  # links only lead upwards, so this ends
        reached = step @ reached
        reached.data[~(reached.data >= _NEGLIGIBLE)] = 0  # NaN too, which would never die out
        reached.eliminate_zeros()
        people = people + reached
    return people


def _blocks(count: int) -> list[np.ndarray]:
    return np.split(np.arange(count), range(_BLOCK, count, _BLOCK))


def _shortlist(clusters: np.ndarray, views: np.ndarray, context: np.ndarray) -> tuple[np.ndarray, ...]:
    best = np.argpartition(-(views + context), min(_SHORTLIST, len(clusters)) - 1, axis=1)[:, :_SHORTLIST]
    return clusters[best], np.take_along_axis(views, best, 1), np.take_along_axis(context, best, 1)
