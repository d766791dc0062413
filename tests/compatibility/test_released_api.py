"""What has been released keeps working. Add to the lists here with each release, and change nothing in them."""

import inspect
import subprocess
import sys
import typing
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from pydantic import BaseModel

from pipeline import api
from pipeline.cli import app
from pipeline.workflows.demo import portraits

RUN = "models=None, detector=None, embedder=None, calibration=None, config=None, device='auto', settings=None"
SIGNATURES = {
    "process": f"film, cast=None, out=None, *, {RUN}, overwrite=False, progress",
    "batch": f"library, out, *, cast=None, {RUN}, subtitles=False, ray=None, progress",
    "calibrate": "photos, embedder, out, *, models=None, detector=None, config=None, device='auto', mean=None, "
    "std=None, channels=None, scans=(), labels=(), progress",
    "demo": "out='scene-actors-demo', *, models=None, device='auto', progress",
    "evaluate": "outs, labels, *, only=None",
    "export": "out, format, to, *, start_timecode=None, progress",
    "find": "folder, names, *, progress",
    "name": "out, who=None, new_name=None, *, reject=False, unknown=False, corrections=None",
    "sweep": "outs, labels, to=None, *, rho_max=(), admit_below=(), max_views=(), progress",
    "serve": "folder, *, port=None, host='127.0.0.1', browser=True, progress",
    "load_calibration": "path=None",
    "resolve_tracks": "tracks, cast, calibration, parameters=None",
    "FaceEmbedder": "embedder=None, calibration=None, *, models=None, device='auto'",
    "TrackRegistry": "calibration, cast=(), parameters=None",
}
TYPES = """Actor Appearance BatchOutcome Calibration Candidate CastMember Counts Curve EmbedderIdentity Evaluation
Evidence EvidenceDiscounter Face FilmInfo HeldOutReport Identity Label Parameters Person Preprocessing Progress Result
Scene SceneActorsError SharedScene Shot ShotScore SignatureModel Sweep SweepRow TerminalProgress Track TrackState
TrackedFace Traits Verdict View"""
RUN_FLAGS = "--models --detector --embedder --calibration --config --device --set"
FLAGS = {
    "process": f"--cast --out {RUN_FLAGS} --overwrite",
    "batch": f"--out --cast {RUN_FLAGS} --subtitles --ray",
    "calibrate": "--out --embedder --models --detector --config --device --mean --std --channels --scan --labels",
    "demo": "--out --models --device",
    "evaluate": "--labels --only --json",
    "export": "--format --to --start-timecode",
    "find": "--json",
    "name": "--reject --unknown --from",
    "serve": "--port --host --no-browser",
    "sweep": "--labels --to --out --rho-max --admit-below --max-views",
}


@pytest.fixture
def photos(engine, tmp_path):
    """Enough people to calibrate on: the demo's six, each stretched in four ways, and their mirror images."""
    (folder := tmp_path / "photos").mkdir()
    for person, portrait in enumerate(portraits(engine.detector)):
        for shape, size in enumerate([(160, 200), (200, 160), (180, 200), (200, 180)]):
            stretched = cv2.resize(portrait, size)
            for number, photo in enumerate([stretched, np.fliplr(stretched)]):
                cv2.imwrite(str(folder / f"{'ABCDEF'[person]}{'wxyz'[shape]}_{number}.png"), photo)
    return folder


