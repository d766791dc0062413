"""Score stored results against labelled shots."""

from collections.abc import Collection
from dataclasses import replace

from pipeline.base.errors import plain_errors
from pipeline.evaluation.metrics import score_shots
from pipeline.records.scores import Evaluation
from pipeline.store.labelled import Paths, paired
from pipeline.store.labels import read_labels
from pipeline.text.names import name_key


@plain_errors()
def evaluate(outs: Paths, labels: Paths, *, only: Collection[str] | None = None) -> Evaluation:
    """Score each OUT against its label file. With `only`, no one else is expected to be found."""
    shots, warnings = [], []
    wanted = {name_key(name) for name in only or ()}
    for out, label_file in paired(outs, labels):
        result = out.result()
        rows, unknown_names = read_labels(label_file, result.film, [member.name for member in result.cast])
        if only:
            rows = [replace(row, actors=frozenset(n for n in row.actors if name_key(n) in wanted)) for row in rows]
        measured = [member.name for member in result.cast if member.status != "not measured"]
        shots += score_shots(str(out.path), result.tracks, rows, measured)
        warnings += unknown_names
    return Evaluation(shots, warnings)
