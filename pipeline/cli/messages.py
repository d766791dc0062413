"""Progress and warnings go to standard error, and results to standard output."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.base.progress import TerminalProgress
from pipeline.text.names import printable
from pipeline.text.shell import command

if TYPE_CHECKING:
    from pipeline.records.results import Result

PROGRESS = TerminalProgress()


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def show_result(result: "Result", out: Path, notes: Sequence[str] = ()) -> None:
    from pipeline.cli.terminal import summary

    warn(result.warnings)
    print(summary(result, out), *notes, f"To watch and correct it: {command('serve', out)}", sep="\n")
    print(f"Report: {printable(out / 'report.html')}")
