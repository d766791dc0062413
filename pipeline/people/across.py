"""Which of one film's people are the people of another film.

Two films are compared as wholes, because the other faces say how to read each pair. They show what a stranger scores
(cohort normalisation), how much of a cast the films share, and whether one person matches closely, as in one shoot,
or loosely, as years apart. With h for those last two unknowns:

    P(i is j) = sum over h of  P(h | every pair) * P(i is j | h)

So six loose matches vouch for each other, while one alone is more likely a look-alike. Look-alikes are rare between
unrelated films, and common where even strangers resemble each other or the faces are poor.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import softmax

from calibration.curves import Curve, compare_all
from calibration.signatures import lengths, unit
from pipeline.identity.faces import Galleries

_MAX_LOG_RATIO = 30.0  # beyond this, sums of odds lose their smaller terms
_MAX_STRANGER_SHARE = 0.9  # of a perfect match; only keeps a division finite


@dataclass(frozen=True)
class LibraryParameters:
    min_probability: float = 0.9
    """To join a person of the library. Lower leaves fewer people in pieces, and spreads names to look-alikes."""
    min_suggested_probability: float = 0.3
    """To be offered as perhaps the same. Lower offers more strangers."""
    related_films: float = 30.0
    """How many films share someone with a given one. Lower asks more of a match as the library grows."""
    shared_cast_shares: tuple[float, ...] = (0.1, 0.5, 0.9)
    """Of two related films: from one actor in common to two episodes. The first is never more than one lead."""
    likenesses: tuple[float, ...] = (0.7, 0.9, 1.1)
    """Of one person in two films: from years apart to one shoot."""
    likeness_priors: tuple[float, ...] = (0.05, 0.2, 0.75)
    """More on the first joins one actor across years with nobody to vouch for it, and more look-alikes."""
    max_likeness: float = 1.3
    """A closer match than this is a shared pose, and no more evidence."""
    look_alike_likeness: float = 0.7
    """Of two clear faces that look alike. It rises to 1 for poor ones. Higher asks for a closer match."""
    look_alike_probabilities: tuple[float, float] = (1e-4, 0.1)
    """Where strangers are unrelated, and where they are kindred. Higher splits people."""
    kindred_likeness: float = 0.4
    """Strangers this alike count as kindred. Lower expects look-alikes in more films."""
    poor_to_clear_quality: tuple[float, float] = (0.35, 0.55)
    """Over this range a person's views go from poor to clear. Lower joins everyone's profiles."""
    strengths: tuple[float, float] = (1.5, 4.5)
    """On the log ratios of one track, and of very many, whose poses average out. Higher is surer either way."""
    half_strength_tracks: float = 4.0
    """The tracks that reach about half way between those."""
    cohort_prior_faces: float = 0.4
    """The weight of "strangers are unrelated" against the strangers seen. Higher trusts the calibration."""
    neighbours: int = 5
    """Similar people of other films who count as strangers too. A clip of one person has no others."""
    neighbour_weight: float = 0.3
    """Each may be the same person, not yet joined. Higher keeps look-alikes apart, and pieces too."""


def same_person(
    ours: Galleries,
    theirs: Galleries,
    their_masses: np.ndarray,
    others: np.ndarray,
    related_probability: float,
    curve: Curve,
    p: LibraryParameters,
) -> np.ndarray:
    """(ours, theirs) probabilities, nonzero only for two people who are each other's best match.

    `theirs` may pool several films' views, so `their_masses` says how much the one film shows of each. `others` has
    the signatures of similar people elsewhere. `related_probability` is the prior that the films share anyone.
    """
    # Leads recur more than extras do, and no more people can be shared than the smaller film has.
    our_parts, their_parts = (np.sqrt(masses / masses.max()) for masses in (ours.mass, their_masses))
    pairing = np.outer(our_parts, their_parts) / max(our_parts.sum(), their_parts.sum())
    # Features with hundreds of people may still share just one.
    fewest, *more = p.shared_cast_shares
    shares = min(fewest, 1 / min(our_parts.sum(), their_parts.sum())), *more
    by_likeness = zip(np.exp(_log_ratios(ours, theirs, others, curve, p)), p.likeness_priors, strict=True)
    evidence, marginals = [], []
    for (ratios, likeness_prior), share in product(by_likeness, shares):
        prior = share * pairing
        ours_alone, theirs_alone = 1 - prior.sum(axis=1), 1 - prior.sum(axis=0)
        odds = prior * ratios / np.sqrt(np.outer(ours_alone, theirs_alone))
        is_best = (odds == odds.max(axis=1, keepdims=True)) & (odds == odds.max(axis=0))
        marginals.append(is_best * odds / (1 + odds.sum(axis=1, keepdims=True) + odds.sum(axis=0) - odds))
        nobody_shared = (np.log(ours_alone).sum() + np.log(theirs_alone).sum()) / 2
        hypothesis_prior = related_probability * likeness_prior / len(shares)
        evidence.append(np.log(hypothesis_prior) + nobody_shared + np.log1p(odds[is_best]).sum())
    return np.asarray(np.tensordot(softmax([*evidence, np.log1p(-related_probability)])[:-1], marginals, 1))


def _log_ratios(
    ours: Galleries, theirs: Galleries, others: np.ndarray, curve: Curve, p: LibraryParameters
) -> np.ndarray:
    """(likenesses, ours, theirs), against a stranger who may be a look-alike."""
    cosine, quality = compare_all(ours.signatures, theirs.signatures)
    total, weight = _with_strangers(ours.signatures, theirs.signatures, others, p)
    level = (total / (weight + p.cohort_prior_faces)).clip(0, _MAX_STRANGER_SHARE)
    poorness = np.interp(
        np.minimum(ours.view_qualities[:, None], theirs.view_qualities), p.poor_to_clear_quality, (1, 0)
    )
    # Until strangers show otherwise, a pair is taken to come from one production.
    kinship = ((total / (p.kindred_likeness * quality) + 1) / (weight + 1)).clip(poorness, 1)
    rare, common = p.look_alike_probabilities
    p_alike = rare * (common / rare) ** kinship
    alike = p.look_alike_likeness + (1 - p.look_alike_likeness) * poorness

    # Pooled faces pass the range that the curve was fitted on. Every hypothesis must be scaled back by one factor.
    scale = np.minimum(1, curve.quality_range[1] / (quality * max(p.likenesses)))
    cosine = np.minimum((cosine - level) / (1 - level), p.max_likeness * quality)
    tracks = np.minimum(ours.sizes[:, None], theirs.sizes)
    strength = np.interp((tracks - 1) / (tracks + p.half_strength_tracks), (0, 1), p.strengths)

    def at(likeness: np.ndarray | float) -> np.ndarray:
        return np.asarray(strength * curve.log_ratio_at(scale * cosine, scale * likeness * quality))

    different = np.logaddexp(np.log1p(-p_alike), np.log(p_alike) + at(alike))
    return np.array([at(likeness) - different for likeness in p.likenesses]).clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)


def _with_strangers(
    ours: np.ndarray, theirs: np.ndarray, others: np.ndarray, p: LibraryParameters
) -> tuple[np.ndarray, np.ndarray]:
    """(ours, theirs) twice: the weighted sum of both faces' cosines with everyone but each other, and its weight."""
    everyone, count = np.vstack([ours, theirs]), len(ours)
    cosines, weights = compare_all(everyone, everyone)[0], np.tile(lengths(everyone) ** 2, (len(everyone), 1))
    np.fill_diagonal(weights, 0)
    nearest, elsewhere = (each[:, 1:] for each in _nearest(everyone, others, 1 + p.neighbours))  # one may be themself
    nearest_weights = p.neighbour_weight * lengths(others)[nearest] ** 2

    def without_the_pair(among: np.ndarray, beyond: np.ndarray) -> np.ndarray:
        sums = among.sum(axis=1) + beyond.sum(axis=1)
        return np.asarray(sums[:count, None] + sums[count:] - among[:count, count:] - among[count:, :count].T)

    return (
        without_the_pair(weights * cosines, nearest_weights * elsewhere),
        without_the_pair(weights, nearest_weights),
    )


def _nearest(signatures: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(signatures, up to `count`) twice: rows of `others` and their cosines, nearest first."""
    cosines = unit(signatures).astype(np.float32) @ unit(others).astype(np.float32).T
    rows = np.argpartition(cosines, max(-count, -len(others)), axis=1)[:, -count:]
    rows = np.take_along_axis(rows, np.argsort(-np.take_along_axis(cosines, rows, 1), axis=1), 1)
    return rows, np.take_along_axis(cosines, rows, 1)
