"""Put the photos' votes and the film's own together, into each track's odds for every name.

A track is either one of the film's recurring identities, and then has that identity's name, or someone
seen only here, and then the photos alone decide. Summing over both keeps the doubt of each step.
"""

from dataclasses import dataclass

import numpy as np

from calibration.signatures import from_pool, to_pool
from pipeline.identity.gallery import NEW_LOOK_SHARE, name_groups
from pipeline.identity.grouping import FilmFaces, group_tracks, summed
from pipeline.identity.membership import membership_log_odds
from pipeline.identity.portraits import Portraits
from pipeline.identity.registry import TrackRegistry
from pipeline.settings import ResolveSettings

_MAX_LOG_ODDS = 40.0
_PINNED_LOG_ODDS = 1000.0
_BETWEEN_TRACKS_RHO = 0.75  # a group's tracks all meet the same photos, so more of them add little


@dataclass(frozen=True)
class Beliefs:
    scores: np.ndarray  # (tracks, actors): log-odds against nobody in the cast
    identity: np.ndarray  # (tracks,): the likeliest recurring identity outside the cast, or -1
    identity_odds: np.ndarray  # (tracks,): its probability


def weigh_names(
    registry: TrackRegistry, portraits: Portraits, faces: FilmFaces, pinned: dict[int, int], settings: ResolveSettings
) -> Beliefs:
    """`pinned` maps tracks to the actors that the user gave them; a negative label is a stranger's."""
    each_prior = np.log((1 - settings.stranger_prior) / settings.stranger_prior / max(1, portraits.has_photo.sum()))
    prior = np.where(portraits.has_photo, each_prior, -_MAX_LOG_ODDS)
    photo_scores = registry.log_odds() + prior
    groups = group_tracks(faces, pinned)
    film_weight = settings.film_weight or 1.0  # with expansion off, strangers are still grouped

    pooled = from_pool(summed(to_pool(registry.signatures()) * faces.strengths[:, None], groups))
    sizes = np.bincount(groups)
    strengths = summed(faces.strengths, groups) / (1 + (sizes - 1) * _BETWEEN_TRACKS_RHO)
    group_ratios = strengths[:, None] * portraits.log_ratios(pooled)
    labels = {int(groups[track]): label for track, label in pinned.items()}
    galleries = name_groups(faces, groups, group_ratios, prior, film_weight, labels)

    identities = galleries.identities[groups]
    recurring = np.flatnonzero((np.bincount(identities) > 1) | (galleries.actor_odds[:, -1] < 0.5))
    fits = membership_log_odds(faces, identities, recurring, film_weight, settings.clothes_weight)
    actor_odds = galleries.actor_odds[recurring]

    # An actor whose gallery holds other tracks is seldom "someone new" as well.
    is_alone = (np.bincount(identities)[identities] == 1)[:, None] & (galleries.actor_odds[identities, :-1] > 0.5)
    as_new = photo_scores + np.log(NEW_LOOK_SHARE) * (galleries.has_gallery & ~is_alone)
    as_new = np.hstack([as_new, np.zeros((len(as_new), 1))]) + np.log(settings.stranger_prior)
    top = np.maximum(as_new.max(axis=1), fits.max(axis=1, initial=-np.inf))[:, None]
    as_member = np.exp(fits - top)
    weights = np.maximum(as_member @ actor_odds + np.exp(as_new - top), 1e-300)
    scores = (np.log(weights[:, :-1]) - np.log(weights[:, -1:])).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)

    as_stranger = np.hstack([as_member * galleries.is_unnamed[recurring], np.zeros((len(scores), 1))])
    likeliest = as_stranger.argmax(axis=1)
    identity_odds = as_stranger.max(axis=1) / weights.sum(axis=1)
    identity = np.where(identity_odds > 0, np.append(recurring, -1)[likeliest], -1)
    scores = scores if settings.film_weight else photo_scores.astype(float)
    for track, label in pinned.items():
        scores[track] = np.where(np.arange(len(prior)) == label, _PINNED_LOG_ODDS, -_MAX_LOG_ODDS)
    return Beliefs(scores, identity, identity_odds)
