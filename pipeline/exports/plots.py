"""The reliability and sweep plots, as PNG bytes."""

import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pipeline.records.scores import Sweep, SweepRow

_MAX_LEGEND_ENTRIES = 9


def reliability_png(bins: Sequence[tuple[float, float, float]], title: str) -> bytes:
    stated, true, weights = np.array(bins).T
    figure = Figure(figsize=(5, 6), layout="constrained")
    curve, spread = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    curve.plot([0, 1], [0, 1], "--", color="grey", label="perfect")
    curve.plot(stated, true, "o-", label="measured")
    curve.set_title(title, parse_math=False)
    curve.set_ylabel("Share that are the same person")
    curve.legend()
    spread.bar(stated, weights / weights.sum(), width=0.05)
    spread.set(xlabel="Stated probability", ylabel="Share of pairs")
    return _png(figure)


def sweep_png(sweep: Sweep) -> bytes:
    lines: dict[str, list[SweepRow]] = defaultdict(list)
    for row in sweep.rows:
        lines[", ".join(f"{key} {row.point[key]:g}" for key in sweep.settings if key != "rho_max")].append(row)
    figure = Figure(figsize=(7, 8), layout="constrained")
    f1, loss, named = panels = figure.subplots(3, sharex=True)
    for label, rows in lines.items():
        rho_max = [row.point["rho_max"] for row in rows]
        f1.plot(rho_max, [row.counts.f1 for row in rows], "o-", label=label or "measured, with 95% interval")
        loss.plot(rho_max, [row.log_loss for row in rows], "o-")
        named.plot(rho_max, [row.named_share for row in rows], "o-")
        if any(row.point == sweep.recommended for row in rows):
            f1.fill_between(rho_max, *np.array([row.f1_interval for row in rows]).T, color="grey", alpha=0.2)
            loss.fill_between(rho_max, *np.array([row.log_loss_interval for row in rows]).T, color="grey", alpha=0.2)
    for panel, title in zip(panels, ("F1", "Log loss (lower is better)", "Share of tracks named"), strict=True):
        panel.axvline(sweep.recommended["rho_max"], color="green", linestyle="--", label="recommended")
        panel.set_ylabel(title)
    named.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0\nno discount", "0.25", "0.5", "0.75", "1\nrepeats weigh\nnothing"])
    named.set_xlabel("rho_max")
    if len(lines) <= _MAX_LEGEND_ENTRIES:
        f1.legend(fontsize="small")
    return _png(figure)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()
