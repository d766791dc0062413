"""Helpers for running the product and for making films."""

import gc
import io
import shutil
import subprocess
import sys
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from pipeline.cli import main
from pipeline.commands import demo
from pipeline.video.decode import DecodeOptions, Decoder
from tests.weights import ROOT, SHARED

FILMS = SHARED / "data" / "films"
COMMAND = [sys.executable, "-m", "pipeline"]
AWKWARD_NAME = "=Ann <b>&|../x"
DEMO_NAMES = [sorted(demo.CAST[face] for face in shot if face < len(demo.CAST)) for shot in demo.SHOTS]

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names, links, pipes or signals")
needs_shared = pytest.mark.skipif(not FILMS.is_dir(), reason="needs the footage in ../shared")


def cli(*arguments, cwd="."):
    """A command, run in this process to save the seconds that a new one takes to start."""
    words, stdout, stderr, collecting = list(map(str, arguments)), io.StringIO(), io.StringIO(), gc.get_threshold()
    with chdir(cwd), redirect_stdout(stdout), redirect_stderr(stderr), patch("sys.argv", ["scene-actors", *words]):
        with pytest.raises(SystemExit) as leaving:
            main()
        gc.set_threshold(*collecting)
    status = leaving.value.code
    if isinstance(status, str):  # which Python would print as it leaves
        print(status, file=stderr)
        status = 1
    return subprocess.CompletedProcess(words, status, stdout.getvalue(), stderr.getvalue())


def cli_in_new_process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def loopback_only():
    """The words that keep the command after them off the network. Skips the test where that cannot be had."""
    prefix = [sys.executable, ROOT / "scripts" / "loopback_only.py"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace with only loopback")
    return prefix


def ffmpeg(*arguments):
    """Strings are split at spaces; paths are not. Returns the last argument."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    words = [word for each in arguments for word in (each.split() if isinstance(each, str) else [each])]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *words], check=True)
    return arguments[-1]


def first_frame(path):
    with closing(Decoder(path, DecodeOptions(threads=1))) as decoder:
        return next(decoder.frames())[1]


def read_timeline(path):
    """By OpenTimelineIO and its adapters, which are independent of our writers."""
    return pytest.importorskip("opentimelineio").adapters.read_from_file(str(path))


def git(*arguments):
    """What it prints. Skips the test in a copy that has no history."""
    run = shutil.which("git") and subprocess.run(["git", *arguments], capture_output=True, cwd=ROOT)
    return run.stdout.decode() if run and not run.returncode else pytest.skip("needs the git history")


def names_by_shot(result):
    return [sorted(shot.actors) for shot in result.shots]
