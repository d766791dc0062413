"""The quick pass writes an ordinary OUT whose times are marked, and gives way to a full scan."""

import shutil
from contextlib import nullcontext

import pandas as pd
import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.support import DEMO_NAMES, cli, ffmpeg


@pytest.fixture(scope="module")
def keyed(film, tmp_path_factory):
    return ffmpeg("-i", film, "-t 8 -force_key_frames 0,2,4,6", tmp_path_factory.mktemp("keyed") / "film.mp4")


def test_it_names_the_cast_and_its_times_never_pass_for_measured(keyed, cast, tmp_path, notes):
    run = cli("process", keyed, "--cast", cast, "--out", out := tmp_path / "out", "--config", "quick")
    result = OutFolder(out).result()
    assert [sorted(shot.actors) for shot in result.shots if shot.people] == DEMO_NAMES[:4]
    assert result.times_are_estimates and "~" in run.stdout and "times are estimates" in run.stdout + run.stderr
    assert all(
        each.times_are_estimates for each in api.find(out, DEMO_NAMES[0]) + api.find_appearances(out, DEMO_NAMES[0])
    )
    (labels := tmp_path / "labels.csv").write_text("start,end,actors\n0,2,Actor A\n")
    assert "only the quick pass" in str(api.evaluate(out, labels).warnings)
    for refused in (lambda: api.sweep(out, labels), lambda: api.export(out, "labels", tmp_path / "sheet.csv")):
        with pytest.raises(api.SceneActorsError, match="--config default"):
            refused()
    study = api.export(out, "table", tmp_path / "study", progress=notes)
    people, films = (pd.read_csv(study / f"{name}.csv") for name in ("people", "films"))
    assert set(people.status) == {"not measured"} and people.screen_time_s.isna().all()
    assert films.face_time_s.isna().all() and pd.read_csv(study / "shots.csv").empty
    assert "only a quick pass" in notes and not [*study.glob("*.svg")]


def test_a_full_scan_replaces_it_with_its_corrections_and_is_never_replaced_by_it(keyed, tmp_path, notes):
    first = api.process(keyed, out=(out := tmp_path / "out"), config="quick")
    api.name(out, first.tracks[0].person, "Kept")
    api.name(out, f"track:{first.tracks[-1].id}", reject=True)
    full = api.process(keyed, out=out)
    assert not (full.times_are_estimates or full.warnings or OutFolder(out).is_quick)
    assert ("Kept" in full.shots[0].actors, full.shots[-1].people, len(OutFolder(out).scan_keys())) == (True, [], 1)
    assert api.process(keyed, out=out, config="quick", progress=notes) == full and "has had a full scan" in notes
    assert not api.process(keyed, out=out, config="quick", settings={"max_zoom": 1}).times_are_estimates


def test_a_library_is_marked_until_its_full_scans_keep_its_names(keyed, tmp_path, notes):
    (films := tmp_path / "films").mkdir()
    shutil.copy(keyed, films)
    api.batch(films, out := tmp_path / "out", config="quick")
    api.name(out, api.people(out, progress=notes)[0].id, "Kept")
    assert all(person.times_are_estimates for person in api.people(out))
    assert "only a quick pass" in notes and "quick pass" in (out / "index.html").read_text()
    assert api.batch(films, out).skipped == api.batch(films, out, config="default").processed == ["film.mp4"]
    assert ("Kept", False) in [(person.name, person.times_are_estimates) for person in api.people(out)]
    assert "quick pass" not in (out / "index.html").read_text()
    assert api.batch(films, out, config="quick").skipped == ["film.mp4"]


def test_it_resumes_and_is_the_same_on_any_number_of_threads(keyed, tmp_path):
    whole = api.process(keyed, out=tmp_path / "whole", config="quick", settings={"threads": 3})

    def stop(done):
        if done > 3:
            raise KeyboardInterrupt

    class Stopping(api.Progress):
        def stage(self, label, *_, **__):
            return nullcontext(stop if label == "Scanning" else lambda _: None)

    with pytest.raises(KeyboardInterrupt):
        api.process(keyed, out=tmp_path / "out", config="quick", settings={"threads": 1}, progress=Stopping())
    again = api.process(keyed, out=tmp_path / "out", config="quick", settings={"threads": 1})
    assert (again.shots, again.tracks) == (whole.shots, whole.tracks)


def test_corrections_from_a_full_scan_get_another(keyed, tmp_path, notes):
    api.process(keyed, out=(out := tmp_path / "out"))
    api.name(out, "track:1", "Kept")
    OutFolder(out).remove_results()
    result = api.process(keyed, out=out, config="quick", progress=notes)
    assert (result.times_are_estimates, result.tracks[0].actor, "need a full scan" in notes) == (False, "Kept", True)
