"""The commands that measure and tune."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.base.errors import SceneActorsError
from pipeline.cli.flags import LABEL_FILES, LABELS, AsJson, Config, Detector, Device, Embedder, Labels, Models, Outs
from pipeline.cli.messages import PROGRESS, warn
from pipeline.text.shell import shell_word

Values = Annotated[str, Option(metavar="A,B,...", help="Values to try.")]
Only = Annotated[str | None, Option(metavar="NAME,NAME", help="Expect only these people to be found.")]


def calibrate(
    photos: Annotated[
        Path, Argument(metavar="PHOTOS", help="Name/ folders, Name_1.jpg files, or an .npz of embeddings.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The calibration to write.")],
    embedder: Embedder = None,
    models: Models = None,
    detector: Detector = None,
    config: Config = None,
    device: Device = "auto",
    mean: Annotated[float | None, Option(help="Input is (pixel - mean) / std. Default: try the usual ones.")] = None,
    std: Annotated[float | None, Option(help="See --mean.")] = None,
    channels: Annotated[str | None, Option(metavar="rgb|bgr", help="The order that the embedder expects.")] = None,
    scan: Annotated[list[Path] | None, Option(metavar="OUT", help="Add faces from this scan. May be repeated.")] = None,
    labels: Annotated[
        list[Path] | None, Option(metavar="FILE", help=f"{LABEL_FILES} One for each --scan, in order.")
    ] = None,
    alone: Annotated[bool, Option("--alone", help="Save time by not running the default embedder beside it.")] = False,
) -> None:
    """Fit an embedder's similarities to probabilities, and set it beside the default."""
    from pipeline.cli import terminal, tuning
    from pipeline.measure.calibrate import calibrate, plot_path, trade_off_path

    reports: list[str] = []
    calibration = calibrate(
        photos,
        embedder,
        out,
        models=models,
        detector=detector,
        config=config,
        device=device,
        mean=mean,
        std=std,
        channels=channels and channels.lower(),
        scans=scan or (),
        labels=labels or (),
        alone=alone,
        on_report=lambda report: reports.append(tuning.calibration_report(report)),
        progress=PROGRESS,
    )
    warn(calibration.warnings)
    # With scans, the calibration's own figures are from other pairs than the comparison's.
    print(terminal.calibration_summary(calibration) if scan else f"{terminal.calibration_heading(calibration)}\n")
    print(*reports, f"Wrote {out}, {plot_path(out)} and {trade_off_path(out)}", sep="\n")


def evaluate(
    outs: Outs,
    labels: Annotated[list[Path] | None, LABELS] = None,
    scenes: Annotated[
        list[Path] | None, Option(metavar="CSV", help="earliest,latest,required. One for each OUT, in order.")
    ] = None,
    only: Only = None,
    as_json: AsJson = False,
) -> None:
    """Score results against labelled shots or scenes."""
    from pipeline.cli import verdicts
    from pipeline.measure.evaluate import evaluate

    scored = evaluate(outs, labels or (), only=only.split(",") if only else None, scenes=scenes or ())
    warn([*scored.warnings, *verdicts.corrections_inside(scored.corrected if as_json else [])])
    print(json.dumps(scored.as_dict(), indent=1) if as_json else verdicts.evaluation(scored))


def compare(
    outs: Annotated[
        list[Path], Argument(metavar="OUT OUT...", help="Two runs of a film, A then B. Add a pair for each other film.")
    ],
    labels: Annotated[list[Path], Option(metavar="FILE", help=f"{LABEL_FILES} One for each film.")],
    only: Only = None,
    as_json: AsJson = False,
) -> None:
    """Say whether run B is better than run A on the same labels."""
    from pipeline.cli import verdicts
    from pipeline.measure.compare import compare

    compared = compare(outs[::2], outs[1::2], labels, only=only.split(",") if only else None)
    corrected = compared.first.corrected + compared.second.corrected
    warn([*compared.warnings, *verdicts.corrections_inside(corrected if as_json else [])])
    print(json.dumps(compared.as_dict(), indent=1) if as_json else verdicts.comparison(compared))


def sweep(
    outs: Outs,
    labels: Labels,
    to: Annotated[Path | None, Option(metavar="DIR", help="Where files go. Default: the first OUT.")] = None,
    rho_max: Values = "",
    admit_below: Values = "",
    max_views: Values = "",
) -> None:
    """Try values of rho_max against labelled shots."""
    from pipeline.cli import tuning
    from pipeline.measure.sweep import sweep, sweep_folder

    outcome = sweep(
        outs,
        labels,
        to,
        rho_max=_numbers(rho_max),
        admit_below=_numbers(admit_below),
        max_views=_numbers(max_views),
        progress=PROGRESS,
    )
    folder = sweep_folder(outs, to)
    use = (
        f"To use it: --config {shell_word(folder / 'sweep.toml')}" if outcome.recommended else "No config was written."
    )
    print(f"{tuning.sweep(outcome)}\nWrote {folder / 'sweep.csv'} and {folder / 'sweep.png'}. {use}")


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError as error:
        raise SceneActorsError(f'"{text}" is not a list of numbers. Write, for example, 0.3,0.5,0.7.') from error
