"""Gallery expansion: decide which groups are which actor, surest first.

A group is judged as a whole, on all its views pooled, so one lucky track cannot carry a stranger in.
Once an actor has a confident group its views become that actor's gallery for this film, and a second
group must then resemble the gallery too, or match the photos all the better.
"""

from dataclasses import dataclass

import numpy as np

from calibration.signatures import from_pool
from pipeline.identity.grouping import FilmFaces, summed

NEW_LOOK_SHARE = 0.05  # how often an actor also appears looking unlike their gallery
_CONFIDENT = 0.8
_ESTABLISHED_LOG_ODDS = -2.0  # the prior for an actor known to be in the film, however long the cast list
_DOUBT_SHARE = 0.5  # a profile or a hat is unlike the photos, so beside a gallery their doubt counts for less
_SHARED_FRAME_LOG_ODDS = -6.0  # for a group that always shares the frame with the actor


@dataclass(frozen=True)
class Galleries:
    identities: np.ndarray  # (groups,): groups of one actor share a number; the rest have their own
    actor_odds: np.ndarray  # (identities, actors + 1): probabilities, the last for nobody in the cast
    has_gallery: np.ndarray  # (actors,)

    @property
    def is_unnamed(self) -> np.ndarray:
        return np.asarray(self.actor_odds[:, :-1].max(axis=1, initial=0) < _CONFIDENT)


def shares(log_odds: np.ndarray) -> np.ndarray:
    """(n, m) log-odds against a last, implied alternative to (n, m + 1) probabilities."""
    full = np.hstack([log_odds, np.zeros((len(log_odds), 1), log_odds.dtype)])
    odds = np.exp(full - full.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def name_groups(
    faces: FilmFaces,
    groups: np.ndarray,
    photo_log_ratios: np.ndarray,
    prior: np.ndarray,
    film_weight: float,
    pinned: dict[int, int],
) -> Galleries:
    """`photo_log_ratios` is (groups, actors), `prior` each actor's log-odds; `pinned` maps groups to labels."""
    pools, sizes = summed(faces.pools, groups), np.bincount(groups)
    signatures = from_pool(pools)
    strengths = film_weight * summed(faces.strengths, groups) / sizes
    photo_log_odds = photo_log_ratios + prior
    log_odds = photo_log_odds.copy()
    odds = shares(log_odds)
    by_photos = np.where(odds[:, :-1].max(axis=1, initial=0) >= _CONFIDENT, odds.argmax(axis=1), -1)
    actor_of, is_pinned = np.full(len(pools), -1), np.isin(np.arange(len(pools)), list(pinned))
    rival_pairs = np.array([(a, b) for a, others in enumerate(faces.rivals) for b in others], int).reshape(-1, 2)

    def enlist(group: int, actor: int) -> None:
        actor_of[group] = actor
        gallery, free = actor_of == actor, (actor_of < 0) & ~is_pinned
        likeness = strengths * faces.likeness.between(signatures, from_pool(pools[gallery].sum(axis=0))[None])[:, 0]
        as_seen = (
            _ESTABLISHED_LOG_ODDS
            + likeness
            + np.maximum(photo_log_ratios[:, actor], _DOUBT_SHARE * photo_log_ratios[:, actor])
        )
        if actor in pinned.values():  # one corrected track must not rename everyone whom the photos have settled
            as_seen[(by_photos >= 0) & (by_photos != actor)] = -np.inf
        in_a_new_look = photo_log_odds[:, actor] + np.log(NEW_LOOK_SHARE)
        meetings = np.bincount(groups[rival_pairs[gallery[groups[rival_pairs[:, 1]]], 0]], minlength=len(pools))
        clash = _SHARED_FRAME_LOG_ODDS * np.minimum(1, 3 * meetings / sizes)
        log_odds[free, actor] = (np.logaddexp(as_seen, in_a_new_look) + clash)[free]
        odds[free] = shares(log_odds[free])

    for group, label in pinned.items():
        odds[group] = np.arange(odds.shape[1]) == (label if label >= 0 else len(prior))
        if label >= 0:
            enlist(group, label)
    while log_odds.size:
        ready = np.flatnonzero((actor_of < 0) & (odds[:, :-1].max(axis=1) >= _CONFIDENT))
        if not len(ready):
            break
        group = ready[log_odds[ready].max(axis=1).argmax()]
        enlist(group, int(log_odds[group].argmax()))
    labels = np.where(actor_of >= 0, -1 - actor_of, np.arange(len(pools)))
    identities = np.unique(labels, return_inverse=True)[1]
    actor_odds = summed(odds * sizes[:, None], identities) / summed(sizes, identities)[:, None]
    return Galleries(identities, actor_odds, np.isin(np.arange(log_odds.shape[1]), actor_of))
