"""A library as the manual describes it, with no files, faces or ids. `test_oracle.py` holds the product to it."""

from dataclasses import dataclass, field


@dataclass
class Change:
    action: str
    film: int | None = None  # where it was made, or which was split off
    groups: tuple = ()  # a face, or a group and a film that was set apart from it. The first is the one asked for.
    name: str | None = None
    was: str | None = None
    shot: int = 0
    is_listed: bool = True  # in the library's history
    undone: int = 0


@dataclass(eq=False)
class Person:
    groups: list
    name: str | None = None
    is_hidden: bool = False


@dataclass
class Model:
    films: dict = field(default_factory=dict)  # the faces of each, by its number
    changes: list = field(default_factory=list)

    def undo(self, changes, is_redo, place=None):
        """Among `changes`. Returns whether there was one."""
        fitting = [each for each in (changes if place is None else [changes[place]]) if bool(each.undone) == is_redo]
        if fitting and is_redo:
            max(fitting, key=lambda each: each.undone).undone = 0
        elif fitting:
            fitting[-1].undone = 1 + max(each.undone for each in self.changes)
        return bool(fitting)

    def listed(self):
        return [each for each in self.changes if each.is_listed]

    def made_in(self, film):
        return [each for each in self.changes if each.film == film and each.action in ("correct", "label")]

    def labels(self, film):
        return {each.shot: each.name for each in self.made_in(film) if each.action == "label" and not each.undone}


class State:
    """Who everyone is, after the changes that are in force."""

    def __init__(self, model):
        self.moves, self.people, self.givers = [], {}, {}
        for change in model.changes:
            if not change.undone and change.action != "label":
                getattr(self, f"_{change.action}")(change)

    def group(self, group, film=None):
        made = [place for place, (_, only_in, to) in enumerate(self.moves) if to == group and only_in is not None]
        for source, only_in, to in self.moves[max(made, default=0) :]:
            group = to if source == group and only_in in (None, film) else group
        return group

    def person(self, group):
        return self.people.setdefault(group, Person([group]))

    def _whole(self, change):
        first, *others = map(self.group, change.groups)
        together = [
            g for g in others if g in self.person(first).groups or (change.was and self.person(g).name == change.was)
        ]
        return list(dict.fromkeys([first, *together]))

    def _call(self, groups, name, is_hidden=False):
        for group in groups:
            self.person(group).groups.remove(group)
        namesakes = {p for p in self.people.values() if name and p.name == name and p.groups and not p.is_hidden}
        person = namesakes.pop() if namesakes and not is_hidden else Person([], name, is_hidden)
        person.groups += groups
        self.people |= dict.fromkeys(groups, person)

    def _name(self, change):
        groups = self._whole(change)
        self.givers |= {group: (self.givers.get(group) or {"library"}) if change.name else set() for group in groups}
        self._call(groups, change.name, change.action == "hide")

    _hide = _name

    def _merge(self, change):
        into = self.group(change.name)
        for group in set(self._whole(change)) - {into}:
            self.moves.append((group, None, into))
            self._reset(group)

    def _split(self, change):
        for group in map(self.group, change.groups):
            self._set_apart(group, change.film)

    def _correct(self, change):
        [face] = change.groups
        group = self.group(face, change.film)
        person = self.person(group)
        if person.is_hidden or (person.name not in (None, change.name) and self.givers[group] != {change.film}):
            group = self._set_apart(group, change.film)
        self.givers[group] = {*self.givers.get(group, ()), change.film}
        if self.person(group).name != change.name:
            self._call([group], change.name, False)

    def _set_apart(self, group, film):
        self.moves.append((group, film, apart := (group, film)))
        self._reset(apart)
        return apart

    def _reset(self, group):
        self.person(group).groups.remove(group)
        self.people[group], self.givers[group] = Person([group]), set()
