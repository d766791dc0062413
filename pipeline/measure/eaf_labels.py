"""Labels from an ELAN file: one that `export --format eaf` wrote, or one made from nothing with a tier for each person.

The rows are the annotations of the shots tier or, with none, the stretches in which the same people are annotated.
Where there is a reviewed tier, and in every export, only the rows under one of its marks count.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import check_version
from pipeline.film.label_cells import Spellings
from pipeline.measure.eaf import Annotation, Document, read_eaf
from pipeline.measure.eaf_tiers import Presence, SortedTiers, sort_tiers
from pipeline.measure.review_marks import Mark, fingerprint, is_for_another, left_out, read_mark
from pipeline.records.annotations import Label
from pipeline.records.results import FilmInfo
from pipeline.text.clock import clock
from pipeline.text.lists import some
from pipeline.text.names import name_key
from pipeline.text.numbers import readings

FORMAT_VERSION = 1
VERSION_KEY, FILM_KEY, EXPORTED_KEY = (f"scene-actors.{key}" for key in ("format_version", "for_film", "as_exported"))
HOW_TO_MARK = (
    'Correct the people\'s tiers, then type ok on the "reviewed" tier, under one shot or drawn across many. '
    "Type nobody there for a shot with no one in it."
)
_HAND_SLACK_MS = 500  # how far from a cut an edge that is drawn with the mouse may land
_TOUCH_MS = 100  # an overlap that scoring would not notice in a track either


def eaf_labels(path: Path, film: FilmInfo, spellings: Spellings) -> tuple[list[Label], list[str]]:
    document = read_eaf(path)
    warnings = _check_origin(path, document, film)
    tiers = sort_tiers(path, document.tiers, spellings, is_export=VERSION_KEY in document.properties)
    marks = {span: mark for span in tiers.marks if (mark := read_mark(span.value, spellings)).is_review}
    rows = tiers.shots or _stretches([*marks, *(each.span for each in tiers.people)], path, warnings)
    present = _overlapping(rows, [each.span for each in tiers.people])
    over = _overlapping([_middle(row) for row in rows], spans := list(marks))
    offset_ms = _offset_ms(document, film)
    labels, unreviewed = [], []
    for row, people, own in zip(rows, present, over, strict=True):
        actors, optional = _people(row, [tiers.people[index] for index in people])
        if own:
            where = f"{path}, at {clock(row.start_ms / 1000)}"
            actors = _as_marked(actors, [marks[spans[index]] for index in own], spellings, where)
        if own or (not tiers.needs_marks and (actors or optional)):
            start_s, end_s = ((time_ms + offset_ms) / 1000 for time_ms in (row.start_ms, row.end_ms))
            labels.append(Label(start_s, end_s, actors, optional - actors))
        else:
            unreviewed.append(row)
    warnings = [*tiers.warnings, *warnings]
    if not tiers.needs_marks:
        return labels, warnings + _unannotated(path, labels, film, document)
    used = {index for own in over for index in own}
    if idle := [clock(span.start_ms / 1000) for index, span in enumerate(spans) if index not in used]:
        warnings.append(f"{path}: the mark at {some(idle)} covers the middle of no shot, and is not read. Widen it.")
    edited = _edited(unreviewed, tiers, document.properties.get(EXPORTED_KEY))
    return labels, warnings + left_out(path, len(labels), len(rows), edited, HOW_TO_MARK)


def shot_fingerprints(shots: Sequence[Annotation], spans: Sequence[tuple[str, Annotation]]) -> list[str]:
    """Of what lies in each shot, from annotations with their tiers' names."""

    def as_seen_in(shot: Annotation, tier: str, span: Annotation) -> str:
        return f"{tier} {max(span.start_ms, shot.start_ms)} {min(span.end_ms, shot.end_ms)} {span.value}"

    inside = _overlapping(shots, [span for _, span in spans])
    return [fingerprint(as_seen_in(shot, *spans[i]) for i in own) for shot, own in zip(shots, inside, strict=True)]


def _check_origin(path: Path, document: Document, film: FilmInfo) -> list[str]:
    version = min(readings(document.properties.get(VERSION_KEY, "")).values(), default=1)
    check_version(path, version, FORMAT_VERSION, "ELAN export")
    if is_for_another(tag := document.properties.get(FILM_KEY, ""), film):
        raise SceneActorsError(
            f"{path}: was exported for another film than {film.path}. Give that film's OUT. If this is a copy of it "
            f"with the same times, delete the line with {FILM_KEY} in a text editor."
        )
    if tag or not document.media or any(_is_named_like(linked, film) for linked, _ in document.media):
        return []
    # A name alone proves nothing: ELAN is often given a smaller copy.
    doubt = f"{path}: is linked to {document.media[0][0].name}, and the result is of {film.path}."
    last_ms = max((span.end_ms for tier in document.tiers for span in tier.annotations), default=0)
    if last_ms > 1000 * film.duration + _HAND_SLACK_MS:
        raise SceneActorsError(
            f"{doubt} It runs past that film's end, so it is for another film. Give that film's OUT."
        )
    return [f"{doubt} Is it for another film?"]


