"""Every change, to a film, a library or the labels, is stored, undone and overtaken by the same rules."""

import stat

import pytest

from pipeline import api
from pipeline.film.casting import enrol_cast
from pipeline.film.folder import OutFolder
from pipeline.identity.questions import questions
from tests import synthetic
from tests.app.client import App
from tests.library.made_library import add_film, listed
from tests.outs import synthetic_out
from tests.support import cli, needs_linux
from tests.synthetic import close_ups, like, person, views_of
from tests.workflows.following import behind_sound


@pytest.mark.parametrize("in_film", [True, False])
def test_a_redo_brings_back_what_was_undone_last(in_film, tmp_path):
    out = add_film(tmp_path, "a", [0, 1, 2])
    folder, people = (out, [1, 2, 3]) if in_film else (tmp_path, list(listed(tmp_path)))
    for who, name in zip(people, ["Ann", "Bo", "Cy"], strict=True):
        api.name(folder, who, name)
    api.name(folder, undo=True, change=2)
    api.name(folder, undo=True, change=1)
    api.name(folder, redo=True)
    assert [change.is_undone for change in api.history(folder)] == [False, True, False]


def test_a_librarys_history_has_its_films_corrections_and_labels(tmp_path):
    out = add_film(tmp_path, "a", [0, 1])
    api.name(tmp_path, "L1", "Ann")
    api.name(out, 2, "Bo")
    (app := App(tmp_path)).tab("a").label(1, ["Ann"])
    app.worker.finish()
    assert [change.action for change in api.history(tmp_path)] == ["name", "correct", "label"]
    for left in ([False, True], [True, True]):
        api.name(tmp_path, undo=True)
        assert [change.is_undone for change in api.history(out)] == left
    assert ([each.name for each in OutFolder(out).result().people], app.tab("a").labels) == (["Ann", None], {})


def test_naming_a_person_confirms_none_of_their_tracks(tmp_path):
    doubtful = like(person(0), 0.4, person(9))
    out = synthetic_out(tmp_path / "out", synthetic.scan(*close_ups([*views_of(person(0), 6, 20), doubtful])), cast=())
    before = OutFolder(out).result()
    doubt = before.tracks[-1].person_probability
    assert before.tracks[-1].person == 1 and doubt < 0.95
    after = api.name(out, 1, "Ann")
    assert [(track.actor, track.corrected) for track in after.tracks] == 7 * [("Ann", False)]
    assert after.tracks[-1].probability == pytest.approx(doubt, abs=0.05)
    assert any(after.tracks[-1].id in question.tracks for question in questions(after))
    assert api.name(out, "track:7", "Ann").tracks[-1].probability == 1


def test_one_tab_cannot_erase_anothers_label(out):
    app = App(out)
    one, other = app.tab(), app.tab()
    mine = one.label(1, ["Actor A"]).json["change"]["number"]
    assert other.label(1, ["Actor B"]).status_code == 409
    other.label(2, ["Actor B"])
    one.undo(mine)
    assert {shot: label["actors"] for shot, label in app.tab().labels.items()} == {"2": ["Actor B"]}


def test_one_tab_cannot_replace_a_name_that_it_has_not_seen(tmp_path):
    add_film(tmp_path, "a", [0])
    app, unnamed = App(tmp_path), {"action": "name", "person": "L1", "expects": [None, False]}
    assert [app.request("changes", unnamed | {"name": name}).status_code for name in ("Ann", "Bo")] == [200, 409]
    app.worker.finish()
    assert listed(tmp_path) == {"L1": ("Ann", "a")}


def test_a_change_that_comes_during_a_run_is_applied_by_that_run(film, cast, out, monkeypatch, notes):
    def meanwhile(*arguments):
        api.name(out, "Actor A", "Ann", progress=notes)
        return enrol_cast(*arguments)

    monkeypatch.setattr("pipeline.changes.command._WAIT_FOR_LOCK_S", 0)
    monkeypatch.setattr("pipeline.film.processor.enrol_cast", meanwhile)
    assert "Ann" in api.process(film, cast, out).shots[0].actors
    assert "will show your corrections when that ends" in notes


def test_the_app_applies_a_change_once_the_film_is_free(out, monkeypatch):
    monkeypatch.setattr("pipeline.app.worker.WAIT_FOR_FILM_S", 0)
    app = App(out)
    with OutFolder(out).locked():
        app.tab().answer("name", "Ann", person=1)
        assert any("is being processed" in line for line in app.said()) and app.worker.is_busy
    app.worker.resume(app.served.all()["film"])
    app.worker.finish()
    assert (OutFolder(out).result().people[0].name, app.worker.is_busy) == ("Ann", False)


def test_an_export_after_a_killed_name_has_the_name(out, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("pipeline.film.publishing.report_html", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        api.name(out, "Actor A", "Ann")
    cli("export", out, "--format", "edl", "--to", tmp_path / "markers.edl")
    assert "Ann" in (tmp_path / "markers.edl").read_text()


def test_labels_follow_a_remux(clip, cast, tmp_path, made_scans):
    api.process(clip, cast, out := tmp_path / "out")
    (tab := App(out).tab()).label(1, ["Actor A"])
    tab.label(2, ["Actor A", "Actor B"])
    before, labels = api.evaluate(out, out / "shot-labels.csv").total, App(out).tab().labels
    assert api.process(behind_sound(clip, tmp_path / "late.mkv", 1.75), out=out).shots[0].start > 1.7
    assert api.evaluate(out, out / "shot-labels.csv").total == before
    assert App(out).tab().labels == labels


def test_a_rerun_keeps_the_cast_until_it_is_dropped(film, out, notes, no_decoding):
    before = OutFolder(out).result()
    again = api.process(film, out=out, progress=notes)
    assert (again.people, again.cast, "Keeping the cast" in notes) == (before.people, before.cast, True)
    assert api.process(film, out=out, no_cast=True).cast == api.process(film, out=out).cast == []


@needs_linux
def test_a_change_keeps_a_files_mode_and_writes_through_a_link(out, tmp_path):
    api.name(out, "Actor A", "First")
    (out / "corrections.csv").symlink_to((out / "corrections.csv").rename(tmp_path / "kept.csv"))
    (out / "report.html").chmod(0o600)
    api.name(out, "Actor B", "Second")
    assert "Second" in (tmp_path / "kept.csv").read_text()
    assert stat.S_IMODE((out / "report.html").stat().st_mode) == 0o600


def test_corrections_in_a_code_page_are_never_misread_in_silence(out):
    api.name(out, "Actor A", "Slot")
    path = out / "corrections.csv"
    path.write_bytes(path.read_text().replace("Slot", "Анна").encode("cp1251"))
    assert any("UTF-8" in warning for warning in api.name(out).warnings)
