"""What `batch` prints. A run's summary stays short however large the library is, and a dry run lists everything."""

import math
from collections.abc import Iterable, Iterator

from pipeline.batch.finishing import BatchOutcome
from pipeline.sources.catalogue import extras_hint, left_out_lines
from pipeline.sources.thumbs import offers
from pipeline.text.lists import counted, some
from pipeline.text.names import printable

_MAX_LINES = 10  # of one kind
_MAX_NAMES = 8


def run_lines(outcome: BatchOutcome) -> Iterator[str]:
    yield from _first(outcome.notes, "notes", "--dry-run lists them")
    lacking = [f"No photo in {title}: {some(names, _MAX_NAMES)}" for title, names in outcome.without_photo.items()]
    yield from _first(lacking, "films that lack a photo", "The index lists them")
    yield from left_out_lines(outcome.left_out)
    if outcome.left_out:
        yield "--dry-run lists all that is skipped."
    yield from _first([f"Moved with its film: {old} -> {new}" for old, new in outcome.moved.items()], "moved")
    if outcome.repaired:
        yield f"Repaired the results of {some(outcome.repaired)}."
    yield from (f"Pruned: {title}" for title in outcome.pruned)  # in full, since nothing else will say what went
    yield from _advice(outcome)
    yield from (f"Failed: {titles}\n  {reason}" for titles, reason in _failures(outcome))
    processed, finished, failed = map(len, (outcome.processed, outcome.skipped, outcome.failed))
    yield f"{processed} processed, {finished} skipped as finished, {failed} failed."
    yield f"Index: {printable(outcome.index)}"


def dry_run_lines(outcome: BatchOutcome) -> Iterator[str]:
    costs = outcome.expected_s.items()
    due = [f"{title}  ({_time(time_s)}, {_size(outcome.expected_bytes[title])})" for title, time_s in costs]
    yield from _section("Would process", due)
    yield from _section("Finished", outcome.skipped)
    yield from _section("Skipped", [f"{path}  ({why})" for why, paths in outcome.left_out.items() for path in paths])
    yield from _section("Would move", [f"{old} -> {new}" for old, new in outcome.moved.items()])
    yield from _section("Would repair", outcome.repaired)
    yield from _section("Would prune", outcome.pruned)
    yield from _section("Gone", _unpruned(outcome))
    yield from _section("Would fail", [f"{title}\n    {reason}" for title, reason in outcome.failed.items()])
    yield from (*extras_hint(outcome.left_out), *_advice(outcome), *outcome.notes)
    finished, skipped = len(outcome.skipped), sum(map(len, outcome.left_out.values()))
    yield f"{len(due)} to process, {finished} finished, {skipped} skipped, {len(outcome.failed)} would fail."
    time_s, size = sum(outcome.expected_s.values()), sum(outcome.expected_bytes.values())
    yield f"Estimate: {_time(time_s)} of time and {_size(size)} of disk. Nothing was written."


def _advice(outcome: BatchOutcome) -> Iterator[str]:
    yield from _first(offers(outcome.photos_at), "hosts")
    if gone := _unpruned(outcome):
        films = counted(len(gone), "film is", "films are")
        yield f"{films} gone: {some(gone)}. The results are kept; add --prune to remove them."
    if outcome.damaged_scans:
        yield f"Damaged stretches in {some(outcome.damaged_scans)}. If they play, add --rescan to read them again."
    if outcome.older_scans:
        yield (
            f"The scan of {some(outcome.older_scans)} is older, or was made without this body detector. "
            "Add --rescan to scan again; your corrections are kept."
        )


def _unpruned(outcome: BatchOutcome) -> list[str]:
    pruned = set(outcome.pruned)
    return [title for title in outcome.gone if title not in pruned]


def _failures(outcome: BatchOutcome) -> Iterable[tuple[str, str]]:
    """One portrait can hold back a whole series."""
    by_reason: dict[str, list[str]] = {}
    for title, reason in outcome.failed.items():
        by_reason.setdefault(reason, []).append(title)
    return ((some(titles), reason) for reason, titles in by_reason.items())


def _first(lines: list[str], kind: str, where: str = "") -> list[str]:
    if len(lines) <= _MAX_LINES + 1:
        return lines
    return [*lines[:_MAX_LINES], f"And {len(lines) - _MAX_LINES} more {kind}." + (f" {where}." if where else "")]


def _section(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading} ({len(lines)}):", *(f"  {line}" for line in lines)] if lines else []


def _time(seconds: float) -> str:
    if seconds < 100:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _size(size_bytes: float) -> str:
    return f"{size_bytes / 1e6:.1f} MB" if size_bytes < 1e9 else f"{size_bytes / 1e9:.1f} GB"