def _is_named_like(linked: PurePosixPath, film: FilmInfo) -> bool:
    return name_key(linked.stem) == name_key(Path(film.path).stem)


def _offset_ms(document: Document, film: FilmInfo) -> int:
    """ELAN's synchronisation mode can start the timeline part of the way into a film."""
    own = [offset_ms for linked, offset_ms in document.media if _is_named_like(linked, film)]
    return next(iter(own or [offset_ms for _, offset_ms in document.media]), 0)


def _stretches(spans: Sequence[Annotation], path: Path, warnings: list[str]) -> list[Annotation]:
    """From each edge to the next. A sliver between two edges that were meant as one is no shot."""
    edges_ms = sorted({time_ms for span in spans for time_ms in (span.start_ms, span.end_ms)})
    pieces, kept, slivers = [Annotation(*ends) for ends in pairwise(edges_ms)], [], 0
    for piece, inside in zip(pieces, _overlapping(pieces, spans), strict=True):
        if any(_length_ms(piece) >= min(_HAND_SLACK_MS, _length_ms(spans[index]) / 2) for index in inside):
            kept.append(piece)
        else:
            slivers += bool(inside)
    if slivers:
        warnings.append(f"{path}: stretches under half a second, between two tiers' edges, are not scored: {slivers}.")
    return kept


def _people(row: Annotation, present: Sequence[Presence]) -> tuple[frozenset[str], frozenset[str]]:
    """The actors, and the optional people. Someone who only spills in over a cut counts neither way."""
    actors, optional = set[str](), set[str]()
    for each in present:
        overlap_ms = min(row.end_ms, each.span.end_ms) - max(row.start_ms, each.span.start_ms)
        spills = overlap_ms < min(_HAND_SLACK_MS, _length_ms(each.span) / 2, _length_ms(row) / 2)
        if not spills or overlap_ms >= _TOUCH_MS:
            (optional if spills or each.is_optional else actors).add(each.name)
    return frozenset(actors), frozenset(optional)


def _as_marked(on_tiers: frozenset[str], marks: Sequence[Mark], spellings: Spellings, where: str) -> frozenset[str]:
    """Names or "nobody" in a mark overrule the tiers, so that a shot can be labelled by typing alone."""
    typed = spellings.spelt([name for mark in marks for name in mark.names], where)
    return typed | on_tiers if all(mark.accepts and not mark.says_nobody for mark in marks) else typed


def _edited(shots: Sequence[Annotation], tiers: SortedTiers, as_exported: str | None) -> list[str]:
    if as_exported is None or not tiers.shots:
        return []
    unedited, now = set(as_exported.split()), shot_fingerprints(shots, tiers.edited)
    return [clock(shot.start_ms / 1000) for shot, each in zip(shots, now, strict=True) if each not in unedited]


def _unannotated(path: Path, labels: Sequence[Label], film: FilmInfo, document: Document) -> list[str]:
    if not labels:
        found = some([f'"{tier.name}"' for tier in document.tiers], 5) or "none"
        raise SceneActorsError(
            f"{path}: no tier says when someone is on screen (it has {found}). Name a tier for each person, as the "
            "cast spells them, and annotate where their face shows."
        )
    bare_s = film.duration - film.start - sum(label.end_s - label.start_s for label in labels)
    warning = (
        f"{path}: {clock(bare_s)} of the film has no annotation, and is not scored. To count it as showing nobody, "
        'add a tier called "reviewed", with ok across all that you watched.'
    )
    return [warning] if bare_s >= 1 else []


def _overlapping(rows: Sequence[Annotation], spans: Sequence[Annotation]) -> list[list[int]]:
    """For each row, the indices of the spans that share time with it."""
    starts_ms, ends_ms = np.array([(span.start_ms, span.end_ms) for span in spans]).reshape(-1, 2).T
    return [np.flatnonzero((starts_ms < row.end_ms) & (row.start_ms < ends_ms)).tolist() for row in rows]


def _middle(row: Annotation) -> Annotation:
    middle_ms = (row.start_ms + row.end_ms) // 2
    return Annotation(middle_ms, middle_ms + 1)


def _length_ms(span: Annotation) -> int:
    return span.end_ms - span.start_ms
