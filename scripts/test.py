"""Run the quick tests, setting up whatever is missing first. Arguments go to pytest, and `-m slow` runs the others."""

import os
import shutil
import sys

from environment import ROOT, hand_over, set_up, system_packages

if __name__ == "__main__":
    set_up("test")
    if not shutil.which("ffmpeg"):  # the tests that make films with it skip, and say so
        system_packages("ffmpeg")
    os.chdir(ROOT)
    os.environ["PYTHONUTF8"] = "1"  # the tests write their text files with no encoding named
    hand_over("python", "-m", "pytest", "-m", "not slow", "--numprocesses=auto", "--maxprocesses=8", *sys.argv[1:])
