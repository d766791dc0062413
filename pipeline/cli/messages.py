"""Progress and warnings go to standard error, and results to standard output."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.base.progress import Progress, TerminalProgress

if TYPE_CHECKING:
    from pipeline.records.annotations import Change
    from pipeline.records.results import Result

PROGRESS = TerminalProgress()


class HeldNotes(Progress):
    """For notes that are part of the result, and would scroll away above a long summary."""

    def __init__(self) -> None:
        self.held: list[str] = []

    def note(self, message: str) -> None:
        self.held.append(message)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def show_result(result: "Result", out: Path, notes: Sequence[str] = ()) -> None:
    from pipeline.cli.terminal import summary

    warn(result.warnings)
    print(summary(result), *notes, f"Report: {out / 'report.html'}", sep="\n")


def show_history(changes: Sequence["Change"]) -> None:
    from pipeline.cli.terminal import table
    from pipeline.review.changes import answers_text

    rows = [
        (each.number or "-", each.date or "-", answers_text(each), "undone" if each.is_undone else "")
        for each in changes
    ]
    print(table(("Change", "Date", "Corrections", ""), rows, (1, 2, 3)) if rows else "There are no corrections yet.")
