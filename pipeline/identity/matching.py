"""Match the cast's photos to the film's people: the `photos` term.

A photo shows one person, so actors and people are matched one to one, and either may go unmatched. The marginals come
from belief propagation (Williams and Lau, 2014). A second cluster gets an actor's name by being the same person as
the first or, at long odds, by a match to the photos that no look-alike would reach.

The calibration's photos cannot say three things about this cast and this film. Each is estimated from the other
pairs, never from the pair being judged, in turn with the matching:

- what a stranger scores against this photo, and with this face (cohort normalisation);
- how good a likeness the photos are, from old portraits to stills;
- how many of the listed actors are in the film at all.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import expit, logsumexp, softmax

from calibration.signatures import lengths
from pipeline.identity.faces import Galleries
from pipeline.identity.portraits import Portraits
from pipeline.records.parameters import Parameters

_ROUNDS, _MESSAGE_ROUNDS = 3, 30
_BLOCK = 1024  # tracks, each of which needs several numbers for every actor and likeness
_MAX_LOG_RATIO = 30.0  # beyond this, sums of odds lose their smaller terms
_MAX_STRANGER_SHARE = 0.9  # of a perfect match; only keeps a division finite


@dataclass(frozen=True)
class Matches:
    """Odds that an actor's photos show this face, against its being nobody in the cast, given everyone else."""

    of_clusters: np.ndarray  # (clusters, actors), if the cluster is a person of its own
    of_tracks: np.ndarray  # (tracks, actors), if the track is not its cluster's person but someone new


@dataclass(frozen=True)
class _Photos:
    """The photos' evidence, under what is believed of this cast so far. Only actors with a photo have a column."""

    portraits: Portraits
    weight: float
    stranger_levels: np.ndarray  # (clusters, actors)
    log_likeness_prior: np.ndarray  # (likenesses, 1, actors)

    def by_likeness(self, faces: Galleries, clusters: np.ndarray | slice) -> np.ndarray:
        """(likenesses, n, actors) log ratios, with their prior, for faces from the given clusters."""
        each = self.portraits.by_likeness(faces.signatures, self.stranger_levels[clusters])
        return np.asarray(self.weight * faces.strengths[:, None] * each + self.log_likeness_prior)

    def ratios(self, faces: Galleries, clusters: np.ndarray | slice) -> np.ndarray:
        return _bounded_exp(logsumexp(self.by_likeness(faces, clusters), axis=0))


def match_cast(
    portraits: Portraits,
    tracks: Galleries,
    cluster_of: np.ndarray,
    people: csr_array,
    may_match: np.ndarray,
    parameters: Parameters,
) -> Matches:
    """`people` is (clusters, people) by the film alone. `may_match` is (clusters, actors): the pairs that may match."""
    p, clusters, listed = parameters, tracks.summed(cluster_of), portraits.has_photo
    matches = Matches(np.zeros(may_match.shape), np.zeros((len(cluster_of), len(listed))))
    if not listed.any():
        return matches
    is_person = np.maximum(people.diagonal(), np.finfo(np.float32).tiny)
    parts, qualities = people - diags_array(people.diagonal()), lengths(clusters.signatures)
    # A clear face is likelier than a smudge to be an actor's. The one more is for someone whose face is never found.
    prior = (1 - p.stranger_prior) / p.stranger_prior / (1 + is_person @ qualities)
    cosines = portraits.cosines(clusters.signatures)

    matched, found_elsewhere = np.zeros(cosines.shape), np.full(cosines.shape, 0.5)
    likenesses = np.zeros((len(p.photo_likenesses), 1, listed.sum()))
    for _ in range(_ROUNDS):
        levels = _stranger_levels(cosines, is_person * qualities**2, 1 - matched, p)
        usual = _others_mean(likenesses, likenesses.sum(axis=0), 2, 1 / len(likenesses), p.likeness_prior_actors)
        presence = _others_mean(found_elsewhere, np.ones(cosines.shape), 1, 0.5, p.presence_prior_actors)
        photos, presence_odds = _Photos(portraits, p.photo_weight, levels, np.log(usual)), presence / (1 - presence)

        each = photos.by_likeness(clusters, slice(None))
        log_ratios = logsumexp(each, axis=0)
        odds = prior * qualities[:, None] * _bounded_exp(log_ratios) * may_match[:, listed]
        # A part's match is its person's too, unless the person's own face speaks against it.
        offers, claims = _propagate(presence_odds * (is_person[:, None] * odds + parts.T @ odds * expit(log_ratios)))
        matched = offers / (1 + offers.sum(axis=1, keepdims=True))
        likenesses = (softmax(each, axis=0) * matched).sum(axis=1, keepdims=True)
        found_elsewhere = 1 - 1 / (1 + _others_sum(claims, 0))  # each actor, if this cluster is not them
    as_other_look = p.other_look_odds * np.maximum(0, matched.sum(axis=0).clip(max=1) - matched) * odds
    matches.of_clusters[:, listed] = offers / is_person[:, None] + as_other_look

    # A track that leaves its cluster takes its share of the cluster's match along.
    ratios, claims_elsewhere = _bounded_exp(log_ratios), _others_sum(claims, 0)
    for first in range(0, len(cluster_of), _BLOCK):
        rows = slice(first, first + _BLOCK)
        own, seen = cluster_of[rows], Galleries(tracks.sums[rows])
        rest_claims = claims[own] * photos.ratios(Galleries(clusters.sums[own] - seen.sums), own) / ratios[own]
        odds = presence_odds[own] * prior * lengths(seen.signatures)[:, None] * photos.ratios(seen, own)
        matches.of_tracks[rows, listed] = odds / (1 + (claims_elsewhere[own] + rest_claims))
    return matches


def _bounded_exp(log_ratios: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(log_ratios.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)))


def _propagate(odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(people, actors) twice: each pair's odds given the other people, and given the other actors."""
    claims = odds
    for _ in range(_MESSAGE_ROUNDS):
        offers = odds / (1 + _others_sum(claims, 0))
        claims = odds / (1 + _others_sum(offers, 1))
    return offers, claims


def _stranger_levels(cosines: np.ndarray, clarity: np.ndarray, is_stranger: np.ndarray, p: Parameters) -> np.ndarray:
    """(clusters, actors): the cosine to expect of two different people, as the photo's level plus the face's."""
    weights = clarity[:, None] * is_stranger
    overall = _others_mean(weights * cosines, weights, None, 0, p.calibration_prior_pairs)
    of_photo = _others_mean(weights * cosines, weights, 0, overall, p.cohort_prior_pairs)
    # A face is one actor at most, so it is a stranger to every other photo whichever way this pair goes. Leaving out
    # its best match would raise its second best, and the two would take the face in turns.
    of_face = _others_mean(cosines, np.ones(cosines.shape), 1, overall, p.cohort_prior_pairs)
    return np.asarray((of_photo + of_face - overall).clip(0, _MAX_STRANGER_SHARE))


def _others_mean(
    totals: np.ndarray, weights: np.ndarray, axis: int | None, prior: np.ndarray | float, prior_weight: float
) -> np.ndarray:
    """For each cell, the weighted mean of the others along an axis, shrunk towards a prior."""

    def others(values: np.ndarray) -> np.ndarray:
        return np.asarray(values.sum(axis=axis, keepdims=True) - values)

    return np.asarray(
        (others(totals) + prior_weight * prior) / (others(np.broadcast_to(weights, totals.shape)) + prior_weight)
    )


def _others_sum(values: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(np.maximum(values.sum(axis=axis, keepdims=True) - values, 0))
