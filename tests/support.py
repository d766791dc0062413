"""Helpers for running the product and for making films."""

import shutil
import subprocess
import sys

import pytest

from pipeline.workflows import demo
from tests.weights import ROOT, SHARED

FILMS = SHARED / "data" / "films"
COMMAND = [sys.executable, "-m", "pipeline"]
AWKWARD_NAME = "=Ann <b>&|../x"
DEMO_NAMES = [sorted(demo.CAST[face] for face in shot if face < len(demo.CAST)) for shot in demo.SHOTS]

needs_shared = pytest.mark.skipif(not FILMS.is_dir(), reason="needs the footage in ../shared")


def cli(*arguments, **options):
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


def names_by_shot(result):
    return [sorted(shot.actors) for shot in result.shots]
