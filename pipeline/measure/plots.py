"""The reliability, error trade-off and sweep plots, as PNG bytes."""

import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from pipeline.records.calibration_report import VERDICT_RATE, CalibrationReport
from pipeline.records.scores import Sweep, SweepRow
from pipeline.text.names import printable

_MAX_LEGEND_ENTRIES = 9
_RATE_TICKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)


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


def trade_off_png(report: CalibrationReport) -> bytes:
    """A DET plot: on normal-deviate axes, so that small error rates can be told apart."""
    figure = Figure(figsize=(6.5, 6.5), layout="constrained")
    panel = figure.subplots()
    curves = [each for each in (report.new, report.default) if each]
    for curve, colour, dashes in zip(curves, ("tab:blue", "tab:orange"), ("-", "--"), strict=False):
        across = _deviates(curve.false_accepts)
        label = f" {_plain(curve.name)}: equal error rate {curve.equal_error_rate:.1%}"  # a leading _ would hide it
        panel.plot(across, _deviates(curve.false_rejects), dashes, color=colour, label=label)
        band = _deviates(curve.false_rejects_low), _deviates(curve.false_rejects_high)
        panel.fill_between(across, *band, color=colour, alpha=0.15, linewidth=0)
    panel.axvline(_deviates([VERDICT_RATE])[0], color="grey", linestyle=":")
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(_deviates(_RATE_TICKS), [f"{100 * rate:g}" for rate in _RATE_TICKS])
    highest = max(max(each.false_rejects_high) for each in curves)
    panel.set_xlim(*_deviates(report.new.false_accepts)[[0, -1]])
    # From just above where rates of 0 are drawn, so that those leave the plot.
    panel.set_ylim(*(_deviates([0, max(highest, 0.5)]) + np.array([0.01, 0.2])))
    panel.set(xlabel="False accepts: strangers taken for one person (%)", ylabel="False rejects: one person missed (%)")
    heading = f"Errors on {report.new.held_out.people} held-out people, with 95% bands. Lower is better."
    panel.set_title(f"{heading}\n{_trade_off_verdict(report)}", fontsize="medium")
    panel.grid(alpha=0.3)
    panel.legend(loc="lower left")
    return _png(figure)


def _deviates(rates: Sequence[float]) -> np.ndarray:
    """The axes never reach 0 or 1, so those are drawn at the outermost ticks."""
    return np.asarray(ndtri(np.clip(rates, _RATE_TICKS[0], _RATE_TICKS[-1])))


def _trade_off_verdict(report: CalibrationReport) -> str:
    if report.verdict is None:
        return "Not compared with another embedder."
    said = {"cannot tell": "cannot be told from", "too few labels": "too few people to tell it from"}
    return f"At {VERDICT_RATE:.0%} false accepts: {said.get(report.verdict, f'{report.verdict} than')} the default."


def sweep_png(sweep: Sweep) -> bytes:
    """Differences are paired by shot, so they show what two overlapping intervals would hide."""
    lines: dict[str, list[SweepRow]] = defaultdict(list)
    for row in sweep.rows:
        lines[", ".join(f"{key} {row.point[key]:g}" for key in sweep.settings if key != "rho_max")].append(row)
    figure = Figure(figsize=(7.5, 8.5), layout="constrained")
    f1, loss, named = panels = figure.subplots(3, sharex=True, height_ratios=(2, 2, 1))
    is_crowded = len(lines) > _MAX_LEGEND_ENTRIES
    for number, (label, rows) in enumerate(lines.items()):
        rho_max, colour = [row.point["rho_max"] for row in rows], f"C{number}"
        has_band = any(row.point in (sweep.current, sweep.recommended) for row in rows)
        shown = {"color": colour, "marker": "o", "markersize": 4, "alpha": 0.3 if is_crowded and not has_band else 1}
        for panel, changes in ((f1, [r.f1_change for r in rows]), (loss, [r.log_loss_change for r in rows])):
            values, lows, highs = np.array([(each.value, *each.interval) for each in changes if each]).T
            panel.plot(rho_max, values, label=label if has_band or not is_crowded else "", **shown)
            if has_band:
                panel.errorbar(rho_max, values, [values - lows, highs - values], fmt="none", color=colour, capsize=3)
        named.plot(rho_max, [row.named_share for row in rows], **shown)
    _mark_settings(sweep, f1, loss, named)
    titles = ("F1, less the current\n(higher is better)", "Log loss, less the current\n(lower is better)")
    for panel, title in zip(panels, (*titles, "Share of tracks\nnamed"), strict=True):
        panel.set_ylabel(title)
    named.set_xticks(
        np.linspace(0, 1, 11), ["0\nno discount", *(f"0.{n}" for n in range(1, 10)), "1\nrepeats weigh\nnothing"]
    )
    named.set_xlabel("rho_max")
    figure.legend(*f1.get_legend_handles_labels(), loc="outside lower center", fontsize="small", ncols=2)
    f1.set_title(f"Change from the current settings, with 95% intervals\n{_sweep_verdict(sweep)}", fontsize="medium")
    return _png(figure)


def _mark_settings(sweep: Sweep, f1: Axes, loss: Axes, named: Axes) -> None:
    current = next(row for row in sweep.rows if row.point == sweep.current)
    at = sweep.current["rho_max"]
    label = f"current: rho_max {at:g}, F1 {current.counts.f1:.3f}, log loss {current.log_loss:.3f}"
    for panel, height in ((f1, 0), (loss, 0), (named, current.named_share)):
        panel.axvline(at, color="black", linestyle=":", linewidth=1)
        panel.plot(at, height, "D", color="black", markersize=8, label=label)
    for panel in (f1, loss):
        panel.axhline(0, color="black", linewidth=0.8)
    for row in (row for row in sweep.rows if row.point == sweep.recommended != sweep.current):
        for panel, change in ((f1, row.f1_change), (loss, row.log_loss_change)):
            assert change
            panel.plot(row.point["rho_max"], change.value, "*", color="green", markersize=16, label="recommended")


def _sweep_verdict(sweep: Sweep) -> str:
    if not sweep.recommended:
        return "Nothing is recommended: F1 is 0."
    if sweep.sample.is_too_small:
        return "Too few labels to decide."
    if sweep.recommended == sweep.current:
        return "These labels show no value to be better than the current one."
    return "Recommended: " + ", ".join(f"{key} {value:g}" for key, value in sweep.recommended.items())


def _plain(name: str) -> str:
    """A dollar sign would start a formula."""
    return printable(name).replace("$", r"\$")


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()
