"""sweep.csv: a row for each setting tried."""

from pipeline.records.scores import Sweep, SweepRow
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
_CHANGES = tuple(f"{figure}_change{end}" for figure in ("f1", "log_loss") for end in ("", "_low", "_high"))


def sweep_csv(sweep: Sweep) -> str:
    rows = [
        {
            **row.point,
            **_figures(row),
            "baseline": row.baseline,
            "recommended": int(row.point == sweep.recommended),
            "current": int(row.point == sweep.current),
        }
        for row in sweep.rows
    ]
    return csv_text([*sweep.settings, *_FIGURES, "baseline", "recommended", "current", *_CHANGES], rows)


def _figures(row: SweepRow) -> dict[str, float]:
    figures = {
        "precision": row.counts.precision,
        "recall": row.counts.recall,
        "f1": row.counts.f1,
        "f1_low": row.f1_interval[0],
        "f1_high": row.f1_interval[1],
        "log_loss": row.log_loss,
        "log_loss_low": row.log_loss_interval[0],
        "log_loss_high": row.log_loss_interval[1],
        "named_share": row.named_share,
    }
    changes = [
        figure for each in (row.f1_change, row.log_loss_change) if each for figure in (each.value, *each.interval)
    ]
    figures |= dict(zip(_CHANGES, changes, strict=True))
    return {name: round(figure, 4) for name, figure in figures.items()}
