"""The faces of a whole library, and the cluster that each person of a new film joins. Nobody else is moved."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calibration.curves import Curve
from calibration.signatures import lengths
from pipeline.identity.faces import Galleries
from pipeline.people.across import LibraryParameters, same_person

# Only the films with the nearest faces are compared in full, which bounds the work.
_NEAREST_FACES, _NEAREST_FILMS, _MAX_FILMS = 10, 6, 30
_PEOPLE_AT_ONCE = 32  # each needs a number for every face in the library
_MAX_RELATED_PROBABILITY, _MAX_PROBABILITY = 0.5, 1 - 1e-9


@dataclass(frozen=True)
class Match:
    cluster: str
    probability: float
    joins: bool  # otherwise it is only worth a suggestion


class LibraryGallery:
    def __init__(self, parameters: LibraryParameters | None = None) -> None:
        self._parameters = parameters or LibraryParameters()
        self._films: list[tuple[Sequence[str], range]] = []  # the clusters, and their faces
        self._film_of: list[int] = []  # by face
        self._sums = np.zeros((0, 0), np.float32)  # by face, with room to grow
        self._members: dict[str, list[int]] = defaultdict(list)

    def add(self, clusters: Sequence[str], people: Galleries) -> None:
        """One film's people, and the cluster of each."""
        if not clusters:
            return
        faces = range(len(self._film_of), len(self._film_of) + len(clusters))
        if faces.stop > len(self._sums):
            self._sums.resize((faces.stop * 5 // 4, people.sums.shape[1]), refcheck=False)  # no view is kept
        self._sums[faces.start : faces.stop] = people.sums
        self._film_of += [len(self._films)] * len(clusters)
        self._films.append((clusters, faces))
        for cluster, face in zip(clusters, faces, strict=True):
            self._members[cluster].append(face)

    def matches(
        self,
        people: Galleries,
        wanted: Mapping[int, str | None],
        taken: Collection[str],
        names: Mapping[str, str],
        curve: Curve,
        former_names: Collection[tuple[str, str]] = (),
    ) -> dict[int, Match]:
        """For the `wanted` rows of one film's people, each with the key of the name that it already has.

        The film's other people hold the `taken` clusters. `names` has the key of each named cluster, and
        `former_names` pairs clusters with the keys by which their films alone know them.
        """
        found = self._probabilities(people, curve)
        best = []
        for row, name in wanted.items():
            open_to = {
                cluster: min(probability, _MAX_PROBABILITY)
                for cluster, probability in found[row].items()
                if cluster not in taken
                and (name is None or names.get(cluster, name) == name or (cluster, name) in former_names)
            }
            if open_to:
                best.append((*self._against_rivals(open_to, names), row))
        matches, used = {}, set()
        for probability, cluster, row in sorted(best, reverse=True):
            if probability >= self._parameters.min_suggested_probability and cluster not in used:
                matches[row] = Match(cluster, probability, probability >= self._parameters.min_probability)
                used.add(cluster)
        return matches

    def _against_rivals(self, probabilities: Mapping[str, float], names: Mapping[str, str]) -> tuple[float, str]:
        """Two clusters that both match may be one person, unless their names differ or one was split off the other."""
        odds = {cluster: probability / (1 - probability) for cluster, probability in probabilities.items()}
        # Where several are all but certain, the best known is the one to grow.
        best = max(odds, key=lambda cluster: (round(probabilities[cluster], 2), len(self._members[cluster])))

        def is_rival(other: str) -> bool:
            if best in names and other in names:
                return names[best] != names[other]
            return other != best and other.partition("-")[0] == best.partition("-")[0]

        return odds[best] / (1 + odds[best] + sum(odds[other] for other in odds if is_rival(other))), best

    def _probabilities(self, people: Galleries, curve: Curve) -> list[dict[str, float]]:
        """For each person, by cluster: the highest that any one film gives."""
        found: list[dict[str, float]] = [{} for _ in people.sums]
        films = [self._films[film] for film in self._nearest_films(people, curve)]
        if not films:
            return found
        row_of = {c: row for row, c in enumerate(dict.fromkeys(c for clusters, _ in films for c in clusters))}
        pooled = Galleries(np.array([self._sums[self._members[cluster]].sum(axis=0) for cluster in row_of]))
        signatures = pooled.signatures
        related = min(_MAX_RELATED_PROBABILITY, self._parameters.related_films / len(self._films))
        for clusters, faces in films:
            rows, own = [row_of[cluster] for cluster in clusters], Galleries(self._sums[faces])
            others = np.delete(signatures, rows, axis=0)
            table = same_person(people, pooled[rows], own.mass, others, related, curve, self._parameters)
            for row, column in zip(*table.nonzero(), strict=True):
                found[row][clusters[column]] = max(float(table[row, column]), found[row].get(clusters[column], 0))
        return found

    def _nearest_films(self, people: Galleries, curve: Curve) -> list[int]:
        """Those that match most in all, and then those with anyone's best match."""
        if not self._films or not len(people.sums):
            return []
        totals: dict[int, float] = defaultdict(float)
        bests = []
        for signature, nearest in zip(people.signatures, self._nearest_faces(people), strict=True):
            ratios = curve.paired(signature, Galleries(self._sums[nearest]).signatures)
            hits = sorted((ratio, self._film_of[face]) for ratio, face in zip(ratios, nearest, strict=True))
            for film, ratio in {film: ratio for ratio, film in hits if ratio > 0}.items():
                totals[film] += ratio
            bests.append(hits[-1])
        by_total = sorted(totals, key=lambda film: -totals[film])[:_NEAREST_FILMS]
        by_best = [film for ratio, film in sorted(bests, reverse=True) if ratio > 0]
        return list(dict.fromkeys(by_total + by_best))[:_MAX_FILMS]

    def _nearest_faces(self, people: Galleries) -> Iterator[np.ndarray]:
        """For each person. Their own length scales all their cosines alike, so it is left in."""
        ours, theirs = people.directions.astype(np.float32), Galleries(self._sums[: len(self._film_of)]).directions
        their_lengths, kept = np.maximum(lengths(theirs), 1e-9), min(_NEAREST_FACES, len(theirs))
        for first in range(0, len(ours), _PEOPLE_AT_ONCE):
            for products in ours[first : first + _PEOPLE_AT_ONCE] @ theirs.T:
                yield np.argpartition(products / their_lengths, -kept)[-kept:]
