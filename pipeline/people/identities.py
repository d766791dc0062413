"""Who everyone in a library is. Start from the faces and the photos, and play the changes that are in force, in order.

A person is a list of pieces, with a name. Each piece has an id, and the person has the id of the first:

    L5           the people of any film whose faces are in cluster 5
    L5-3fa2c1d0  one film's person, set apart from those
    A5           those in cluster 5 whom an actor's photo names

An actor's key, such as "actor:9c1e...", is a piece too. It has no faces, and stays with the actor's own name, so that a
photo names its owner even after one mistaken face has been renamed.

Nothing here is stored, so to undo a change is only to leave it out.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from pipeline.records.library import NameChange, Naming
from pipeline.text.names import is_generic, name_key

_LIBRARY = ""  # among the films that gave a name


class Photo(NamedTuple):
    """An actor's photo, matched in one cluster."""

    piece: str
    face: str
    actor: str
    since: int  # on the clock of `NameChange.tick`
    probability: float


class Member(NamedTuple):
    """One person of one film, as that film knows them."""

    film: str
    face: str
    probability: float  # of being in that cluster
    name: str | None
    photo: str | None  # the piece, if the name is from a photo
    photo_since: int


@dataclass(eq=False)
class Person:
    pieces: list[str]
    name: str | None = None
    is_hidden: bool = False
    is_typed: bool = False  # the user has had a say

    @property
    def id(self) -> str:
        return next(piece for piece in self.pieces if ":" not in piece)


@dataclass(frozen=True)
class Identity:
    """Who a member is."""

    person: Person
    place: str  # their face's piece, after every merge and split
    piece: str  # that, or the photo's, whichever makes them this person
    probability: float
    credit: str | None  # the name under which their film lists that person, if it found nobody for it
    is_said: bool  # some change bears on them


class _Move(NamedTuple):
    at: int
    film: str | None  # None for a merge, which holds in every film
    to: str


@dataclass
class _Piece:
    """What has been said of one piece."""

    named_at: int | None = None  # since when it has been named or hidden
    givers: set[str] = field(default_factory=set)  # the films that gave its name
    deniers: set[str] = field(default_factory=set)  # the films that call it nobody
    probability: float = 1.0  # that the person who was named is in it
    made_at: int = 0  # the move that set it apart
    refused: Collection[str] = ()  # the photos and the name key that it was split from
    has_lost_name: bool = False  # a photo's


