"""Turn the user's corrections into constraints on the clusters.

An answer is a column of the model's probabilities: an actor's index, or the cast's length for nobody in it.
Tracks given one name start as one cluster, and clusters with different answers never merge. A correction spreads
to the faces that cluster with it, with one exception: a few tracks taken from a person whom the photos named do
not take the rest of that person along.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Constraints:
    seeds: np.ndarray  # (tracks,): the cluster that each starts in
    answers: Mapping[int, int]  # the user's, by track
    kept: Mapping[int, int]  # for the rest of a person who lost a few tracks: the actor that they were

    @staticmethod
    def none(track_count: int) -> "Constraints":
        return Constraints(np.arange(track_count), {}, {})

    @staticmethod
    def from_answers(
        answers: Mapping[int, int], people: Sequence[Hashable], answers_before: Sequence[int], nobody: int
    ) -> "Constraints":
        """`people` and `answers_before` are what each track had with no corrections."""
        sizes = Counter(people)
        changed = Counter(people[track] for track, answer in answers.items() if answer != answers_before[track])
        lost_a_few = {person for person, count in changed.items() if 2 * count <= sizes[person]}
        kept = {
            track: before
            for track, before in enumerate(answers_before)
            if track not in answers and before != nobody and people[track] in lost_a_few
        }
        # "Nobody in the cast" is no identity: it holds together only a person who was given it as a whole.
        dismissed = Counter(people[track] for track, answer in answers.items() if answer == nobody)
        seeds = np.arange(len(people))
        founders: dict[Hashable, int] = {}
        for track, answer in answers.items():
            if answer != nobody:
                seeds[track] = founders.setdefault(("actor", answer), track)
            elif 2 * dismissed[people[track]] > sizes[people[track]]:
                seeds[track] = founders.setdefault(("person", people[track]), track)
        return Constraints(np.unique(seeds, return_inverse=True)[1], answers, kept)

    def sides(self, cluster_of: np.ndarray) -> np.ndarray:
        """(clusters,): the answer that each is bound to, or NaN."""
        sides = np.full(cluster_of.max() + 1, np.nan)
        for bound in (self.kept, self.answers):
            sides[cluster_of[list(bound)]] = list(bound.values())
        return sides

    def by_cluster(self, cluster_of: np.ndarray) -> dict[int, int]:
        """The answer of each cluster that holds a corrected track."""
        return {int(cluster_of[track]): answer for track, answer in self.answers.items()}

    def may_match(self, cluster_of: np.ndarray, actor_count: int) -> np.ndarray:
        """(clusters, actors): whether the actor's photos may show the cluster.

        A person who is renamed as a whole still uses up the photos, which would otherwise go to the next best
        face. A few tracks taken from an actor do not.
        """
        allowed, answers = np.ones((cluster_of.max() + 1, actor_count), bool), self.by_cluster(cluster_of)
        for actor in set(self.kept.values()):
            allowed[[cluster for cluster, answer in answers.items() if answer != actor], actor] = False
        return allowed


def conflicts(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether two sides are both bound, and differently."""
    return np.asarray(np.abs(a - b) > 0)