def test_a_program_written_against_the_first_release_runs(photos, tmp_path):
    program = Path(__file__).with_name("released_program.py")
    run = subprocess.run([sys.executable, program, photos, tmp_path], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    assert "missing.mp4" in run.stdout


def test_released_names_are_still_exported():
    assert {*SIGNATURES, *TYPES.split()} <= set(api.__all__) <= set(dir(api))


@pytest.mark.parametrize("name", SIGNATURES)
def test_released_parameters_keep_their_places_and_defaults(name):
    now = inspect.signature(getattr(api, name)).parameters

    def written(each):
        return each.name if each.default is each.empty or each.name == "progress" else f"{each.name}={each.default!r}"

    by_place, _, by_keyword = SIGNATURES[name].partition(", *, ")
    in_order = [written(each) for each in now.values() if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert in_order[: by_place.count(",") + 1] == by_place.split(", ")
    assert set(filter(None, by_keyword.split(", "))) <= set(map(written, now.values()))
    assert {each.name for each in now.values() if each.default is each.empty} <= set(by_place.split(", "))


@pytest.mark.parametrize("command", ["process", "batch"])
def test_a_rescan_is_asked_for_by_name(command):
    assert inspect.signature(getattr(api, command)).parameters["rescan"].default is False
    assert ["--rescan"] in [each.opts for each in typer.main.get_command(app).commands[command].params]


def test_films_at_once_and_the_doctor_are_asked_for_by_name():
    commands = typer.main.get_command(app).commands
    assert inspect.signature(api.batch).parameters["jobs"].default is None
    assert ["--jobs"] in [each.opts for each in commands["batch"].params]
    assert {"models", "device", "config"} <= set(inspect.signature(api.doctor).parameters)
    assert {"--json", "--models", "--device"} <= {flag for each in commands["doctor"].params for flag in each.opts}


@pytest.mark.parametrize("command", FLAGS)
def test_released_flags_are_still_taken(command):
    taken = {flag for each in typer.main.get_command(app).commands[command].params for flag in each.opts}
    assert set(FLAGS[command].split()) <= taken


@pytest.mark.parametrize(
    ("command", "flags", "keywords"),
    [
        (
            "batch",
            "--jellyfin --map-path --extras --no-extras --no-subtitles --forget --prune --dry-run",
            "jellyfin path_maps extras forget prune dry_run",
        ),
        (
            "name",
            "--hide --split --same-film --undo --redo --change --history",
            "split same_film undo redo change progress",
        ),
        ("people", "--json --all", "folder progress"),
        ("export", "--overwrite", "overwrite"),
        ("export", "--person --handles", "person handles"),
        ("batch", "--subtitle-format", "subtitle_format"),
        ("calibrate", "--alone", "alone on_report"),
        ("compare", "--labels --only --json", "first second labels only"),
        ("find", "--appearances", "folder names"),
        ("player", "--to --results --overwrite", "program to results overwrite"),
        ("serve", "--jellyfin --map-path", "jellyfin path_maps"),
    ],
)
def test_released_options_for_libraries_and_undo_are_still_taken(command, flags, keywords):
    options = typer.main.get_command(app).commands[command].params
    assert set(flags.split()) <= {flag for each in options for flag in (*each.opts, *each.secondary_opts)}
    assert set(keywords.split()) <= set(inspect.signature(getattr(api, command)).parameters)
    assert {"history", "Change", "Correction", "LibraryChange", "LibraryPerson", "NameChange"} <= set(api.__all__)


def handed_out_by(thing):
    """The annotations of what a function returns, or of what a class holds and its properties return."""
    if inspect.isfunction(thing):
        return [typing.get_type_hints(thing).get("return")]
    if issubclass(thing, BaseModel):
        held = [field.annotation for field in thing.model_fields.values()]
    else:
        held = list(typing.get_type_hints(thing).values())
    members = [getattr(member, "fget", member) for name, member in vars(thing).items() if not name.startswith("_")]
    return held + [each for member in members if inspect.isfunction(member) for each in handed_out_by(member)]


def our_classes_in(annotation):
    is_ours = inspect.isclass(annotation) and annotation.__module__.startswith(("pipeline", "calibration"))
    return {annotation} if is_ours else set().union(*map(our_classes_in, typing.get_args(annotation)))


def test_every_type_that_the_api_hands_out_is_exported():
    exported = {getattr(api, name) for name in api.__all__}
    handed_out = {kind for thing in exported for hint in handed_out_by(thing) for kind in our_classes_in(hint)}
    assert {api.Result, api.Track, api.Counts, api.SharedScene} <= handed_out <= exported
