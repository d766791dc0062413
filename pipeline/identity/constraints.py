"""Turn the user's corrections into constraints on the clusters.

An answer is a column of the model's probabilities: an actor's index, or the cast's length for nobody in it.

The clusters stay as they were with no corrections, because clustering is greedy, and starting it elsewhere would
move people whom the user never touched. An answer goes to the track's whole cluster, with three exceptions:

- A track leaves its cluster unless most of the cluster was shown as the same person.
- So do a few tracks taken from a named person. The user left the rest alone, so the rest keep what they had.
- A cluster that is given two answers is clustered again, by itself, around them.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Shown:
    """What a track had with no corrections."""

    cluster: int
    person: Hashable
    answer: int


@dataclass(frozen=True)
class Constraints:
    seeds: np.ndarray  # (tracks,): the cluster that each starts in
    regions: np.ndarray  # (tracks,): clusters merge only within one, and not at all for NaN
    answers: Mapping[int, int]  # the user's, by track
    kept: Mapping[int, int]  # for the rest of a person who lost a few tracks: the actor that they were

    @staticmethod
    def none(track_count: int) -> "Constraints":
        return Constraints(np.arange(track_count), np.zeros(track_count), {}, {})

    @staticmethod
    def from_answers(
        answers: Mapping[int, int], shown: Sequence[Shown], nobody: int, said_of: Mapping[int, int]
    ) -> "Constraints":
        """`said_of` has, for each track that was answered with a whole person, a number for that person."""
        sizes = Counter(was.person for was in shown)
        changed = {track for track, answer in answers.items() if answer != shown[track].answer}
        losses = Counter(shown[track].person for track in changed if shown[track].answer != nobody)
        lost_a_few = {person for person, count in losses.items() if 2 * count <= sizes[person]}
        kept = {t: was.answer for t, was in enumerate(shown) if t not in answers and was.person in lost_a_few}
        leaving = _strays(answers, shown, nobody) | {track for track in changed if shown[track].person in lost_a_few}

        given: dict[int, set[int]] = defaultdict(set)
        for track in answers.keys() - leaving:
            given[shown[track].cluster].add(answers[track])
        keys: list[Hashable] = []
        regions = np.full(len(shown), np.nan)
        for track, was in enumerate(shown):
            if track in leaving:
                keys.append(("track", track) if answers[track] == nobody else ("actor", answers[track]))
            elif len(given[was.cluster]) > 1:
                keys.append(("part", was.cluster, answers[track]) if track in answers else ("track", track))
                regions[track] = was.cluster
            else:
                keys.append(("cluster", was.cluster))

        # "Nobody in the cast" is no identity, so a person who was given it as a whole needs holding together.
        dismissed = [(track, shown[track].person) for track, answer in answers.items() if answer == nobody]
        counts = Counter(person for _, person in dismissed)
        joined = {keys[track]: ("person", person) for track, person in dismissed if 2 * counts[person] > sizes[person]}
        joined |= {keys[track]: ("said of", said_of[track]) for track, _ in dismissed if track in said_of}
        numbers: dict[Hashable, int] = {}
        seeds = [numbers.setdefault(joined.get(key, key), len(numbers)) for key in keys]
        return Constraints(np.array(seeds), regions, answers, kept)

    def seed_regions(self) -> np.ndarray:
        return np.asarray(self.regions[np.unique(self.seeds, return_index=True)[1]])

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
        for actor in set(self.kept.values()) & set(range(actor_count)):
            allowed[[cluster for cluster, answer in answers.items() if answer != actor], actor] = False
        return allowed


def _strays(answers: Mapping[int, int], shown: Sequence[Shown], nobody: int) -> set[int]:
    """The corrected tracks that neither were, nor are now said to be, the person whom most of their cluster shows."""
    sizes = Counter(was.person for was in shown)
    # A person of one track is only a face that was placed with nobody, so all such count as the same.
    placed = [(was.person if sizes[was.person] > 1 else None, was.answer) for was in shown]
    votes: dict[int, Counter[tuple[Hashable, int]]] = defaultdict(Counter)
    for was, vote in zip(shown, placed, strict=True):
        votes[was.cluster][vote] += 1
    strays = set()
    for track, answer in answers.items():
        cluster = votes[shown[track].cluster]
        [((person, name), count)] = cluster.most_common(1)
        is_theirs = placed[track] == (person, name) or answer == name != nobody
        if not is_theirs or 2 * count <= cluster.total():
            strays.add(track)
    return strays


def conflicts(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether two sides are both bound, and differently."""
    return np.asarray(np.abs(a - b) > 0)
