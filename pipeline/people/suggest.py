"""For a listed actor with no photo, the unnamed person who is in the same films."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

import numpy as np
from scipy.sparse import csr_array

MAX_ALTERNATIVES = 3  # where more actors share the same films, the films say nothing of who is who
_MIN_OVERLAP = 0.5


def by_shared_films(
    actors: Mapping[str, Set[int]], people: Mapping[str, Set[int]], screen_times_s: Mapping[str, float]
) -> dict[str, list[str]]:
    """Actors by person. Each must be the other's best overlap: the share of their films that are common to both.

    Of people who overlap equally, the longest seen are offered, as a listed actor is seldom an extra.
    """
    if not actors or not people:
        return {}
    names, ids = list(actors), list(people)
    width = 1 + max(film for films in (*actors.values(), *people.values()) for film in films)
    listed, seen = _incidence(list(actors.values()), width), _incidence(list(people.values()), width)
    both = (listed @ seen.T).tocoo()
    overlaps = both.data / (listed.sum(axis=1)[both.row] + seen.sum(axis=1)[both.col] - both.data)
    actors_best, peoples_best = np.zeros(len(names)), np.zeros(len(ids))
    np.maximum.at(actors_best, both.row, overlaps)
    np.maximum.at(peoples_best, both.col, overlaps)
    is_best = (overlaps >= _MIN_OVERLAP) & (overlaps == actors_best[both.row]) & (overlaps == peoples_best[both.col])
    is_best &= np.bincount(both.col[is_best], minlength=len(ids))[both.col] <= MAX_ALTERNATIVES
    rivals = np.bincount(both.col[is_best], minlength=len(ids))

    candidates = defaultdict(list)
    for actor, person in zip(both.row[is_best].tolist(), both.col[is_best].tolist(), strict=True):
        candidates[actor].append(person)
    suggested = defaultdict(list)
    for actor, own in sorted(candidates.items()):
        own.sort(key=lambda person: -screen_times_s[ids[person]])
        for person in own[: rivals[own[0]]]:
            suggested[ids[person]].append(names[actor])
    return suggested


def _incidence(rows: Sequence[Set[int]], width: int) -> csr_array:
    films = [film for row in rows for film in row]
    return csr_array((np.ones(len(films)), films, np.cumsum([0, *map(len, rows)])), shape=(len(rows), width))
