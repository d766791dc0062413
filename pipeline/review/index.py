"""A library's index page, with a link to every film's report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.records.results import Summary
from pipeline.review.pages import link, render


@dataclass(frozen=True)
class IndexRow:
    title: str
    link: str
    duration_s: float
    named: list[str]
    unnamed: int
    without_photo: list[str]
    warnings: int

    @staticmethod
    def of(title: str, report: Path, summary: Summary, folder: Path) -> "IndexRow":
        named = [person.label_with_role for person in summary.people if person.name]
        without_photo = [member.name for member in summary.cast if member.status == "not measured"]
        unnamed = len(summary.people) - len(named)
        return IndexRow(
            title, link(report, folder), summary.film.duration, named, unnamed, without_photo, len(summary.warnings)
        )


def index_html(title: str, rows: Sequence[IndexRow], failures: Mapping[str, str]) -> str:
    return render("index.html", title=title, rows=rows, failures=failures)
