"""What `calibrate` and `sweep` print of their comparisons."""

from pipeline.cli.terminal import held_out_figures, table
from pipeline.cli.verdicts import sample_size, span
from pipeline.records.calibration_report import VERDICT_RATE, CalibrationReport
from pipeline.records.scores import Point, Sweep, SweepRow
from pipeline.records.verdicts import MIN_UNITS, Difference
from pipeline.text.names import printable


def calibration_report(report: CalibrationReport) -> str:
    curves = [each for each in (report.new, report.default) if each]
    columns = [held_out_figures(each.held_out) | {"Equal error rate": each.equal_error_rate} for each in curves]
    rows = [(figure, *(f"{column[figure]:.3f}" for column in columns)) for figure in columns[0]]
    header = (f"On {report.new.held_out.people} held-out people", *(printable(each.name) for each in curves))
    return "\n".join([table(header, rows), "", *report.notes, *_embedder_verdict(report)])


def _embedder_verdict(report: CalibrationReport) -> list[str]:
    if report.difference is None:
        return []
    name, difference = printable(report.new.name), report.difference
    if report.verdict == "too few labels":
        verdict = f"too few people to tell. It takes {MIN_UNITS} held-out people, who are a quarter of all."
    elif report.verdict == "cannot tell":
        verdict = f"cannot tell {name} from the default. More people would narrow the interval."
    else:
        verdict = f"{name} is {report.verdict} than the default on these photos."
    return [
        f"True accepts at {VERDICT_RATE:.0%} false, less the default's on the same pairs: {difference.value:+.3f} "
        f"(95%: {span(difference.interval, '+.3f')}).",
        f"Verdict: {verdict}",
    ]


def sweep(outcome: Sweep) -> str:
    rows = [
        (
            *(f"{row.point[name]:g}" for name in outcome.settings),
            *(f"{figure:.3f}" for figure in (row.counts.precision, row.counts.recall, row.counts.f1)),
            "" if row.point == outcome.current else _change(row.f1_change),
            f"{row.log_loss:.3f}",
            "" if row.point == outcome.current else _change(row.log_loss_change),
            f"{row.named_share:.0%}",
            _marks(row, outcome),
        )
        for row in outcome.rows
    ]
    header = (*outcome.settings, "Precision", "Recall", "F1", "Change (95%)", "Log loss", "Change (95%)", "Named", "")
    basis = f"Changes are from the current {_settings(outcome.current)}, on {sample_size(outcome.sample)}."
    return "\n".join([table(header, rows, (len(header) - 1,)), "", basis, *_advice(outcome)])


def _change(change: Difference | None) -> str:
    return "{:+.3f} ({:+.3f}, {:+.3f})".format(change.value, *change.interval) if change else ""


def _marks(row: SweepRow, outcome: Sweep) -> str:
    is_recommended = row.point == outcome.recommended and not outcome.sample.is_too_small
    marks = {
        "current": row.point == outcome.current,
        "recommended": is_recommended,
        f"baseline: {row.baseline}": row.baseline,
    }
    return ", ".join(mark for mark, applies in marks.items() if applies)


def _advice(outcome: Sweep) -> list[str]:
    too_few = f"Too few labels to decide: label at least {MIN_UNITS} shots with people in them, and better 50."
    if not outcome.recommended:
        return [
            "Nothing is recommended: F1 is 0, as no labelled person is named rightly. Check that the cast and the "
            "labels are this film's, and spell names alike.",
            *[too_few] * outcome.sample.is_too_small,
        ]
    if outcome.sample.is_too_small:
        return [too_few, f"Until then, keep {_settings(outcome.current)}."]
    lines = [f"Recommended: {_settings(outcome.recommended)}."]
    if outcome.recommended == outcome.current:
        lines[0] += " No other value is clearly better, and the labels are too few to decide between close ones."
    if outcome.held_out_f1 is not None:
        lines.append(f"On held-out shots: F1 {outcome.held_out_f1:.3f}, log loss {outcome.held_out_log_loss:.3f}.")
    if outcome.is_flat:
        lines.append("The optimum is flat: these shots cannot tell most values apart, so the nearest to yours is kept.")
    if outcome.at_edge:
        lines.append(f"The lowest log loss is at the edge of the values tried for {', '.join(outcome.at_edge)}.")
    return lines


def _settings(point: Point) -> str:
    return ", ".join(f"{key} = {value:g}" for key, value in point.items())
