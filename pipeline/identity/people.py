"""From probabilities to people: who gets a name, which unnamed tracks are one person, and who is worth listing."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calibration.signatures import lengths
from pipeline.identity.faces import Galleries
from pipeline.identity.model import Posterior
from pipeline.records.parameters import Parameters
from pipeline.text.names import placeholder_number
from pipeline.tracking.tracklets import FaceTrack


@dataclass(frozen=True)
class Numbered:
    """A track's person in an earlier answer."""

    person: int
    name: str | None


def answers_of(probabilities: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Each track's column: its likeliest answer if that is likely enough, else the last, for nobody in the cast."""
    is_sure = probabilities.max(axis=1) >= parameters.min_probability
    return np.where(is_sure, probabilities.argmax(axis=1), probabilities.shape[1] - 1)


def people_of(posterior: Posterior, answers: np.ndarray) -> list[Hashable]:
    """A key for each track, equal for tracks of one person."""
    is_named = answers < posterior.final.shape[1] - 1
    # A cluster that is torn between several people stays whole, as a person of its own.
    likeliest = np.where(posterior.p_likeliest > 0.5, posterior.likeliest, posterior.clusters)
    belongs = posterior.p_anyone > 0.5
    # An actor's doubtful tracks are not, together, somebody else.
    lead = np.bincount(likeliest[belongs], np.where(is_named, 1, -1)[belongs], posterior.clusters.max() + 1)
    belongs &= lead[likeliest] < 0
    return [
        ("actor", answer) if named else ("stranger", person) if joins else ("track", track)
        for track, (answer, named, person, joins) in enumerate(zip(answers, is_named, likeliest, belongs, strict=True))
    ]


def belonging(posterior: Posterior, answers: np.ndarray, people: Sequence[Hashable]) -> list[float]:
    """Each track's probability of being the person that `people_of` made it."""
    likeliest, total = posterior.p_likeliest, posterior.p_anyone
    as_stranger, as_actor = np.where(likeliest > 0.5, likeliest, total), posterior.final[range(len(answers)), answers]
    sizes, is_named = Counter(people), answers < posterior.final.shape[1] - 1
    is_alone = [sizes[person] == 1 for person in people]
    return list(np.where(is_named, as_actor, np.where(is_alone, 1, as_stranger)).clip(max=1).tolist())


def members(keys: Sequence[Hashable]) -> list[list[int]]:
    """The tracks of each person, in order of first appearance."""
    by_key = defaultdict(list)
    for track, key in enumerate(keys):
        by_key[key].append(track)
    return list(by_key.values())


def is_worth_listing(tracks: Sequence[FaceTrack], views: Galleries, parameters: Parameters) -> bool:
    """Whether unnamed tracks show a person. Hands and lamps recur too, but never this clearly."""
    surest = max(seen.confidence for track in tracks for seen in track.tracklet.observations)
    if surest < parameters.min_person_confidence:
        return False
    quality = float(lengths(Galleries(views.sums.sum(axis=0, keepdims=True)).signatures)[0])
    if len({track.shot for track in tracks}) > 1:
        return quality >= parameters.min_recurring_quality
    seen_s = sum(track.end_s - track.start_s for track in tracks)
    return quality >= parameters.min_one_off_quality and seen_s >= parameters.min_one_off_s


def numbered(
    people: Sequence[Mapping[int, bool]], names: Sequence[str | None], earlier: Sequence[Mapping[int, Numbered]]
) -> dict[int, Numbered]:
    """Person numbers by track id. Each of `people` says for its track ids whether they are corrected.

    A person keeps their number from the first of the `earlier` answers that can give one: the number that their
    name had, or else the one that most of their tracks had. The rest get new numbers, in the order given.
    """
    numbers, taken = _numbers_in_names(names, earlier[0] if earlier else {})
    for before in earlier:
        claims = []
        for index, (own, name) in enumerate(zip(people, names, strict=True)):
            shared = Counter(before[track] for track in own if track in before)
            untouched = Counter(before[track] for track in own if track in before and not own[track])
            claims += [
                (name is not None and was.name == name, count, untouched[was], index, was.person)
                for was, count in shared.items()
            ]
        for *_, index, number in sorted(claims, key=lambda claim: claim[:3], reverse=True):
            if index not in numbers and number not in taken:
                numbers[index] = number
                taken.add(number)
    highest = max([0, *taken, *(was.person for before in earlier for was in before.values())])
    fresh = [index for index in range(len(people)) if index not in numbers]
    numbers |= {index: number for number, index in enumerate(fresh, highest + 1)}
    return {track: Numbered(numbers[index], names[index]) for index, own in enumerate(people) for track in own}


def _numbers_in_names(names: Sequence[str | None], shown: Mapping[int, Numbered]) -> tuple[dict[int, int], set[int]]:
    """Whoever is called "Person 4" is number 4, so that nobody else has that label. One who had another keeps it."""
    holders: dict[int, int] = {}  # by number
    had = {was.name: was.person for was in shown.values()}
    names_of = defaultdict(set)
    for was in shown.values():
        names_of[was.person].add(was.name)
    for index, name in enumerate(names):
        number = placeholder_number(name) if name else None
        if number and had.get(name, number) == number and names_of[number] <= {None, name}:
            holders.setdefault(number, index)
    return {index: number for number, index in holders.items()}, set(holders)
