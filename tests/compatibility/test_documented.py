"""What the manual shows works: today's manual, and each release's, which is read from the git history."""

import ast
import inspect
import re
import subprocess
import sys
import typing
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from pydantic import BaseModel

from pipeline import api
from pipeline.cli import app
from pipeline.commands.demo import portraits
from tests.support import git
from tests.weights import ROOT

RELEASES = re.findall(r"^## \S+ \(\S+, commit (\w+)\)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
COMMANDS = typer.main.get_command(app).commands
FLAG = r"(?<![\w-])--[a-z][a-z-]*"
# Where the API's keyword is not the flag's own name. It has no use for a flag that only chooses what is printed.
KEYWORDS = {"--set": "settings", "--map-path": "path_maps", "--no-browser": "browser", "--from": "corrections"}
KEYWORDS |= {"--scan": "scans"} | dict.fromkeys(["--json", "--all", "--history", "--appearances"])


@cache
def manual(commit):
    if commit == "today":
        return "\n".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    return git("grep", "-h", "", commit, "--", "README.md", "docs/*.md")


def flags_of(*commands):
    return {flag for name in commands for each in COMMANDS[name].params for flag in (*each.opts, *each.secondary_opts)}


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


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_program_written_against_the_first_release_runs(photos, tmp_path):
    program = Path(__file__).with_name("released_program.py")
    run = subprocess.run([sys.executable, program, photos, tmp_path], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    assert "missing.mp4" in run.stdout


@pytest.mark.parametrize("commit", ["today", *RELEASES])
def test_every_command_and_flag_that_it_shows_is_taken(commit):
    text = re.sub(r"\n {8}(?=\[)", " ", manual(commit))  # a usage that runs on
    shown = re.findall(r"^ {4}(?:scene-actors|scripts/run\.sh) (\w+)([^#\n]*)", text, re.MULTILINE)
    shown += [each for each in re.findall(r"`(?:scene-actors )?(\w+) ([^`\n]*)`", text) if each[0] in COMMANDS]
    assert len(shown) > 10
    for command, rest in shown:
        assert set(re.findall(FLAG, rest)) <= flags_of(command), command + rest
    of_others = {
        "--sub-auto",
        "--no-ordered-chapters",
        "--script",
        "--disable-usage-stats",
        "--include-dashboard",
        "--prefer-binary",
    }
    assert set(re.findall(f"(?<=`){FLAG}", text)) - of_others <= {"--help", "--version", *flags_of(*COMMANDS)}


@pytest.mark.parametrize("commit", ["today", *RELEASES])
def test_every_call_type_and_field_that_it_shows_is_there(commit):
    page = re.search(r"^# Python API$(.*?)(?=^# [A-Z]|\Z)", manual(commit), re.MULTILINE | re.DOTALL)[1]
    assert set(re.findall(r"\bapi\.(\w+)", page) + re.findall(r"`([A-Z][a-z]\w+)[`(]", page)) <= {
        *api.__all__,
        *("None", "ValueError"),
    }
    calls = [each for each in re.findall(r"`(\w+)(\(.*?\))`", page) if each[0] in api.__all__]
    assert len(calls) > 5
    for name, arguments in calls:
        call = ast.parse(name + arguments.replace(", ...)", ")").replace("(...)", "()"), mode="eval").body
        inspect.signature(getattr(api, name)).bind_partial(*call.args, **{each.arg: None for each in call.keywords})
    for name, listed in re.findall(r"`([A-Z]\w+)`: (`.*?)(?:\. | \|)", page):
        kind = getattr(api, name)
        assert set(re.findall(r"`(\w+)`", listed)) <= {*dir(kind), *typing.get_type_hints(kind)}, name


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_a_function_with_the_same_options(command):
    flags = [each.opts[0] for each in COMMANDS[command].params if each.opts[0].startswith("--")]
    keywords = {KEYWORDS.get(flag, flag[2:].replace("-", "_")) for flag in flags} - {None}
    function = api.find_appearances if command == "find" else getattr(api, command)
    assert keywords <= set(inspect.signature(function).parameters)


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
