"""Hints can be pasted as they are."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
import typer

from pipeline.cli import app
from pipeline.text import shell
from tests.support import cli, needs_linux
from tests.weights import ROOT


@pytest.mark.parametrize("how", ["on the PATH", "off the PATH", "behind another install", "with no command"])
def test_a_hint_starts_this_very_install(how, tmp_path, monkeypatch):
    monkeypatch.delenv("SCENE_ACTORS_LAUNCHER")
    own = sysconfig.get_path("scripts")
    monkeypatch.setenv("PATH", own if how == "on the PATH" else str(tmp_path))
    if how == "behind another install":
        (tmp_path / os.path.basename(shutil.which("scene-actors", path=own))).touch(0o755)  # noqa: PTH119
    if how == "with no command":
        monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    hint = shell.command("--version")
    assert (hint == "scene-actors --version") == (how == "on the PATH")
    assert subprocess.check_output(hint.removeprefix("& "), shell=True).startswith(b"scene-actors 0.")


def test_pip_is_this_environments():
    assert sys.executable in shell.pip("install", "a[b]")


@needs_linux
def test_the_summarys_hints_name_the_launcher_and_the_folder(clip, made_scans, tmp_path, monkeypatch):
    (launcher := tmp_path / "my clone" / "run.sh").parent.mkdir()
    launcher.write_text('#!/bin/sh\nprintf "%s|" "$@"')
    launcher.chmod(0o755)
    monkeypatch.setenv("SCENE_ACTORS_LAUNCHER", str(launcher))
    out = tmp_path / "it's $HOME; out"
    hints = re.findall(r"To [\w ]+: (.*)", cli("process", clip, "--out", out).stdout)
    pasted = [subprocess.check_output(hint, shell=True, text=True) for hint in hints]
    assert pasted == [f"name|{out}|1|Their Name|", f"serve|{out}|"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (r"C:\Films\a.mkv", r"C:\Films\a.mkv"),
        (r"C:\My Films\Tom & Jerry's", '"C:\\My Films\\Tom & Jerry\'s"'),
        ("onnxruntime-gpu[cuda,cudnn]", '"onnxruntime-gpu[cuda,cudnn]"'),
        ("$(calc) “a”", '"`$(calc) `“a`”"'),
        ("", '""'),
    ],
)
def test_words_for_windows(text, word, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell.shell_word(text) == word


def test_no_message_spells_a_command_for_itself():
    """The players' own messages and the exported files are read elsewhere, and keep the program's plain name."""
    spelt = re.compile(rf"scene-actors ({'|'.join(typer.main.get_command(app).commands)})\b|\bpip (un)?install")
    for path in (path for folder in ("pipeline", "calibration") for path in (ROOT / folder).rglob("*.py")):
        if not {"players", "exports"} & set(path.relative_to(ROOT).parts):
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
            docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
            texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
            assert not [text for text in texts if spelt.search(str(text))], path
