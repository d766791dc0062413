"""What each command prints."""

from collections.abc import Sequence

from tabulate import tabulate

from calibration.model import Calibration
from pipeline.records.results import Result
from pipeline.records.scores import Point, Sweep
from pipeline.text.clock import clock

_MAX_UNNAMED_LISTED = 20


def table(header: Sequence[str], rows: Sequence[Sequence[object]], left: Sequence[int] = (0,)) -> str:
    """Right-aligned, but for the columns in `left`."""
    alignment = ["left" if column in left else "right" for column in range(len(header))]
    return tabulate(rows, header, disable_numparse=True, colalign=alignment if rows else None)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def summary(result: Result) -> str:
    sizes = [
        counted(len(items), noun)
        for items, noun in ((result.scenes, "scene"), (result.shots, "shot"), (result.tracks, "face track"))
    ]
    lines = [
        f"{clock(result.film.duration)} of film: {', '.join(sizes)}, {counted(len(result.people), 'person', 'people')}."
    ]
    hidden = {person.id for person in [p for p in result.people if not p.name][_MAX_UNNAMED_LISTED:]}
    rows = [
        (
            person.id,
            person.label_with_role,
            *(f"{time_s:.1f} s" for time_s in (person.screen_time, person.time_in_shot, person.time_in_scene)),
            person.shots,
            "-" if person.confidence is None else f"{min(person.confidence, 0.99 if person.confidence < 1 else 1):.0%}",
        )
        for person in result.people
        if person.id not in hidden
    ]
    if rows:
        lines += [
            "",
            table(("#", "Person", "Screen time", "In shot", "In scene", "Shots", "Confidence"), rows, (1,)),
            "",
        ]
    if hidden:
        lines.append(f"The report lists {len(hidden)} more unnamed people.")
    duplicated = {track.person for track in result.tracks if track.duplicate and track.actor}
    if twice := [person.label for person in result.people if person.id in duplicated]:
        lines.append(f"Twice in one frame (a mirror, a poster or a mistake), and counted once: {', '.join(twice)}.")
    if not result.tracks:
        lines.append("No faces were found.")
    elif not result.cast:
        lines.append("There is no cast, so nobody is named. To name someone: scene-actors name OUT 1 'Their Name'")
    for status, heading in (("not seen", "Not seen"), ("not measured", "Not measured (no usable photo)")):
        if names := [member.name for member in result.cast if member.status == status]:
            lines.append(f"{heading}: {', '.join(names)}.")
    return "\n".join(lines)


def calibration_summary(calibration: Calibration) -> str:
    embedder = calibration.embedder
    lines = [f"{embedder.name} ({embedder.preprocessing}): {calibration.faces} faces of {calibration.people} people."]
    if report := calibration.held_out:
        rows = [
            ("Log loss", report.log_loss),
            ("Brier score", report.brier),
            ("Calibration error", report.calibration_error),
        ]
        rows += [
            (f"True accepts at {100 * float(rate):g}% false", share) for rate, share in report.true_accepts.items()
        ]
        lines += [
            "",
            table((f"On {report.people} held-out people", ""), [(name, f"{value:.3f}") for name, value in rows]),
            "",
        ]
    return "\n".join(lines)


def sweep(outcome: Sweep) -> str:
    rows = [
        (
            *(f"{row.point[name]:g}" for name in outcome.settings),
            f"{row.counts.precision:.3f}",
            f"{row.counts.recall:.3f}",
            "{:.3f} ({:.2f}-{:.2f})".format(row.counts.f1, *row.f1_interval),
            "{:.3f} ({:.2f}-{:.2f})".format(row.log_loss, *row.log_loss_interval),
            f"{row.named_share:.0%}",
            f"baseline: {row.baseline}" if row.baseline else "recommended" if row.point == outcome.recommended else "",
        )
        for row in outcome.rows
    ]
    header = (*outcome.settings, "Precision", "Recall", "F1 (95%)", "Log loss (95%)", "Named", "")
    lines = [table(header, rows, (len(header) - 1,)), "", f"Recommended: {_settings(outcome.recommended)}."]
    if outcome.held_out_f1 is None:
        lines.append("One labelled shot leaves none to hold out; label more before trusting this.")
    else:
        lines.append(f"On held-out shots: F1 {outcome.held_out_f1:.3f}, log loss {outcome.held_out_log_loss:.3f}.")
    if outcome.is_flat:
        lines.append("The optimum is flat: these shots cannot tell most values apart, so the nearest to yours is kept.")
    if outcome.at_edge:
        lines.append(f"The lowest log loss is at the edge of the values tried for {', '.join(outcome.at_edge)}.")
    return "\n".join(lines)


def _settings(point: Point) -> str:
    return ", ".join(f"{key} = {value:g}" for key, value in point.items())
