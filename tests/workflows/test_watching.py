"""Passes over a watched library."""

import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from pipeline import api
from pipeline.batch import watching
from pipeline.batch.remembered import recall
from pipeline.records.watching import Report
from tests.app.client import App


class Watched:
    def __init__(self, root, clip, monkeypatch):
        self.library, self.out, self.clip, self.report = root / "films", root / "out", clip, Report()
        self.ran, self.ran_quick, self.meanwhile = [], [], lambda: None
        self.library.mkdir()
        recall(self.out, {"library": self.library}, ()).remember(self.out)
        monkeypatch.setattr(watching, "run_here", self._run_here)
        monkeypatch.setattr(watching, "_SETTLED_AFTER_S", -60)

    def _run_here(self, jobs, tick):
        for job in jobs:
            tick()
            (self.ran_quick if job.setup.options.settings.quick else self.ran).append(job.title)
            self.meanwhile()
            yield job, job.run()

    def add(self, name, age_s=0, content=None):
        (path := self.library / name).write_bytes(content or self.clip.read_bytes() + name.encode())
        os.utime(path, (time.time() - age_s,) * 2)

    def look(self, interval_s=300):
        """The titles of the full scans, after any quick passes."""
        self.ran, self.ran_quick = [], []
        while self.one_pass(interval_s).is_quick_pass:
            pass
        return self.ran

    def one_pass(self, interval_s=300):
        sent = []
        watching.Pass(self.out, self.report, interval_s, sent.append).run()
        self.report = sent[-1]
        return self.report


@pytest.fixture
def watched(clip, tmp_path, monkeypatch, made_scans):
    return Watched(tmp_path, clip, monkeypatch)


def test_the_newest_go_first_and_an_idle_pass_writes_nothing(watched):
    watched.add("a.mp4", 300), watched.add("b.mp4", 100), watched.add("c.mp4", 200)
    assert watched.look() == ["b.mp4", "c.mp4", "a.mp4"] and len(api.people(watched.out)[0].films) == 3

    def written():
        return {path: path.stat().st_mtime_ns for path in watched.out.rglob("[!.]*.*") if path.is_file()}

    before = written()
    assert (watched.look(), watched.report.finished_count, written()) == ([], 3, before)


def test_every_new_film_gets_a_quick_pass_and_then_what_was_watched_goes_first(watched):
    watched.add("a.mp4", 300), watched.add("b.mp4", 100), watched.add("c.mp4", 200)
    assert watched.one_pass().has_more_to_do and (watched.ran_quick, watched.ran) == (["b.mp4", "c.mp4", "a.mp4"], [])
    api.name(watched.out, "L1", "Kept")
    App(watched.out).ask(App(watched.out).tab("a.mp4").path + "/ways")
    assert (watched.look(), watched.ran_quick) == (["a.mp4", "b.mp4", "c.mp4"], [])
    assert not [*watched.out.rglob(".quick")] and "Kept" in [person.name for person in api.people(watched.out)]


def test_a_file_that_is_growing_waits_and_its_results_stand(watched, monkeypatch):
    watched.add("a.mp4"), watched.look()
    monkeypatch.setattr(watching, "_SETTLED_AFTER_S", 3600)
    for size in (1000, 2000):
        watched.add("a.mp4", content=watched.clip.read_bytes()[:size])
        assert (watched.look(), watched.report.growing) == ([], ["a.mp4"]) and api.people(watched.out)
    watched.add("a.mp4"), watched.look()
    assert (watched.look(), watched.report.growing, watched.report.failed) == (["a.mp4"], [], {})


def test_a_broken_film_is_tried_again_only_when_it_changes(watched):
    watched.add("bad.mp4", content=b"junk"), watched.add("good.mp4", 100)
    assert (watched.look(), watched.ran_quick) == (["good.mp4"], ["bad.mp4", "good.mp4"])
    assert watched.look() == [] and "bad.mp4" in watched.report.failed["bad.mp4"].reason
    watched.add("bad.mp4")
    assert (watched.look(), watched.report.failed) == (["bad.mp4"], {})


def test_a_share_may_go_in_the_middle_and_come_back(watched):
    watched.add("a.mp4"), watched.look(), watched.add("b.mp4")
    away = watched.library.with_name("away")
    watched.meanwhile = lambda: (watched.library.rename(away), watched.library.mkdir())
    watched.look()
    assert watched.look() == [] and "no films" in watched.report.faults[0] and api.people(watched.out)
    watched.library.rmdir(), away.rename(watched.library)
    watched.meanwhile = lambda: None
    assert (watched.look(), watched.report.faults, watched.report.failed) == (["b.mp4"], [], {})


def test_a_new_episode_does_not_wait_for_the_backlog(watched):
    watched.add("a.mp4", 100), watched.add("b.mp4", 200), watched.one_pass()
    watched.meanwhile = lambda: watched.add("new.mp4")
    assert (watched.one_pass(0).has_more_to_do, watched.ran) == (True, ["a.mp4"])
    watched.meanwhile = lambda: None
    assert (watched.look(0), watched.report.has_more_to_do) == (["new.mp4", "b.mp4"], False)


def test_every_library_of_the_dir_is_watched(watched, clip, tmp_path):
    (tmp_path / "shows").mkdir()
    shutil.copy(clip, tmp_path / "shows/e.mp4")
    recall(watched.out, {"library": tmp_path / "shows"}, ()).remember(watched.out)
    watched.add("a.mp4", 100)
    assert watched.look() == ["e.mp4", "a.mp4"]


def test_a_locked_database_gets_its_own_remedy(watched, monkeypatch):
    watched.add("a.mp4"), watched.look()
    monkeypatch.setattr("pipeline.people.database._WAIT_S", 0)
    with closing(sqlite3.connect(watched.out / "library.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(api.SceneActorsError, match="nobrl") as raised:
            api.people(watched.out)
    assert "space" not in str(raised.value)
