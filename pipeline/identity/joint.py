"""Let the faces of one frame speak to each other: the `other_faces` term.

Two tracks that share a frame are seldom one person. The probabilities under that rule are exact marginals, from a
forward and a backward pass through time whose state is who is taken, and until when. Only people whom two tracks
in one frame both want enter the state, so it is usually tiny. Where it is not, in a crowd of poor faces, belief
propagation stands in.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from pipeline.identity.faces import sharing_a_frame

Taken = frozenset[tuple[int, int]]  # (person, the last track to be kept from them)
_MAX_STATES, _MESSAGE_ROUNDS = 200, 50
_NEGLIGIBLE = 1e-6  # the probability of a clash that is not worth following


@dataclass(frozen=True)
class _Choice:
    cell: int  # of the sparse odds
    person: int
    odds: float
    held_until: int  # the last track in its frame that wants this person too


def alone(odds: csr_array) -> csr_array:
    """(tracks, people) odds against being none of them to probabilities, whoever else is in the frame."""
    return csr_array(odds / (1 + odds.sum(axis=1))[:, None])


def jointly(odds: csr_array, spans_s: np.ndarray, shared_frame_log_ratio: float = -np.inf) -> csr_array:
    """The same, with that log ratio against two tracks in one frame being one person. Tracks are in order of starting.

    A track is a person either as the one who takes them or as a duplicate, which keeps nobody from them.
    """
    duplicate_share = 1 - math.sqrt(1 - math.exp(shared_frame_log_ratio))  # a pair then has just that ratio
    meets, rows = sharing_a_frame(spans_s), np.repeat(np.arange(len(spans_s)), np.diff(odds.indptr))
    contested = _contested_cells(odds, meets, duplicate_share)
    taking = np.zeros(odds.nnz)
    taking[list(contested)] = (1 - duplicate_share) * odds.data[list(contested)]
    free_total = 1 + np.bincount(rows, odds.data - taking, len(spans_s))
    choices: list[list[_Choice]] = [[] for _ in spans_s]
    for cell, last in contested.items():
        choices[rows[cell]].append(_Choice(cell, int(odds.indices[cell]), taking[cell] / free_total[rows[cell]], last))

    # Odds of each choice against making none, given the other tracks.
    given_others = np.zeros(odds.nnz)
    for first, past in pairwise([0, *_breaks(spans_s), len(spans_s)]):
        if any(run := choices[first:past]):
            solved = _exactly(run, first) or _by_propagation(run, meets[first:past, first:past])
            given_others[list(solved)] = list(solved.values())
    shares = (odds.data - taking) / free_total[rows] + given_others
    totals = 1 + np.bincount(rows, given_others, len(spans_s))
    return csr_array((shares / totals[rows], odds.indices, odds.indptr), shape=odds.shape)


def separate_stretches(spans_s: np.ndarray, least_tracks: int) -> list[slice]:
    """Runs of tracks that share no frame with any other run, and so can each be solved alone."""
    edges = [0]
    for first in _breaks(spans_s):
        if first - edges[-1] >= least_tracks:
            edges.append(first)
    return [slice(*ends) for ends in pairwise([*edges, len(spans_s)])]


def _breaks(spans_s: np.ndarray) -> list[int]:
    """The tracks that start after every earlier one has ended."""
    return list((1 + np.flatnonzero(spans_s[1:, 0] > np.maximum.accumulate(spans_s[:-1, 1]))).tolist())


def _contested_cells(odds: csr_array, meets: csr_array, duplicate_share: float) -> dict[int, int]:
    """For each cell whose person another track in the frame may take, the last such track."""
    wanted = []
    for (first, past), link_count in zip(pairwise(odds.indptr.tolist()), np.diff(meets.indptr), strict=True):
        own = odds.data[first:past] if link_count else odds.data[:0]
        # Its cannot-linked tracks can take only so many people, which bounds how likely each choice can become.
        assured = 1 + max(duplicate_share * own.sum(), np.sort(own)[::-1][link_count:].sum())
        most = np.minimum(own / assured, 1)
        cells = np.flatnonzero(most > _NEGLIGIBLE)
        chances = zip((first + cells).tolist(), most[cells].tolist(), strict=True)
        wanted.append(dict(zip(odds.indices[first + cells].tolist(), chances, strict=True)))
    contested = {}
    for track, other in sorted(zip(*(side.tolist() for side in meets.nonzero()), strict=True)):
        for person in wanted[track].keys() & wanted[other].keys():
            (cell, chance), (_, others_chance) = wanted[track][person], wanted[other][person]
            if chance * others_chance > _NEGLIGIBLE:
                contested[cell] = other
    return contested


def _exactly(choices: Sequence[Sequence[_Choice]], first_track: int) -> dict[int, float] | None:
    """Each cell's odds given the other tracks, or None if that takes too many states."""
    forward: list[dict[Taken, float]] = [{frozenset(): 1.0}]
    steps: list[list[tuple[Taken, _Choice | None, Taken]]] = []
    for track, own in enumerate(choices, first_track):
        reached: dict[Taken, float] = defaultdict(float)
        steps.append([])
        for before, weight in forward[-1].items():
            barred, still = {person for person, _ in before}, frozenset(each for each in before if each[1] > track)
            for choice in (None, *(each for each in own if each.person not in barred)):
                after = still | {(choice.person, choice.held_until)} if choice and choice.held_until > track else still
                steps[-1].append((before, choice, after))
                reached[after] += weight * (choice.odds if choice else 1)
            if len(reached) > _MAX_STATES:
                return None
        total = sum(reached.values())
        forward.append({state: weight / total for state, weight in reached.items()})

    solved: dict[int, float] = {}
    backward = dict.fromkeys(forward.pop(), 1.0)
    for own_steps, weights in zip(reversed(steps), reversed(forward), strict=True):
        onward = dict.fromkeys(weights, 0.0)
        shares: dict[int | None, float] = defaultdict(float)
        for before, choice, after in own_steps:
            ahead = backward[after] * (choice.odds if choice else 1)
            onward[before] += ahead
            shares[choice.cell if choice else None] += weights[before] * ahead
        solved |= {cell: share / shares[None] for cell, share in shares.items() if cell is not None}
        total = sum(shares.values())
        backward = {state: weight / total for state, weight in onward.items()}
    return solved


def _by_propagation(choices: Sequence[Sequence[_Choice]], meets: csr_array) -> dict[int, float]:
    """The same, as if each track's cannot-linked tracks were all in one frame (Williams and Lau, 2014)."""
    tracks = np.repeat(np.arange(len(choices)), [len(own) for own in choices])
    flat = [choice for own in choices for choice in own]
    people = np.unique([choice.person for choice in flat], return_inverse=True)[1]
    odds = given_others = np.array([choice.odds for choice in flat])
    for _ in range(_MESSAGE_ROUNDS):
        claims = odds / (1 + np.maximum(0, np.bincount(tracks, given_others)[tracks] - given_others))
        others_claims = meets @ csr_array((claims, (tracks, people)), shape=(len(choices), people.max() + 1))
        given_others = odds / (1 + others_claims[tracks, people])
    return {choice.cell: each for choice, each in zip(flat, given_others.tolist(), strict=True)}
