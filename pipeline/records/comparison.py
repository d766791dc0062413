"""What `compare` returns. Every difference is the second run's figure less the first's."""

from dataclasses import asdict, dataclass

from pipeline.records.scores import Evaluation, ShotScore
from pipeline.records.verdicts import Difference, Finding, Sample, finding


@dataclass(frozen=True)
class Comparison:
    first: Evaluation
    second: Evaluation  # with the same labels, row for row
    differences: dict[str, Difference]  # of precision, recall and f1
    sample: Sample
    warnings: list[str]

    @property
    def verdict(self) -> Finding:
        """On the second run's F1, for more footage like the labelled."""
        return finding(None if self.sample.is_too_small else self.differences["f1"].interval)

    @property
    def verdict_elsewhere(self) -> Finding:
        """The same for other people and scenes."""
        return finding(self.differences["f1"].interval_elsewhere)

    @property
    def differing(self) -> list[tuple[ShotScore, ShotScore]]:
        pairs = zip(self.first.shots, self.second.shots, strict=True)
        return [(first, second) for first, second in pairs if (first.hit, first.false) != (second.hit, second.false)]

    def as_dict(self) -> dict[str, object]:
        """What `compare --json` prints."""
        differing = [
            {
                "result": second.film,
                "start": second.label.start_s,
                "end": second.label.end_s,
                "first": {"false": sorted(first.false), "missed": sorted(first.missed)},
                "second": {"false": sorted(second.false), "missed": sorted(second.missed)},
            }
            for first, second in self.differing
        ]
        return {
            "format_version": 1,
            "verdict": self.verdict,
            "verdict_elsewhere": self.verdict_elsewhere,
            "differences": {rate: asdict(difference) for rate, difference in self.differences.items()},
            "first": _run_dict(self.first),
            "second": _run_dict(self.second),
            "sample": asdict(self.sample),
            "differing": differing,
            "warnings": self.warnings,
        }


def _run_dict(run: Evaluation) -> dict[str, object]:
    return {
        "results": run.results,
        **run.total.as_dict(),
        "actors": {name: counts.as_dict() for name, counts in run.by_actor.items()},
        "corrected": list(map(asdict, run.corrected)),
    }
