"""The cluster that each person of a new film joins. Nobody else is moved.

The library's faces are read a film at a time, so memory does not grow with it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from calibration.curves import Curve
from calibration.signatures import lengths
from pipeline.identity.faces import Galleries
from pipeline.people.across import LibraryParameters, same_person
from pipeline.people.database import EACH, Database
from pipeline.text.names import is_placeholder, name_key

MAX_PEOPLE = 200  # of a film, the longest seen, whose faces are compared. A real feature has about that many in all.
# Only the films with the nearest faces are compared in full, which bounds the work.
_FILMS_FOR_A_PERSON, _NEAREST_FILMS, _MAX_FILMS = 10, 6, 30
_MAX_RELATED_PROBABILITY, _MAX_PROBABILITY = 0.5, 1 - 1e-9
_PARAMETERS = LibraryParameters()


@dataclass(frozen=True)
class Match:
    face: str
    probability: float
    joins: bool  # otherwise it is only worth a suggestion


def put_faces(database: Database, film: int, content: str | None, space: str, people: Galleries) -> None:
    """`links.face_row` says whose each is."""
    database.insert("faces", [(film, content, space, len(people.sums), people.sums.astype("<f4").tobytes())])


def stored_faces(database: Database, condition: str, *values: object) -> Iterable[tuple[int, Galleries]]:
    for film, count, sums in database.cursor(
        f"SELECT film, count, sums FROM faces WHERE count AND {condition}", *values
    ):
        yield film, Galleries(np.frombuffer(sums, "<f4").reshape(count, -1))


def matches(
    database: Database,
    space: str,
    people: Galleries,
    wanted: Mapping[int, set[str]],
    taken: Collection[str],
    curve: Curve,
    regulars: Mapping[int, tuple[str, float]] = {},
) -> dict[int, Match]:
    """For the `wanted` rows of one film's people, each with its name key and its actor's key, if it has them.

    The film's other people hold the `taken` clusters. Nobody joins a cluster that is known only by other names.
    `regulars` has, by row, the cluster of the series' regular that someone is, and its probability.
    """
    found, sizes = _probabilities(database, space, people, curve)
    for row, (face, probability) in regulars.items():
        found[row][face] = max(probability, found[row].get(face, 0))
    names, best = _names(database, {face for each in found for face in each}), []
    for row, own in wanted.items():
        open_to = {
            face: min(probability, _MAX_PROBABILITY)
            for face, probability in found[row].items()
            if face not in taken and not (own and names[face] and own.isdisjoint(names[face]))
        }
        if row in regulars and regulars[row][0] in open_to:  # an unnamed piece of a regular must not take their place
            for face in [face for face in open_to if not names[face]]:
                if not _are_two_people(database, face, regulars[row][0]):
                    del open_to[face]
        if open_to:
            best.append((*_against_rivals(open_to, names, sizes), row))
    chosen, used = {}, set()
    for probability, face, row in sorted(best, reverse=True):
        if probability >= _PARAMETERS.min_suggested_probability and face not in used:
            chosen[row] = Match(face, probability, probability >= _PARAMETERS.min_probability)
            used.add(face)
    return chosen


def _are_two_people(database: Database, one: str, other: str) -> bool:
    """They share a film, or the user set them apart. Otherwise an unnamed cluster may be a piece of a regular."""
    ours, theirs = ({film for _, film in database.rows(_in_places("film"), [face], [face])} for face in (one, other))
    return bool(ours & theirs) or one.partition("-")[0] == other.partition("-")[0]


def _in_places(columns: str) -> str:
    """A query for the links in some clusters, as the user's merges and splits have left those."""
    return f"""SELECT face, {columns} FROM links WHERE moved_to IS NULL AND face {EACH}
        UNION ALL SELECT moved_to, {columns} FROM links WHERE moved_to IS NOT NULL AND moved_to {EACH}"""


def _names(database: Database, faces: set[str]) -> dict[str, set[str]]:
    names: dict[str, set[str]] = defaultdict(set)
    query = _in_places("key, own_name, is_hidden, (SELECT actor FROM photos WHERE photos.piece = photo)")
    for face, key, own_name, is_hidden, actor in database.rows(query, faces, faces):
        own_key = name_key(own_name) if own_name and not is_placeholder(own_name) else None
        names[face] |= {each for each in (key, own_key, actor, ":hidden" * is_hidden) if each}
    return names


