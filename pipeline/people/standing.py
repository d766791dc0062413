"""Who each film's people are in the library, from their clusters and all that the user has said.

Nothing here is stored, so taking back a correction or a change takes back all that followed from it.

- A name that the user gave goes with the face to every film. One from a photo goes only to films that list it.
- A film's own name for someone stands. If the cluster has another, that person is set apart from it.
- A change is to the faces that it was made on. It holds over photos and earlier words, and yields to later ones.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pipeline.records.library import Member, NameChange, Standing
from pipeline.text.names import name_key

_MAX_MOVES = 3  # merges can lead someone who is set apart back to where they were
FromListing = Callable[[int], Iterable[str]]  # the names that a film lists and has found nobody for


@dataclass(frozen=True)
class _Said:
    name: str | None
    is_hidden: bool = False
    after_change: int = 0  # photos come before every change
    films: frozenset[str] = frozenset()  # those that showed the person when this was said of the whole library
    is_carried: bool = False
    probability: float = 1.0
    listed_as: str | None = None
    photo_name: str | None = None

    def agrees_with(self, other: "_Said") -> bool:
        return name_key(self.name or "") == name_key(other.name or "")


class Decisions:
    """The changes that are in force."""

    def __init__(self, changes: Sequence[NameChange]) -> None:
        self._moves: dict[str, list[NameChange]] = defaultdict(list)
        self._renames: dict[tuple[str, str], list[NameChange]] = defaultdict(list)
        self._latest: dict[str, _Said] = {}
        for change in changes:
            if change.is_undone:
                continue
            for root in change.roots:
                self._renames[root, name_key(change.old_name or "")].append(change)
            said = _Said(change.name, change.action == "hide", change.number, frozenset(change.films), True)
            for cluster in change.clusters:
                if change.action in ("merge", "split"):
                    self._moves[cluster].append(change)
                if change.action != "merge" and (change.action != "split" or change.name):
                    self._latest[cluster] = said
        targets = {change.target for own in self._moves.values() for change in own if change.action == "merge"}
        self.roots = {root_of(cluster) for cluster in (*self._moves, *self._latest, *targets) if cluster}

    def place(self, cluster: str, film_id: str) -> str:
        """After every merge and split."""
        done = 0
        while move := _next(self._moves.get(cluster, ()), done, film_id):
            cluster, done = (move.target or "") if move.action == "merge" else f"{cluster}-{film_id}", move.number
        return cluster

    def _renamed(self, said: _Said, cluster: str, film_id: str = "") -> _Said | None:
        """None once it neither names nor hides."""
        done, root = said.after_change, root_of(cluster)
        while said.name and (change := _next(self._renames.get((root, name_key(said.name)), ()), done, film_id)):
            name = None if change.action == "split" else change.name
            said, done = replace(said, name=name, is_hidden=change.action == "hide"), change.number
        return said if said.name or said.is_hidden else None

    def of_cluster(self, cluster: str) -> _Said | None:
        return self._renamed(self._latest[cluster], cluster) if cluster in self._latest else None

    def of_member(self, member: Member) -> _Said | None:
        if member.word:
            said = _Said(member.name, False, member.word.after_change, is_carried=True)
            return self._renamed(said, member.cluster, member.film_id)
        said = _Said(member.name, probability=member.confidence, photo_name=member.name)
        by_photo = self._renamed(said, member.cluster, member.film_id)
        held = self.of_cluster(self.place(member.cluster, member.film_id))
        if by_photo and held and member.film_id in held.films and (held.is_hidden or not held.agrees_with(by_photo)):
            return None  # the photo came after the user's word
        return by_photo

    def names(self) -> dict[str, str]:
        """Name keys by cluster."""
        return {c: name_key(said.name) for c in self._latest if (said := self.of_cluster(c)) and said.name}


def _next(changes: Iterable[NameChange], done: int, film_id: str) -> NameChange | None:
    return next((c for c in changes if c.number > done and (c.action != "split" or c.target == film_id)), None)


def root_of(cluster: str) -> str:
    return cluster.partition("-")[0]


def standings(members: Sequence[Member], decisions: Decisions, listing: FromListing) -> list[Standing]:
    """`members` holds whole clusters, and all that have a name."""
    own = [decisions.of_member(member) for member in members]
    found: dict[int, tuple[str, _Said | None]] = {}
    for cluster, rows, held in _clusters(members, own, decisions):
        for row in rows:
            found[row] = cluster, own[row] or _passed_on(held, members[row], listing)

    # A named person has the id of the cluster that was first to have the name. "A" marks one known by a photo, since
    # that cluster's people in films that do not list the name are still an unnamed person.
    firsts: dict[str, tuple[bool, int, int, str]] = {}
    for cluster, said in found.values():
        if said and said.name:
            order = said.is_carried, said.after_change, int(root_of(cluster)), cluster
            firsts[name_key(said.name)] = min(order, firsts.get(name_key(said.name), order))

    def standing(cluster: str, said: _Said | None) -> Standing:
        if said is None:
            return Standing(cluster, f"L{cluster}")
        is_carried, *_, first = firsts[name_key(said.name)] if said.name else (True, 0, 0, cluster)
        person = f"{'L' if is_carried else 'A'}{first}"
        return Standing(cluster, person, said.name, said.is_hidden, said.probability, said.is_carried, said.listed_as)

    return [standing(*found[row]) for row in range(len(members))]


def _clusters(
    members: Sequence[Member], own: Sequence[_Said | None], decisions: Decisions
) -> Iterator[tuple[str, list[int], _Said | None]]:
    """Each cluster, its rows and its name, once those who disagree have been set apart."""
    rows_of, moves = defaultdict(list), Counter[int]()
    for row, member in enumerate(members):
        rows_of[decisions.place(member.cluster, member.film_id)].append(row)
    names: dict[str, _Said | None] = {}
    while waiting := sorted(rows_of.keys() - names.keys()):
        for cluster in waiting:
            rows = rows_of[cluster]
            held = names[cluster] = decisions.of_cluster(cluster) or _claimed(
                cluster, [(members[r], own[r]) for r in rows]
            )
            for row in [
                row for row in rows if moves[row] < _MAX_MOVES and _disagrees(members[row], own[row], held, cluster)
            ]:
                apart = decisions.place(f"{cluster}-{members[row].film_id}", "")
                rows.remove(row)
                rows_of[apart].append(row)
                names.pop(apart, None)
                moves[row] += 1
    return ((cluster, rows, names[cluster]) for cluster, rows in rows_of.items())


def _claimed(cluster: str, members: Sequence[tuple[Member, _Said | None]]) -> _Said | None:
    """The name that the user gave first, or else the photos' commonest."""
    named = [(member, said) for member, said in members if said and said.name]
    given = [
        (not _is_apart(member, cluster), member.word.made_ns, index)
        for index, (member, _) in enumerate(named)
        if member.word and (not member.word.disputes or _is_apart(member, cluster))
    ]
    by_photo = [(member, said) for member, said in named if not member.word]
    if given:
        member, said = named[min(given)[-1]]
    elif by_photo:
        counts = Counter(name_key(said.name or "") for _, said in by_photo)
        member, said = max(by_photo, key=lambda each: (counts[name_key(each[1].name or "")], each[1].probability))
    else:
        return None
    return replace(said, probability=said.probability * (1 if _is_apart(member, cluster) else member.probability))


def _is_apart(member: Member, cluster: str) -> bool:
    return cluster.endswith(f"-{member.film_id}")


def _disagrees(member: Member, own: _Said | None, held: _Said | None, cluster: str) -> bool:
    if own and held:
        return not own.agrees_with(held)
    if own:
        return bool(member.word and member.word.disputes and not _is_apart(member, cluster))
    return bool(held and held.is_carried and _is_denied(member, held))


def _is_denied(member: Member, held: _Said) -> bool:
    """Whether the user called this person nobody, and has not hidden them or since named them for the whole library."""
    if member.word is None or member.word.name:
        return False
    return not (member.film_id in held.films and (held.is_hidden or held.after_change > member.word.after_change))


def _passed_on(held: _Said | None, member: Member, listing: FromListing) -> _Said | None:
    if held is None or _is_denied(member, held):
        return None
    listed = {name_key(name): name for name in listing(member.film)}
    listed_as = listed.get(name_key(held.name or "")) or listed.get(name_key(held.photo_name or ""))
    if not held.is_carried and not listed_as:
        return None
    return replace(held, probability=held.probability * member.probability, listed_as=listed_as)
