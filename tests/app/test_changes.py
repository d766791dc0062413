import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.film.resolving import LoadedFilm
from tests.app.client import App
from tests.library.made_library import add_film, listed, names
from tests.synthetic import ANN


@contextmanager
def results_held_back(app):
    """As on a feature film, where several answers can come before the first one's result."""
    release = threading.Event()
    app.worker._thread.submit(release.wait)
    try:
        yield
    finally:
        release.set()
    app.worker.finish()


def actors(out):
    return {track.id: track.actor for track in OutFolder(out).result().tracks}


def test_a_change_is_stored_before_its_result_and_says_what_it_did(out):
    app = App(out)
    with results_held_back(app):
        saved = app.tab().answer(name="Zoë", tracks=[8])
        assert saved["change"]["description"] == "Zoë, 1 track (was Person 6)"
        assert ([each.name for each in OutFolder(out).corrections()], actors(out)[8]) == (["Zoë"], None)
        assert (app.worker.is_busy, app.tab().data["applied_change"]) == (True, 0)
    assert app.said() == [
        "Person 6 became Zoë: 1 track, 2.0 s.",
        "Other tracks changed as a consequence:",
        "  Person 6 became Zoë: 1 track, 2.0 s.",
    ]
    assert (app.tab().data["applied_change"], "Zoë" in (out / "report.html").read_text()) == (1, True)


def test_a_result_that_a_kill_left_behind_is_finished_by_the_next_start(out, tmp_path):
    app = App(out)
    with results_held_back(app):
        app.tab().answer(name="Zoë", person=6)
        killed = shutil.copytree(out, tmp_path / "killed")
    App(killed).worker.finish()
    assert (actors(killed)[8], OutFolder(killed).unapplied_file.exists()) == ("Zoë", False)


def test_a_change_can_be_undone_after_a_restart_and_people_get_their_numbers_back(out):
    before, app = (out / "actors.json").read_bytes(), App(out)
    app.tab().answer(name="Actor A", person=1)
    app.worker.finish()
    merged, again = (out / "actors.json").read_bytes(), App(out)
    assert [change["number"] for change in again.ask("films/film/history")] == [1]
    for is_redo, expected in ((False, before), (True, merged)):
        assert again.tab().undo(1, is_redo)["change"]["is_undone"] != is_redo
        again.worker.finish()
        assert (out / "actors.json").read_bytes() == expected


def test_naming_a_person_leaves_alone_what_was_just_said_of_their_tracks(tmp_path):
    out = add_film(tmp_path, "a", [0], shots_each=6)
    app = App(out)
    with results_held_back(app):
        tab = app.tab()
        tab.answer("reject", tracks=[1])
        app.tab().answer(name="Bob", tracks=[2])
        assert tab.answer(name="An", person=1)["spared"] == 2
        assert tab.answer(name="Ann", person=1)["spared"] == 2
    assert actors(out) == {2: "Bob", 3: "Ann", 4: "Ann", 5: "Ann", 6: "Ann"}
    assert tab.answer(name="Anne", person=1)["tracks"] == [3, 4, 5, 6]  # the tab is now well out of date


def test_tabs_and_the_command_line_lose_nothing(tmp_path):
    out = add_film(tmp_path, "a", range(9))
    apps = App(out), App(out)
    tabs = [app.tab() for app in apps]

    def name(person):
        return (
            tabs[person % 3].answer(name=f"N{person}", person=person)
            if person % 3 < 2
            else api.name(out, person, f"N{person}")
        )

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(name, range(1, 10)))
    assert not [line for app in apps for line in app.said() if "do not show" in line]
    assert OutFolder(out).result().labels() == {person: f"N{person}" for person in range(1, 10)}
    assert sorted(change.number for change in api.history(out)) == list(range(1, 10))


def test_a_correction_that_comes_while_a_result_is_made_is_not_lost(out, monkeypatch):
    app, resolve = App(out), LoadedFilm.resolve
    tab = app.tab()

    def overtaken(*arguments):
        monkeypatch.setattr(LoadedFilm, "resolve", resolve)
        tab.answer(name="From the app", person=6)
        return resolve(*arguments)

    monkeypatch.setattr(app.worker, "warm", lambda _: None)
    monkeypatch.setattr(app.worker, "after_film_change", lambda _: None)
    monkeypatch.setattr(LoadedFilm, "resolve", overtaken)
    api.name(out, "Actor A", "From the command")
    assert {"From the command", "From the app"} <= set(actors(out).values())


def test_a_page_from_before_a_new_run_cannot_name_the_wrong_track(film, cast, out):
    app = App(out)
    stale = app.tab().answer_for(name="Ann", tracks=[3])
    api.process(film, cast, out, settings={"max_gap_s": 0.3})
    assert app.request("films/film/answers", stale).status_code == 409
    assert not (out / "corrections.csv").exists()


def test_a_failure_to_write_the_result_is_shown_and_loses_nothing(out):
    app = App(out)
    (out / "appearances.csv").unlink()
    (out / "appearances.csv").mkdir()
    app.tab().answer(name="Zoë", person=6)
    assert "Your change is saved, but the results do not show it yet" in app.said()[-1]
    assert "Zoë" not in [person["name"] for person in app.tab().data["people"]]
    app.worker.finish()
    (out / "appearances.csv").rmdir()
    app.tab()
    app.worker.finish()
    assert actors(out)[8] == "Zoë"


