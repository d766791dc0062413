"""Tables, and the summaries of a result and of a calibration."""

from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from calibration.model import Calibration, HeldOutReport
from pipeline.records.results import Result
from pipeline.text.clock import clock
from pipeline.text.lists import counted
from pipeline.text.shell import command

_MAX_UNNAMED_LISTED = 20
_THREE_TIMES = "Screen time is how long the face shows. In shot and In scene add up the whole shots and scenes with it."
_IN_FRAME = "In frame is screen time, and the time that they are in the picture with no face visible."
_TIMES = {
    "Screen time": "screen_time",
    "In frame": "time_in_frame",
    "In shot": "time_in_shot",
    "In scene": "time_in_scene",
}


def table(header: Sequence[str], rows: Sequence[Sequence[object]], left: Sequence[int] = (0,)) -> str:
    """Right-aligned, but for the columns in `left`."""
    alignment = ["left" if column in left else "right" for column in range(len(header))]
    return tabulate(rows, header, disable_numparse=True, colalign=alignment if rows else None)


def summary(result: Result, out: Path) -> str:
    sizes = [
        counted(len(items), noun)
        for items, noun in ((result.scenes, "scene"), (result.shots, "shot"), (result.tracks, "face track"))
    ]
    lines = [
        f"{clock(result.film.duration)} of film: {', '.join(sizes)}, {counted(len(result.people), 'person', 'people')}."
    ]
    hidden = {person.id for person in [p for p in result.people if not p.name][_MAX_UNNAMED_LISTED:]}
    times = {heading: field for heading, field in _TIMES.items() if result.body_tracks or field != "time_in_frame"}
    rows = [
        (
            person.id,
            person.label_with_role,
            *(f"{'~' * result.times_are_estimates}{getattr(person, field):.1f} s" for field in times.values()),
            person.shots,
            "-" if person.confidence is None else f"{min(person.confidence, 0.99 if person.confidence < 1 else 1):.0%}",
        )
        for person in result.people
        if person.id not in hidden
    ]
    if rows:
        lines += [
            "",
            table(("#", "Person", *times, "Shots", "Confidence"), rows, (1,)),
            "",
            _THREE_TIMES,
            *([_IN_FRAME] if result.body_tracks else []),
        ]
    if hidden:
        lines.append(f"The report lists {len(hidden)} more unnamed people.")
    duplicated = {track.person for track in result.tracks if track.duplicate and track.actor}
    if twice := [person.label for person in result.people if person.id in duplicated]:
        lines.append(f"Twice in one frame (a mirror or a mistake), and counted once: {', '.join(twice)}.")
    if not result.tracks and not result.picture_tracks:
        lines.append("No faces were found.")
    elif not result.cast and (unnamed := next((person.id for person in result.people if not person.name), None)):
        lines.append(f"There is no cast. To name someone: {command('name', out, unnamed, 'Their Name')}")
    for status, heading in (("not seen", "Not seen"), ("not measured", "Not measured (no usable photo)")):
        if names := [member.name for member in result.cast if member.status == status]:
            lines.append(f"{heading}: {', '.join(names)}.")
    return "\n".join(lines)


def calibration_heading(calibration: Calibration) -> str:
    embedder = calibration.embedder
    return f"{embedder.name} ({embedder.preprocessing}): {calibration.faces} faces of {calibration.people} people."


def calibration_summary(calibration: Calibration) -> str:
    lines = [calibration_heading(calibration)]
    if report := calibration.held_out:
        rows = [(name, f"{value:.3f}") for name, value in held_out_figures(report).items()]
        lines += ["", table((f"On {report.people} held-out people", ""), rows), ""]
    return "\n".join(lines)


def held_out_figures(report: HeldOutReport) -> dict[str, float]:
    accepts = {f"True accepts at {100 * float(rate):g}% false": share for rate, share in report.true_accepts.items()}
    return {
        "Log loss": report.log_loss,
        "Brier score": report.brier,
        "Calibration error": report.calibration_error,
    } | accepts
