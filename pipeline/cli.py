"""The command line. Each command imports its workflow only when run, which keeps --help instant."""

import io
import json
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.errors import SceneActorsError
from pipeline.progress import TerminalProgress

if TYPE_CHECKING:
    from pipeline.results import Result

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PROGRESS = TerminalProgress()

Out = Annotated[Path, Argument(metavar="OUT", help="A folder that `process` wrote.")]
Outs = Annotated[list[Path], Argument(metavar="OUT...", help="Folders that `process` wrote.")]
Labels = Annotated[list[Path], Option(metavar="CSV", help="start,end,actors,optional. One for each OUT, in order.")]
Models = Annotated[
    Path | None, Option(metavar="DIR", help="Folder of model files. Default: $SCENE_ACTORS_MODELS, else a cache.")
]
Detector = Annotated[
    str | None, Option(metavar="NAME|FILE", help="yunet (default), buffalo_l, buffalo_sc or an ONNX file.")
]
Embedder = Annotated[
    str | None, Option(metavar="NAME|FILE", help="sface (default), buffalo_l, buffalo_sc or an ONNX file.")
]
Calibration = Annotated[
    str | None, Option(metavar="FILE", help="From `calibrate`; or 'film' to fit a rough one from the film.")
]
Config = Annotated[str | None, Option(metavar="NAME|FILE", help="fast, default, thorough or a TOML file.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the models run.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override one setting. May be repeated.")]
Values = Annotated[str, Option(metavar="A,B,...", help="Values to try.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"scene-actors {version('scene-actors')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Who is on screen in a film, when, and how sure. Runs locally."""


@app.command()
def process(
    film: Annotated[Path, Argument(metavar="FILM")],
    cast: Annotated[
        Path | None, Option(metavar="DIR", help="Name.jpg files or Name/ folders. Default: Kodi's or Jellyfin's.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where results go. Default: ./<film>-actors.")] = None,
    models: Models = None,
    detector: Detector = None,
    embedder: Embedder = None,
    calibration: Calibration = None,
    config: Config = None,
    device: Device = "auto",
    sets: Sets = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace another film's results in OUT.")] = False,
) -> None:
    """Find who is on screen in a film, and when."""
    from pipeline.workflows.process import default_out, process

    out = out or default_out(film)
    result = process(
        film,
        cast,
        out,
        models=models,
        detector=detector,
        embedder=embedder,
        calibration=calibration,
        config=config,
        device=device,
        settings=_pairs(sets),
        overwrite=overwrite,
        progress=_PROGRESS,
    )
    _show_result(result, out)


@app.command()
def calibrate(
    photos: Annotated[Path, Argument(metavar="PHOTOS", help="Name/ folders, or Name_1.jpg, Name_2.jpg.")],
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
    labels: Annotated[list[Path] | None, Option(metavar="CSV", help="One for each --scan, in order.")] = None,
) -> None:
    """Fit an embedder's similarities to probabilities."""
    from pipeline.output import terminal
    from pipeline.workflows.calibrate import calibrate, plot_path

    profile = calibrate(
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
        progress=_PROGRESS,
    )
    _warn(profile.warnings)
    print(f"{terminal.calibration(profile)}\nWrote {out} and {plot_path(out)}")


@app.command()
def evaluate(
    outs: Outs,
    labels: Labels,
    only: Annotated[str | None, Option(metavar="NAME,NAME", help="Expect only these people to be found.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score results against labelled shots."""
    from pipeline.output import terminal
    from pipeline.workflows.evaluate import evaluate

    scored = evaluate(outs, labels, only=only.split(",") if only else None)
    _warn(scored.warnings)
    print(json.dumps(scored.as_dict(), indent=1) if as_json else terminal.evaluation(scored))


@app.command()
def sweep(
    outs: Outs,
    labels: Labels,
    to: Annotated[
        Path | None, Option("--to", "--out", metavar="DIR", help="Where files go. Default: the first OUT.")
    ] = None,
    rho_max: Values = "",
    admit_below: Values = "",
    max_views: Values = "",
) -> None:
    """Try values of rho_max against labelled shots."""
    from pipeline.output import terminal
    from pipeline.workflows.sweep import sweep, sweep_folder

    outcome = sweep(
        outs,
        labels,
        to,
        rho_max=_numbers(rho_max),
        admit_below=_numbers(admit_below),
        max_views=_numbers(max_views),
        progress=_PROGRESS,
    )
    folder = sweep_folder(outs, labels, to)
    print(terminal.sweep(outcome))
    print(f"Wrote {folder / 'sweep.csv'} and {folder / 'sweep.png'}. To use it: --config {folder / 'sweep.toml'}")


@app.command()
def name(
    out: Out,
    person: Annotated[str | None, Argument(metavar="[PERSON]", help="A person's number or name, or track:N.")] = None,
    new_name: Annotated[str | None, Argument(metavar="[NAME]", help="Giving two people one name merges them.")] = None,
    reject: Annotated[bool, Option("--reject", help="It is not a face.")] = False,
    unknown: Annotated[bool, Option("--unknown", help="It is nobody in the cast.")] = False,
    corrections: Annotated[
        Path | None, Option("--from", metavar="FILE", help="Corrections saved from the report.")
    ] = None,
) -> None:
    """Name a person or correct a track.

    With OUT alone, apply OUT/corrections.csv as it stands.
    """
    from pipeline.workflows.correct import name

    _show_result(name(out, person, new_name, reject=reject, unknown=unknown, corrections=corrections), out)


@app.command()
def export(
    out: Out,
    format: Annotated[str, Option(metavar="vtt|edl|otio|mot|video|cast")],
    to: Annotated[Path, Option(metavar="PATH", help="The file to write; for cast, a folder.")],
    start_timecode: Annotated[
        str | None, Option(metavar="HH:MM:SS:FF", help="For edl and otio. ;FF is drop-frame.")
    ] = None,
) -> None:
    """Write a result as subtitles, markers, a video or a cast."""
    from pipeline.workflows.export import export

    print(f"Wrote {export(out, format, to, start_timecode=start_timecode, progress=_PROGRESS)}")


@app.command()
def batch(
    library: Annotated[Path, Argument(metavar="LIBRARY")],
    out: Annotated[Path, Option(metavar="DIR", help="Where results go, outside the library.")],
    cast: Annotated[
        Path | None, Option(metavar="DIR", help="Photos for all films, or Jellyfin's metadata/People.")
    ] = None,
    models: Models = None,
    detector: Detector = None,
    embedder: Embedder = None,
    calibration: Calibration = None,
    config: Config = None,
    device: Device = "auto",
    sets: Sets = None,
    subtitles: Annotated[
        bool, Option("--subtitles", help="Put a who-is-here subtitle track beside each film.")
    ] = False,
    ray: Annotated[str | None, Option(metavar="local|ADDRESS", help="Run the films as Ray tasks.")] = None,
) -> None:
    """Process every film in a Kodi or Jellyfin library."""
    from pipeline.workflows.batch import batch

    outcome = batch(
        library,
        out,
        cast=cast,
        models=models,
        detector=detector,
        embedder=embedder,
        calibration=calibration,
        config=config,
        device=device,
        settings=_pairs(sets),
        subtitles=subtitles,
        ray=ray,
        progress=_PROGRESS,
    )
    for title, names in outcome.without_photo.items():
        print(f"No photo in {title}: {', '.join(names)}")
    for title, reason in outcome.failed.items():
        print(f"Failed: {title}\n  {reason}")
    print(
        f"{len(outcome.processed)} processed, {len(outcome.skipped)} skipped as finished, {len(outcome.failed)} failed."
    )
    print(f"Index: {outcome.index}")
    raise typer.Exit(1 if outcome.failed else 0)


@app.command()
def find(
    folder: Annotated[Path, Argument(metavar="DIR", help="The --out folder of `batch`.")],
    names: Annotated[list[str], Argument(metavar="NAME...", help="Actors or roles.")],
    as_json: AsJson = False,
) -> None:
    """List the scenes in which people appear together."""
    from pipeline.output.terminal import table
    from pipeline.timecode import clock
    from pipeline.workflows.find import find

    scenes = find(folder, names, progress=_PROGRESS)
    if as_json:
        print(json.dumps([asdict(scene) for scene in scenes], indent=1))
        return
    rows = [
        (scene.film, scene.scene, clock(scene.start), clock(scene.end), ", ".join(scene.actors)) for scene in scenes
    ]
    print(
        table(("Film", "Scene", "Start", "End", "Who"), rows, (0, 4))
        if rows
        else f"No scene has {' and '.join(names)}."
    )


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where the film, cast and results go.")] = Path(
        "scene-actors-demo"
    ),
    models: Models = None,
    device: Device = "auto",
) -> None:
    """Generate a short synthetic film and process it."""
    from pipeline.workflows.demo import demo

    result = demo(out, models=models, device=device, progress=_PROGRESS)
    print("A synthetic film, made from one still photo.")
    _show_result(result, out)


def _pairs(sets: list[str] | None) -> dict[str, str]:
    return {
        key.strip().replace("-", "_"): value.strip() for key, _, value in (text.partition("=") for text in sets or [])
    }


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError as error:
        raise SceneActorsError(f'"{text}" is not a list of numbers. Write, for example, 0.3,0.5,0.7.') from error


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _show_result(result: "Result", out: Path) -> None:
    from pipeline.output.terminal import summary

    _warn(result.warnings)
    print(f"{summary(result)}\nReport: {out / 'report.html'}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show is no reason to fail
    try:
        app(prog_name="scene-actors")
    except SceneActorsError as error:
        sys.exit(f"Error: {error}")
    except SystemExit as leaving:
        if leaving.code == 130:  # Ctrl-C. All finished work is stored, so do not wait for the worker threads.
            print("\nStopped. The same command resumes an unfinished scan.", file=sys.stderr, flush=True)
            os._exit(130)
        raise
