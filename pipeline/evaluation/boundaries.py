"""Score found boundaries, of scenes or of shots, against labelled ranges."""

from collections.abc import Sequence

from pipeline.records.annotations import Boundary
from pipeline.records.scores import BoundaryScore

SCENE_SLACK_S = 0.5


def score_boundaries(film: str, found_s: Sequence[float], labels: Sequence[Boundary], slack_s: float) -> BoundaryScore:
    """Each label takes one boundary within its range. One that is not required counts neither way."""
    left, hit, missed = sorted(found_s), list[Boundary](), list[Boundary]()
    # Serving the range that ends first, with the first boundary in it, leaves the most for the others.
    for label in sorted(labels, key=lambda label: (not label.is_required, label.latest_s)):
        match = next((at_s for at_s in left if label.earliest_s - slack_s <= at_s <= label.latest_s + slack_s), None)
        if match is not None:
            left.remove(match)
        if label.is_required:
            (missed if match is None else hit).append(label)
    return BoundaryScore(film, hit, left, missed)
