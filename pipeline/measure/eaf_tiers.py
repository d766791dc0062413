"""What each tier of an ELAN file is: the shots, the reviewer's marks, a person, or the user's other work."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import suggestion
from pipeline.film.label_cells import Spellings, names_in
from pipeline.measure.eaf import Annotation, Tier
from pipeline.text.lists import some
from pipeline.text.names import is_placeholder, name_key

# An export's linguistic types, and the text of its people's annotations. They outlast the renaming of a tier.
SHOT_TYPE, REVIEW_TYPE, PERSON_TYPE = "scene-actors shot", "scene-actors review", "scene-actors person"
AUTOMATIC = "automatic"
_OPTIONAL = {"optional", "?"}
_PRESENT = {"", AUTOMATIC, "x", "1", "yes", "ok", "face", "visible", "present", "on screen", *_OPTIONAL}


@dataclass(frozen=True)
class Presence:
    name: str
    span: Annotation

    @property
    def is_optional(self) -> bool:
        return name_key(self.span.value) in _OPTIONAL


@dataclass(frozen=True)
class SortedTiers:
    shots: list[Annotation]
    marks: list[Annotation]
    people: list[Presence]
    edited: list[tuple[str, Annotation]]  # all that a reviewer could have changed, with its tier's name
    needs_marks: bool
    warnings: list[str]


def sort_tiers(path: Path, tiers: Sequence[Tier], spellings: Spellings, is_export: bool) -> SortedTiers:
    cast = frozenset(spellings)

    def serving_as(kind: str, names: Collection[str]) -> list[Tier]:
        by_name = [t for t in tiers if name_key(t.name) in set(names) - cast and t.kind != PERSON_TYPE]
        return [tier for tier in tiers if tier.kind == kind] or by_name

    shots, marks = serving_as(SHOT_TYPE, ("shots", "shot")), serving_as(REVIEW_TYPE, ("reviewed",))
    rest = [tier for tier in _without(tiers, [*shots, *marks]) if tier.annotations or tier.untimed]
    is_export |= any(t.kind == PERSON_TYPE or any(a.value == AUTOMATIC for a in t.annotations) for t in rest)
    people, used, warnings = list[Presence](), list[Tier](), list[str]()
    for tier, name in _owners(rest, cast):
        used.append(tier)
        where = f'{path}, tier "{tier.name}"'
        if name and tier.kind == PERSON_TYPE:
            warnings += _doubts(tier, name, cast, where)
        for span in tier.annotations:
            # In an export, a name typed over the annotation's text says whose face it really is.
            typed = _cast_in(span.value, cast) if not name or tier.kind == PERSON_TYPE else []
            names = typed or ([name] if name and (name_key(name) in cast or not is_placeholder(name)) else [])
            people += [Presence(each, span) for each in sorted(spellings.spelt(names, where))]
    if others := [tier.name for tier in _without(rest, used)]:
        hint = next(filter(None, (suggestion(name, spellings.cast) for name in others)), "")
        quoted = some([f'"{name}"' for name in others], 5)
        warnings.append(f"{path}: these tiers are not named for anyone in the cast, and are not read: {quoted}.{hint}")
    warnings += [
        f'{path}, tier "{tier.name}": annotations with no start and end of their own are not read: {tier.untimed}.'
        for tier in (*shots, *marks, *used)
        if tier.untimed
    ]
    return SortedTiers(
        sorted({Annotation(span.start_ms, span.end_ms) for tier in shots for span in tier.annotations}),
        sorted(span for tier in marks for span in tier.annotations),
        people,
        [(tier.name, span) for tier in (*marks, *used) for span in tier.annotations],
        is_export or bool(marks),
        warnings,
    )


def _without(tiers: Sequence[Tier], taken: Sequence[Tier]) -> list[Tier]:
    ids = set(map(id, taken))
    return [tier for tier in tiers if id(tier) not in ids]


def _owners(tiers: Sequence[Tier], cast: Collection[str]) -> Iterator[tuple[Tier, str | None]]:
    """The tiers that say who is on screen, and whose each is. None is for one whose annotations give the names."""
    named = [tier for tier in tiers if name_key(tier.name) in cast]
    usual = _PRESENT | {name_key(span.value) for tier in named for span in tier.annotations}
    # Someone with several tiers, as for speech and gaze, has none that is known to be their face.
    claims = Counter(
        name_key(t.name if name_key(t.name) in cast else t.participant) for t in tiers if not t.is_dependent
    )
    for tier in tiers:
        values, participant = {name_key(span.value) for span in tier.annotations}, name_key(tier.participant)
        if name_key(tier.name) in cast:
            yield tier, tier.name
        elif tier.kind == PERSON_TYPE:
            yield tier, tier.participant if is_placeholder(tier.name) and participant else tier.name
        elif tier.is_dependent:
            continue
        elif participant in cast:
            if claims[participant] == 1:
                yield tier, tier.participant
        elif any(values) and all(_cast_in(span.value, cast) for span in tier.annotations if span.value):
            yield tier, None
        elif tier.name != "default" and values - {name_key(tier.name)} <= usual:  # filled in as the cast's tiers are
            yield tier, tier.name


def _cast_in(value: str, cast: Collection[str]) -> list[str]:
    """The names in it, if it has nothing else."""
    names = names_in(value, cast) if value != AUTOMATIC else []
    return names if all(name_key(name) in cast for name in names) else []


def _doubts(tier: Tier, name: str, cast: Collection[str], where: str) -> Iterator[str]:
    """Edits to an exported tier that may have been meant as corrections, and are not taken as any."""
    values = dict.fromkeys(span.value for span in tier.annotations if not _cast_in(span.value, cast))
    if unread := [f'"{value}"' for value in values if name_key(value) not in {*_PRESENT, name_key(name)}]:
        yield f"{where}: {some(unread)} still counts as {name}. Delete a wrong annotation, or move it to another tier."
    if name_key(tier.participant) in cast and name_key(tier.participant) != name_key(name):
        yield f'{where}: is read as {name}, though its participant is "{tier.participant}".'
