"""A library whose films last long enough to catch their workers in the act."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.support import DEMO_NAMES, ffmpeg, names_by_shot

TITLES = ["a.mp4", "b.mp4", "c.mp4"]
LOOPS = 6  # a scan must outlast the time between two workers' starts


def long_library(film, cast, folder, **settings):
    """With each film's actors.json from a run of one film at a time."""
    library = folder / "library"
    shutil.copytree(cast, library / ".actors")
    for title in TITLES:
        ffmpeg(f"-stream_loop {LOOPS - 1} -i", film, "-c copy", library / title)
    assert api.batch(library, folder / "alone", jobs=1, settings=settings).processed == TITLES
    assert names_by_shot(OutFolder(folder / "alone" / "a.mp4-actors").result()) == DEMO_NAMES * LOOPS
    return library, results(folder / "alone")


def results(out):
    return {path.parent.name: path.read_bytes() for path in out.glob("*/actors.json")}


def scanning(processes, out):
    """The OUT of each of these processes that is part of the way through a scan."""
    found = {}
    for process in processes:
        with suppress(OSError, ValueError, psutil.Error):
            for path in (Path(file.path) for file in process.open_files()):
                is_scan = path.suffix == ".sqlite" and path.parent.parent == out
                if is_scan and 0 < float((path.parent / ".progress").read_text()) < 0.9:
                    found[process] = path.parent
    return found


def until(found, batch):
    """What `found` gives once it gives anything, while `batch` runs."""
    while not (result := found()):
        assert batch.poll() is None, batch.communicate()
        time.sleep(0.02)
    return result