def _against_rivals(
    probabilities: Mapping[str, float], names: Mapping[str, set[str]], sizes: Mapping[str, int]
) -> tuple[float, str]:
    """Two clusters that both match may be one person, unless their names differ or one was split off the other."""
    odds = {face: probability / (1 - probability) for face, probability in probabilities.items()}
    # Where several are all but certain, the best known is the one to grow.
    best = max(odds, key=lambda face: (round(probabilities[face], 2), sizes[face]))

    def is_rival(other: str) -> bool:
        if names[best] and names[other]:
            return names[best].isdisjoint(names[other])
        return other != best and other.partition("-")[0] == best.partition("-")[0]

    return odds[best] / (1 + odds[best] + sum(odds[other] for other in odds if is_rival(other))), best


def _probabilities(
    database: Database, space: str, people: Galleries, curve: Curve
) -> tuple[list[dict[str, float]], Counter[str]]:
    """For each person, by cluster: the highest that any one film gives. Also how many faces each cluster has."""
    found: list[dict[str, float]] = [{} for _ in people.sums]
    nearest, film_count = _nearest_films(database, space, people, curve)
    query = "SELECT face_row, coalesce(moved_to, face) FROM links WHERE film = ? AND face_row < ? ORDER BY face_row"
    films = {film: dict(database.rows(query, film, MAX_PEOPLE)) for film in nearest}
    row_of = {face: row for row, face in enumerate(dict.fromkeys(f for own in films.values() for f in own.values()))}
    members, sizes = defaultdict[int, list[tuple[int, int]]](list), Counter[str]()
    for face, film, face_row in database.rows(_in_places("film, face_row"), [*row_of], [*row_of]):
        members[film] += [(row_of[face], face_row)] if face_row is not None else []
        sizes[face] += 1
    pooled = Galleries(np.zeros((len(row_of), people.sums.shape[1]), np.float32))
    for film, faces in stored_faces(database, f"space = ? AND film {EACH}", space, [*members]):
        for row, face_row in members[film]:
            pooled.sums[row] += faces.sums[face_row]
    signatures = pooled.signatures
    related = min(_MAX_RELATED_PROBABILITY, _PARAMETERS.related_films / max(1, film_count))
    for film, faces in stored_faces(database, f"film {EACH}", [film for film in films if films[film]]):
        clusters = list(films[film].values())
        rows, masses = [row_of[face] for face in clusters], faces[list(films[film])].mass
        table = same_person(people, pooled[rows], masses, np.delete(signatures, rows, 0), related, curve, _PARAMETERS)
        for row, column in zip(*table.nonzero(), strict=True):
            found[row][clusters[column]] = max(float(table[row, column]), found[row].get(clusters[column], 0))
    return found, sizes


def _nearest_films(database: Database, space: str, people: Galleries, curve: Curve) -> tuple[list[int], int]:
    """Those that match most in all, and then those with anyone's best match. Also how many films there are."""
    # A person's own length scales all their cosines alike, so it is left in.
    ours, signatures, films, by_film = people.directions.astype(np.float32), people.signatures, [], []
    for film, faces in stored_faces(database, "space = ?", space):
        theirs = faces.directions[:MAX_PEOPLE]
        closest = (ours @ (theirs / np.maximum(lengths(theirs), 1e-9)[:, None]).T).argmax(axis=1)
        films.append(film)
        by_film.append(curve.paired(signatures, faces[closest].signatures))
    if not films:
        return [], 0
    ratios = np.array(by_film).clip(min=0)  # (films, people)
    ratios[ratios < np.sort(ratios, axis=0)[-_FILMS_FOR_A_PERSON:][0]] = 0
    by_total = [row for row in np.argsort(-ratios.sum(axis=1), kind="stable")[:_NEAREST_FILMS] if ratios[row].any()]
    by_best = [ratios[:, each].argmax() for each in np.argsort(-ratios.max(axis=0)) if ratios[:, each].any()]
    return [films[row] for row in dict.fromkeys(by_total + by_best)][:_MAX_FILMS], len(films)
