"""Match the cast's photos to the film's people: the `photos` term.

A photo shows one person, so actors and people are matched one to one, and either may go unmatched. The marginals come
from belief propagation (Williams and Lau, 2014). A second cluster gets an actor's name by being the same person as
the first or, at long odds, by a match to the photos that no look-alike would reach.

The calibration's photos cannot say two things about this cast and this film. Each is estimated from the other
pairs, never from the pair being judged, in turn with the matching:

- what a stranger scores against this photo, and with this face, and how widely that varies (cohort normalisation).
  A short clip and one photo give few pairs, so the estimate is loose and the match proves little;
- how many of the listed actors are in the film at all.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from calibration.signatures import lengths
from pipeline.identity.faces import Galleries
from pipeline.identity.portraits import Portraits, Strangers
from pipeline.records.parameters import Parameters

_ROUNDS, _MESSAGE_ROUNDS = 3, 30
_BLOCK = 1024  # tracks, each of which needs several numbers for every actor and likeness
_MAX_LOG_RATIO = 30.0  # beyond this, sums of odds lose their smaller terms


@dataclass(frozen=True)
class Matches:
    """Odds that an actor's photos show this face, against its being nobody in the cast, given everyone else."""

    of_clusters: np.ndarray  # (clusters, actors), if the cluster is a person of its own
    of_tracks: np.ndarray  # (tracks, actors), if the track is not its cluster's person but someone new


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
    scores = portraits.scores(clusters.signatures)

    def ratios_of(faces: Galleries, others: Strangers) -> np.ndarray:
        log_ratios = p.photo_weight * faces.strengths[:, None] * portraits.against(faces.signatures, others)
        return np.asarray(np.exp(log_ratios.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)))

    matched, found_elsewhere = np.zeros(scores.shape), np.full(scores.shape, 0.5)
    for _ in range(_ROUNDS):
        strangers = _strangers(scores, (is_person * qualities**2)[:, None] * (1 - matched), p)
        presence = _others_mean(found_elsewhere, np.ones(scores.shape), 1, 0.5, p.presence_prior_actors)
        ratios, presence_odds = ratios_of(clusters, strangers), presence / (1 - presence)
        odds = prior * qualities[:, None] * ratios * may_match[:, listed]
        # A part's match is its person's too, unless the person's own face speaks against it.
        with_parts = is_person[:, None] * odds + parts.T @ odds * ratios / (1 + ratios)
        offers, claims = _propagate(presence_odds * with_parts)
        matched = offers / (1 + offers.sum(axis=1, keepdims=True))
        found_elsewhere = 1 - 1 / (1 + _others_sum(claims, 0))  # each actor, if this cluster is not them
    as_other_look = p.other_look_odds * np.maximum(0, matched.sum(axis=0).clip(max=1) - matched) * odds
    matches.of_clusters[:, listed] = offers / is_person[:, None] + as_other_look

    # A track that leaves its cluster takes its share of the cluster's match along.
    claims_elsewhere = _others_sum(claims, 0)
    for first in range(0, len(cluster_of), _BLOCK):
        rows = slice(first, first + _BLOCK)
        own, seen = cluster_of[rows], Galleries(tracks.sums[rows])
        rest_claims = claims[own] * ratios_of(Galleries(clusters.sums[own] - seen.sums), strangers[own]) / ratios[own]
        odds = presence_odds[own] * prior * lengths(seen.signatures)[:, None] * ratios_of(seen, strangers[own])
        matches.of_tracks[rows, listed] = odds / (1 + (claims_elsewhere[own] + rest_claims))
    return matches


def _propagate(odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(people, actors) twice: each pair's odds given the other people, and given the other actors."""
    claims = odds
    for _ in range(_MESSAGE_ROUNDS):
        offers = odds / (1 + _others_sum(claims, 0))
        claims = odds / (1 + _others_sum(offers, 1))
    return offers, claims


def _strangers(scores: np.ndarray, weights: np.ndarray, p: Parameters) -> Strangers:
    """From (clusters, actors) scores, each weighted by how clear the face is and how surely somebody else's."""
    overall = _others_mean(weights * scores, weights, None, p.assumed_stranger_level, p.cohort_prior_pairs)
    of_photo = _others_mean(weights * scores, weights, 0, overall, p.cohort_prior_pairs)
    # A face is one actor at most, so it is a stranger to every other photo whichever way this pair goes. Leaving out
    # its best match would raise its second best, and the two would take the face in turns.
    of_face = _others_mean(scores, np.ones(scores.shape), 1, overall, p.cohort_prior_pairs)
    # Strangers who happen to score alike say nothing of the rare one, so the calibration's spread is the least.
    variance = _others_mean(weights * (scores - overall) ** 2, weights, None, 1, p.cohort_prior_pairs).clip(min=1)
    freedom = 2 * (p.cohort_prior_pairs + weights.sum() - weights)  # a clear face weighs about a half
    return Strangers((of_photo + of_face - overall).clip(min=0), np.sqrt(variance), freedom)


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
