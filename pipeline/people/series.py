"""A series' regulars: the people who have a name in any of its episodes.

Between two films, a close match may be a look-alike, and every piece of a person is a rival of the others. In a series
the regulars are expected, so a new episode is also compared with them alone, each pooled from all that has been seen.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from calibration.curves import Curve
from pipeline.identity.faces import Galleries
from pipeline.people.across import LibraryParameters, same_person
from pipeline.people.database import EACH, Database
from pipeline.people.gallery import MAX_PEOPLE, stored_faces

# A look-alike among the regulars is a rival already, so only a guest's is left to allow for.
_PARAMETERS = replace(LibraryParameters(), look_alike_probabilities=(1e-4, 0.03))
_RELATED_PROBABILITY = 0.99


def regulars_among(
    database: Database, film: int, space: str, people: Galleries, curve: Curve
) -> dict[int, tuple[str, float]]:
    """By row of `people`, for those who are surely a regular: that one's main cluster, and the probability."""
    query = f"""SELECT film, face_row, person, coalesce(moved_to, face) FROM links WHERE film != ? AND face_row NOT NULL
        AND person IN (SELECT person FROM links WHERE key NOT NULL AND NOT is_hidden AND film {EACH})"""
    members, clusters = defaultdict(list), defaultdict[Hashable, Counter[str]](Counter)
    for row, face_row, person, face in database.rows(query, film, [*database.series().get(film, ())]):
        members[row].append((person, face_row))
        clusters[person][face] += 1
    sums = defaultdict[Hashable, np.ndarray](lambda: np.zeros(people.sums.shape[1]))
    for row, faces in stored_faces(database, f"space = ? AND film {EACH}", space, [*members]):
        for person, face_row in members[row]:
            sums[person] += faces.sums[face_row]
    if not sums:
        return {}
    ids = sorted(sums, key=lambda person: -Galleries(sums[person][None]).mass[0])[:MAX_PEOPLE]
    theirs = Galleries(np.array([sums[person] for person in ids]))
    table = same_person(people, theirs, theirs.mass, theirs.signatures[:0], _RELATED_PROBABILITY, curve, _PARAMETERS)
    sure = np.argwhere(table >= _PARAMETERS.min_probability).tolist()
    return {row: (clusters[ids[column]].most_common(1)[0][0], float(table[row, column])) for row, column in sure}
