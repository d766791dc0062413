"""The command that checks an installation."""

import json
from typing import TYPE_CHECKING

import typer

from pipeline.cli.flags import (
    AsJson,
    BodyDetector,
    Calibration,
    Config,
    Detector,
    Device,
    Embedder,
    Models,
    Sets,
    settings_from,
)
from pipeline.cli.messages import PROGRESS
from pipeline.text.names import printable

if TYPE_CHECKING:
    from pipeline.records.checkup import Checkup

_STATUS_LETTERS, _NAME_LETTERS = 9, 13


def doctor(
    models: Models = None,
    detector: Detector = None,
    embedder: Embedder = None,
    body_detector: BodyDetector = None,
    calibration: Calibration = None,
    config: Config = None,
    device: Device = "auto",
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Try each model and a short made film, and say what to mend."""
    from pipeline.commands.doctor import doctor

    checkup = doctor(
        models=models,
        detector=detector,
        embedder=embedder,
        body_detector=body_detector,
        calibration=calibration,
        config=config,
        device=device,
        settings=settings_from(sets),
        progress=PROGRESS,
    )
    print(json.dumps(checkup.as_dict(), indent=1) if as_json else _table(checkup))
    if not checkup.ok:
        raise typer.Exit(1)


def _table(checkup: "Checkup") -> str:
    lines = [", ".join(f"{package} {version}" for package, version in checkup.versions.items()), ""]
    for check in checkup.checks:
        first, *rest = map(printable, check.message.splitlines())
        lines.append(f"{check.status:{_STATUS_LETTERS}}{check.name:{_NAME_LETTERS}}{first}")
        lines += [" " * (_STATUS_LETTERS + _NAME_LETTERS) + line for line in rest]
    failed = ", ".join(check.name for check in checkup.checks if check.status == "failed")
    return "\n".join([*lines, "", f"To mend before `process` will work: {failed}." if failed else "Ready."])
