"""sweep.csv: a row for each setting tried."""

from pipeline.records.scores import Sweep
from pipeline.text.spreadsheet import csv_text

_FIGURES = (
    "precision",
    "recall",
    "f1",
    "f1_low",
    "f1_high",
    "log_loss",
    "log_loss_low",
    "log_loss_high",
    "named_share",
)


def sweep_csv(sweep: Sweep) -> str:
    rows = []
    for row in sweep.rows:
        accuracy = (row.counts.precision, row.counts.recall, row.counts.f1, *row.f1_interval)
        figures = (*accuracy, row.log_loss, *row.log_loss_interval, row.named_share)
        rows.append(
            [*row.point.values(), *(round(f, 4) for f in figures), row.baseline, int(row.point == sweep.recommended)]
        )
    return csv_text([*sweep.recommended, *_FIGURES, "baseline", "recommended"], rows)