class Identities:
    def __init__(
        self,
        changes: Iterable[NameChange],
        photos: Iterable[Photo] = (),
        spellings: Mapping[str, Sequence[str]] = {},
        unfound: Mapping[tuple[str, str], str] = {},
    ) -> None:
        """`spellings` are by actor, the usual one first. `unfound` has, by film and actor, each credit with no face."""
        self._photos, self._unfound = {photo.piece: photo for photo in sorted(photos, key=lambda p: p.since)}, unfound
        self._people: dict[str, Person] = {}  # by piece
        self._called: dict[str, list[Person]] = defaultdict(list)  # by name key
        self._said: dict[str, _Piece] = defaultdict(_Piece)
        self._moves: dict[str, list[_Move]] = defaultdict(list)
        self._clock, self._merged, self._spoken = count(1), set[str](), set[tuple[str, str]]()
        self._photos_on: dict[str, list[Photo]] = defaultdict(list)
        for actor, names in spellings.items():
            self._people[actor] = person = Person([actor], names[0])
            for key in {name_key(name) for name in names if not is_generic(name)}:
                self._called[key].append(person)
        for photo in self._photos.values():
            self._photos_on[photo.face].append(photo)
            self._people[photo.piece] = person = self.person(photo.actor)
            person.pieces.append(photo.piece)
        for change in changes:
            if not change.is_undone:
                self._play(change)

    def person(self, piece: str) -> Person:
        return self._people.get(piece) or self._people.setdefault(piece, Person([piece]))

    def place(self, piece: str, film: str | None = None) -> str:
        """Where the merges lead, and with a film its splits too."""
        done = self._said[piece].made_at
        while move := next((m for m in self._moves.get(piece, ()) if m.at > done and m.film in (None, film)), None):
            done, _, piece = move
        return piece

    def identify(self, members: Sequence[Member]) -> list[Identity]:
        """`members` holds whole clusters."""
        places = [self.place(member.face, member.film) for member in members]
        by_photo = [self._photo_that_holds(*each) for each in zip(members, places, strict=True)]
        matched: dict[str, set[Photo]] = defaultdict(set)
        for place, photo in zip(places, by_photo, strict=True):
            matched[place] |= {self._photos[photo]} if photo else set()
        return [self._identity(*each, matched[each[1]]) for each in zip(members, places, by_photo, strict=True)]

    def _identity(self, member: Member, place: str, photo: str | None, matched: Collection[Photo]) -> Identity:
        said, has_spoken = self._said[place], (member.face, member.film) in self._spoken
        piece, probability = photo or place, 1.0 if said.made_at else said.probability * member.probability
        if not photo and said.named_at is None and not has_spoken:
            # A name from a photo goes only to the films that list that actor.
            for each in sorted(each for each in matched if (member.film, each.actor) in self._unfound)[:1]:
                piece, probability = each.piece, each.probability * member.probability
        person = self.person(piece)
        actors = (self._photos[each].actor if each in self._photos else each for each in person.pieces)
        credits = (self._unfound.get((member.film, actor)) for actor in actors) if not photo else ()
        credit = next(filter(None, credits), None) if person.name else None
        is_said = person.is_typed or has_spoken or place != member.face or place in self._merged
        return Identity(person, place, piece, probability, credit, is_said)

    def _photo_that_holds(self, member: Member, place: str) -> str | None:
        """Not one that came after the user had named or hidden this face, nor one that they have rejected."""
        said = self._said[place]
        if member.photo is None or self._said[member.photo].has_lost_name:
            return None
        is_late = said.named_at is not None and said.named_at <= member.photo_since
        return None if is_late or {member.photo, name_key(member.name or "")} & {*said.refused} else member.photo

    def _play(self, change: NameChange) -> None:
        film, pieces = change.film or "", [self.place(piece) for piece in change.pieces]
        for naming in change.namings:
            self._play_naming(naming, film, change.tick)
        if change.action == "merge":
            for piece in self._whole_person(change, pieces):
                self._merge(piece, self.place(change.into or ""))
        elif change.action == "split":
            for piece in pieces:
                self._said[self._set_apart(piece, film)].refused = {*change.others, name_key(change.was or "")} - {""}
        elif change.action == "keep_id":
            self.person(pieces[0]).pieces.sort(key=lambda piece: piece != pieces[0])
        elif change.action in ("name", "hide", "unname"):
            self._play_name(change, self._whole_person(change, pieces))

    def _whole_person(self, change: NameChange, pieces: list[str]) -> list[str]:
        """With those of the other pieces that an undo has not parted from them, in the order that keeps the id."""
        first, was = self.person(pieces[0]) if pieces else None, name_key(change.was or "")
        for piece in map(self.place, change.others):
            if (person := self.person(piece)) is first or (was and name_key(person.name or "") == was):
                pieces.append(piece)
        return sorted(dict.fromkeys(pieces), key=lambda piece: self.person(piece).pieces.index(piece))

    def _play_name(self, change: NameChange, pieces: list[str]) -> None:
        if change.action == "unname":
            pieces = self._without_photos(pieces)
        for piece in pieces:
            said = self._said[piece]
            said.givers, said.deniers = (said.givers or {_LIBRARY}) if change.name else set(), set()
        # With no first piece and no name, nothing says that the others are one person.
        for group in [pieces] if change.pieces or change.name else [[piece] for piece in pieces]:
            self._call(group, change.name, change.action == "hide", change.into, change.tick)

    def _without_photos(self, pieces: Sequence[str]) -> list[str]:
        """Someone who loses a photo's name is known by their face again."""
        kept = []
        for piece in pieces:
            if photo := self._photos.get(piece):
                self._said[piece].has_lost_name = True
                self._people[piece].pieces.remove(piece)
                del self._people[piece]
            face = self.place(photo.face) if photo else piece
            kept += [face] if face in pieces or self._said[face].named_at is None else []
        return list(dict.fromkeys(kept))

    def _play_naming(self, naming: Naming, film: str, tick: int) -> None:
        """A film may name a face that has no name, or change the name that it alone gave. Otherwise it is set apart."""
        key, pieces = name_key(naming.name or ""), []
        for face in naming.pieces:
            piece = self.place(face, film)
            person, said = self.person(piece), self._said[piece]
            if person.is_hidden:  # the film still showed them, perhaps by a photo, or nobody could have named them
                differs = bool(key)
            elif person.name:
                differs = name_key(person.name) != key and said.givers != {film}
            else:
                differs = any(p.since < tick and (film, p.actor) in self._unfound for p in self._photos_on[piece])
            pieces.append(self._set_apart(piece, film) if differs else piece)
            self._spoken.add((face, film))
        for piece in pieces:
            said = self._said[piece]
            for denier in sorted(said.deniers - {film}) if key else ():
                self._set_apart(piece, denier)
            said.probability = said.probability if said.givers or said.made_at else naming.probability
            said.givers, said.deniers = (said.givers | {film}, set()) if key else (set(), said.deniers | {film})
        if key and (named := [piece for piece in pieces if name_key(self.person(piece).name or "") == key]):
            self._said[named[0]].named_at = self._said[named[0]].named_at or tick
            others = [piece for piece in pieces if self.person(piece) is not self.person(named[0])]
            self._call(others, naming.name, False, named[0], tick)
        elif key or pieces[1:] or self.person(pieces[0]).name:
            is_hidden = any(self.person(piece).is_hidden for piece in pieces)
            self._call(list(dict.fromkeys(pieces)), naming.name, is_hidden, naming.actor, tick)

    def _call(self, pieces: Sequence[str], name: str | None, is_hidden: bool, into: str | None, tick: int) -> None:
        """Take the pieces out of their people, and make them one person, or part of the one who has this name."""
        for piece in pieces:
            self.person(piece).pieces.remove(piece)
            said = self._said[piece]
            said.named_at = (said.named_at or tick) if name or is_hidden else None
        person = (name and not is_hidden and self._namesake(name, into)) or Person([], is_hidden=is_hidden)
        # Whoever was there first keeps their id.
        earlier = [each for each in person.pieces if each not in self._photos or self._photos[each].since < tick]
        person.pieces = list(dict.fromkeys([*earlier, *pieces, *person.pieces]))
        person.name, person.is_typed = name, True
        self._people |= dict.fromkeys(pieces, person)
        if name and not is_generic(name) and person not in self._called[name_key(name)]:
            self._called[name_key(name)].append(person)

    def _namesake(self, name: str, into: str | None) -> Person | None:
        """The person who was meant, if they still have this name, or else the only one who has it."""
        meant = self._people.get(self.place(into)) if into else None
        if (
            meant
            and meant.name
            and not meant.is_hidden
            and (":" in str(into) or name_key(meant.name) == name_key(name))
        ):
            return meant
        called = [person for person in self._called[name_key(name)] if person.pieces and not person.is_hidden]
        return called[0] if len(called) == 1 else None

    def _merge(self, piece: str, into: str) -> None:
        if piece != into:
            self._moves[piece].append(_Move(next(self._clock), None, into))
            self._merged.add(into)
            self._forget(piece)

    def _set_apart(self, piece: str, film: str) -> str:
        apart, now = f"{piece}-{film}", next(self._clock)
        self._moves[piece].append(_Move(now, film, apart))
        self._forget(apart)
        self._said[apart].made_at = now
        self._said[piece].deniers.discard(film)
        return apart

    def _forget(self, piece: str) -> None:
        self.person(piece).pieces.remove(piece)
        del self._people[piece]
        self._said[piece] = _Piece(made_at=self._said[piece].made_at)