def test_another_persons_label_merges_and_a_new_one_splits(tmp_path):
    out = add_film(tmp_path, "a", range(5))
    app = App(out)
    app.tab().answer(name="person 5", person=1)
    app.worker.finish()
    app.tab().answer("split", tracks=[1])
    app.worker.finish()
    assert OutFolder(out).result().labels() == {number: f"Person {number}" for number in (2, 3, 4, 5, 6)}


def test_two_films_merged_people_are_not_taken_for_one(tmp_path):
    outs = [add_film(tmp_path, "a", [0, 1]), add_film(tmp_path, "b", [2, 3])]
    api.people(tmp_path)
    for out in outs:
        api.name(out, 2, "Person 1")
    assert sorted(listed(tmp_path).values()) == [(None, "a"), (None, "b")]


ANSWERS = st.tuples(
    st.sampled_from([("name", "Ann"), ("name", "New"), ("unknown", ""), ("reject", "")]), st.integers(1, 9)
)


@pytest.mark.slow
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ANSWERS, min_size=1, max_size=4, unique_by=lambda answer: answer[1]))
def test_the_app_and_the_command_give_the_same_result(tmp_path_factory, answers):
    top = tmp_path_factory.mktemp("both")
    by_app = add_film(top, "a", [0, 1, 2], cast=[ANN], shots_each=2)
    by_command, app = shutil.copytree(by_app, top / "copy"), App(by_app)
    for (action, name), track in answers:
        app.tab().answer(action, name, tracks=[track])
        app.worker.finish()
        api.name(by_command, f"track:{track}", name or None, reject=action == "reject", unknown=action == "unknown")
        assert OutFolder(by_app).result() == OutFolder(by_command).result()


def test_library_changes_reach_every_film_and_can_be_undone(tmp_path):
    for title, people in (("a", [0, 1]), ("b", [0, 2]), ("c", [0])):
        add_film(tmp_path, title, people)
    app = App(tmp_path)
    assert app.change("name", "L1", name="Ann")["change"]["description"] == "L1 is Ann"
    assert app.said() == ["Results changed in a, b, c."]
    app.change("split", "L1", film=app.tab("c").id)
    app.change("hide", "L2")
    assert names(tmp_path) == {"a": ["Ann"], "b": ["Ann", None], "c": [None]}
    assert [(each["id"], each["name"]) for each in app.ask("hidden")] == [("L2", None)]
    again = App(tmp_path)
    for change in again.ask("history"):
        again.change("undo", change=change["number"])
    assert names(tmp_path) == {"a": [None, None], "b": [None, None], "c": [None]}


def test_a_name_given_in_one_film_carries_and_a_later_one_for_the_library_holds(tmp_path):
    for title in "ab":
        add_film(tmp_path, title, [0])
    app = App(tmp_path)
    app.tab("a").answer(name="Ann", person=1)
    assert "Results changed in b." in app.said()
    app.tab("a").answer(name="Anna", person=1)
    app.change("name", "L1", name="Anne")
    assert names(tmp_path) == {"a": ["Anne"], "b": ["Anne"]}


def test_a_merge_leaves_alone_what_was_just_said_of_the_other_persons_tracks(tmp_path):
    out = add_film(tmp_path, "a", [0, 1], shots_each=5)
    app = App(out)
    with results_held_back(app):
        tab = app.tab()
        tab.answer("reject", tracks=[1])
        tab.answer(name="Bob", tracks=[2])
        tab.answer(name="Person 1", person=2)
    assert actors(out) == {2: "Bob", **dict.fromkeys(range(3, 12), "Person 1")}


def test_a_films_answer_waits_for_the_librarys_change_that_frees_its_name(tmp_path):
    add_film(tmp_path, "a", [0, 1])
    add_film(tmp_path, "b", [0])
    app = App(tmp_path)
    app.tab("a").answer(name="Ann", person=1)
    app.worker.finish()
    tab = app.tab("a")
    app.ask("changes", {"action": "name", "person": "Ann", "name": "Bea"})
    tab.answer(name="Ann", person=2)
    app.worker.finish()
    assert names(tmp_path) == {"a": ["Bea", "Ann"], "b": ["Bea"]}


def test_commands_finish_what_a_kill_left_behind(tmp_path):
    for title in "ab":
        add_film(tmp_path / "live", title, [0])
    app = App(tmp_path / "live")
    with results_held_back(app):
        app.tab("a").answer(name="Old", person=1)
        one, other = (shutil.copytree(tmp_path / "live", tmp_path / name) for name in ("one", "other"))
    assert "Old" in api.export(one / "a-actors", "vtt", tmp_path / "a.vtt").read_text()
    api.name(other, "L1", "New")
    App(other).worker.finish()
    assert names(other) == {"a": ["New"], "b": ["New"]}


def test_merging_two_who_share_a_frame_gets_a_warning(out):
    app = App(out)
    app.tab().answer(name="Actor A", person=1)
    assert app.said()[-1].startswith("Warning: Actor A is now twice in one frame, at 0:00:01.")
