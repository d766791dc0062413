"""Arguments and flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pipeline.base.errors import plain_errors

if TYPE_CHECKING:
    from pipeline.records.options import RunOptions

Outs = Annotated[list[Path], Argument(metavar="OUT...", help="Folders that `process` wrote.")]
LABEL_FILES = "A CSV of start,end,actors,optional, a filled-in sheet from `export`, or an ELAN .eaf file."
LABELS = Option(metavar="FILE", help=f"{LABEL_FILES} One for each OUT, in order.")
Labels = Annotated[list[Path], LABELS]
Models = Annotated[
    Path | None, Option(metavar="DIR", help="Folder of model files. Default: $SCENE_ACTORS_MODELS, else a cache.")
]
Detector = Annotated[
    str | None, Option(metavar="NAME|FILE", help="yunet (default), buffalo_l, buffalo_sc or an ONNX file.")
]
Embedder = Annotated[
    str | None, Option(metavar="NAME|FILE", help="sface (default), buffalo_l, buffalo_sc or an ONNX file.")
]
BodyDetector = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="Finds people whose face does not show: yolox (default), none or an ONNX file."),
]
Calibration = Annotated[
    str | None, Option(metavar="FILE", help="From `calibrate`; or 'film' to fit a rough one from the film.")
]
Config = Annotated[str | None, Option(metavar="NAME|FILE", help="quick, fast, default, thorough or a TOML file.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the models run.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override one setting. May be repeated.")]
Rescan = Annotated[
    bool, Option("--rescan", help="Scan again if the stored scan is older, damaged or lacks bodies. Keeps corrections.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]


def settings_from(sets: list[str] | None) -> dict[str, str]:
    pairs = (text.partition("=") for text in sets or [])
    return {key.strip().replace("-", "_"): value.strip() for key, _, value in pairs}


@plain_errors()
def _run_options(
    models: Models = None,
    detector: Detector = None,
    embedder: Embedder = None,
    body_detector: BodyDetector = None,
    calibration: Calibration = None,
    config: Config = None,
    device: Device = "auto",
    sets: Sets = None,
) -> "RunOptions":
    from pipeline.files.config import load_options

    return load_options(
        models=models,
        detector=detector,
        embedder=embedder,
        body_detector=body_detector,
        calibration=calibration,
        config=config,
        device=device,
        settings=settings_from(sets),
    )


def with_run_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the flags of `_run_options` in place of the command's `options`, and pass it what they make."""
    flags, own = inspect.signature(_run_options).parameters, inspect.signature(command).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        options = _run_options(**{name: given.pop(name) for name in flags})
        command(**given, options=options)

    shown = [each for name in own for each in (flags.values() if name == "options" else [own[name]])]
    run.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in shown])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in shown}
    return run


OnlyThem = Annotated[bool, Option("--only-them", help="Only shots with nobody else in them.")]
Scale = Annotated[list[str] | None, Option(metavar="close-up|medium|wide", help="Only such shots. Repeatable.")]
MinLength = Annotated[float | None, Option(metavar="SECONDS", help="Only appearances that last this long.")]
MinProbability = Annotated[float | None, Option(metavar="P", help="Only appearances that are this sure, from 0 to 1.")]
