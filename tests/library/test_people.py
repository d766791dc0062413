"""One set of people across a library."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.film.subtitles import sidecar_of
from pipeline.outputs import vtt
from pipeline.text.shell import shell_word
from tests.library.made_library import add_film, files, lead, listed, names
from tests.support import AWKWARD_NAME, cli, needs_linux
from tests.synthetic import CALIBRATION, actor, like, person

UNNAMED = {"a": [None, None], "b": [None, None, None], "c": [None], "d": [None]}
CLUSTERS = {"L1": (None, "abc"), "L2": (None, "ab"), "L3": (None, "b"), "L4": (None, "d")}


def test_people_are_listed_longest_first_and_found_by_id(top):
    everyone = json.loads(cli("people", top, "--json").stdout)
    assert [(p["id"], p["name"], p["screen_time"], len(p["films"])) for p in everyone] == [
        ("L1", None, 48, 3),
        ("L2", None, 28, 2),
        ("L3", None, 12, 1),
        ("L4", None, 12, 1),
    ]
    assert {Path(scene.film).name for scene in api.find(top, ["l1"])} == {"a", "b", "c"}
    assert {Path(scene.film).name for scene in api.find(top, ["L3"])} == {"b"}


def test_a_name_reaches_every_film_and_touches_no_other(top):
    untouched, before = files(top / "d-actors"), OutFolder(top / "b-actors").result()
    assert api.name(top, "L1", "Ann").films == ["a", "b", "c"]
    assert names(top) == {**UNNAMED, "a": ["Ann", None], "b": ["Ann", None, None], "c": ["Ann"]}
    assert listed(top) == {**CLUSTERS, "L1": ("Ann", "abc")}
    assert files(top / "d-actors") == untouched
    after = OutFolder(top / "b-actors").result()
    assert [t for t in after.tracks if t.actor is None] == [t for t in before.tracks if t.person != 1]
    assert all(0.9 < t.probability < 1 and not t.corrected for t in after.tracks if t.actor)
    assert "Ann" in (top / "b-actors" / "appearances.csv").read_text()
    assert len(api.find(top, ["ann"])) == len(api.find(top, ["L1"])) > 0


def test_a_name_spelt_two_ways_can_be_made_one(top):
    api.name(top / "a-actors", 1, "ann ray")
    api.name(top / "b-actors", 1, "Ann Ray")
    assert listed(top)["L1"] == ("Ann Ray", "abc")
    api.name(top, "L1", "Ann Ray")
    assert [names(top)[film][0] for film in "abc"] == ["Ann Ray"] * 3
    assert api.name(top, "L1", "Ann Ray").description == "Nothing new was said."


@needs_linux
@pytest.mark.parametrize(("part", "who"), [("", "L1"), ("a-actors", "1")])
def test_the_undo_hint_can_be_pasted_whatever_the_folder_is_called(top, part, who):
    folder = top.rename(top.with_name(top.name + " it's caf\udce9 $x")) / part
    hint = next(line for line in cli("name", folder, who, "Ann").stdout.splitlines() if "--undo" in line)
    words = subprocess.check_output(["bash", "-c", "printf '%s\\n' " + hint.partition("scene-actors name ")[2]])
    assert words.splitlines()[:2] == [os.fsencode(folder), b"--undo"]


def test_a_mistyped_folder_is_called_that(tmp_path):
    with pytest.raises(api.SceneActorsError, match="nowhere: no such folder"):
        api.name(tmp_path / "nowhere", "L1", "Ann")


def test_a_film_added_later_gets_the_names_and_moves_nobody(top):
    api.name(top, "L1", "Ann")
    api.name(top, "L2", reject=True)
    untouched = files(top / "a-actors")
    add_film(top, "0", [4, 1, 0])
    new = max(listed(top), key=lambda who: int(who[1:]))
    assert listed(top) == {"L1": ("Ann", "0abc"), "L3": (None, "b"), "L4": (None, "d"), new: (None, "0")}
    assert names(top)["0"] == [None, "Ann"]
    assert files(top / "a-actors") == untouched


def test_a_look_alike_is_not_named(top):
    api.name(top, "L1", "Ann")
    add_film(top, "e", [like(person(0), 0.5, person(5)), 1])
    assert listed(top)["L2"] == (None, "abe")
    assert names(top)["e"] == [None, None]


def test_people_are_merged_by_id_or_by_name(top):
    api.name(top, "L4", "L2")
    assert listed(top) == {"L1": (None, "abc"), "L2": (None, "abd"), "L3": (None, "b")}
    api.name(top, "L4", "Bo")  # an id that was merged away still means its person
    api.name(top, "L3", "bo")
    assert listed(top) == {"L1": (None, "abc"), "L2": ("Bo", "abd")}
    assert names(top)["b"] == ["Bo", None]


def test_one_films_mistake_is_split_off_and_can_be_named(top):
    api.name(top, "L1", "Ann")
    assert api.name(top, "Ann", split="c").films == ["c"]
    assert lead(top) == {"a": "Ann", "b": "Ann", "c": None, "d": None}
    [other] = [key for key, (_, films) in listed(top).items() if films == "c"]
    api.name(top, other, "Cy")
    assert lead(top) == {"a": "Ann", "b": "Ann", "c": "Cy", "d": None}


def test_a_name_given_in_one_film_carries_and_is_taken_back(top):
    api.name(top / "b-actors", 1, "Ann")
    assert lead(top) == {"a": "Ann", "b": "Ann", "c": "Ann", "d": None}
    assert listed(top)["L1"] == ("Ann", "abc")
    api.name(top / "b-actors", "Ann", "Anne")
    assert lead(top) == {"a": "Anne", "b": "Anne", "c": "Anne", "d": None}
    (top / "b-actors" / "corrections.csv").unlink()
    api.name(top / "b-actors")
    assert (names(top), listed(top)) == (UNNAMED, CLUSTERS)


@pytest.mark.parametrize("source", ["library", "film"])
@pytest.mark.parametrize("said", [{"new_name": "Cy"}, {"unknown": True}])
def test_correcting_the_librarys_name_in_one_film_changes_that_film_alone(top, source, said):
    api.name(top, "L1", "Ann") if source == "library" else api.name(top / "b-actors", 1, "Ann")
    assert api.name(top / "a-actors", "Ann", **said).people[0].name == said.get("new_name")
    assert lead(top) == {"a": said.get("new_name"), "b": "Ann", "c": "Ann", "d": None}
    assert listed(top)["L1"] == ("Ann", "bc")
    assert api.name(top / "a-actors", undo=True).people[0].name == "Ann"
    assert listed(top) == {**CLUSTERS, "L1": ("Ann", "abc")}


@pytest.mark.parametrize("said", [{"new_name": "Cy"}, {"unknown": True}])
def test_correcting_one_track_leaves_the_librarys_name_on_the_others(top, said):
    api.name(top, "L1", "Ann")
    result = api.name(top / "b-actors", "track:1", **said)
    assert [track.actor for track in result.tracks[:5]] == [said.get("new_name"), "Ann", "Ann", "Ann", "Ann"]
    assert lead(top) == {"a": "Ann", "b": "Ann", "c": "Ann", "d": None}


def test_the_later_word_holds_between_a_film_and_the_library(top):
    api.name(top / "a-actors", 1, "Ann")
    api.name(top, "Ann", "Ann Ray")
    assert lead(top) == {"a": "Ann Ray", "b": "Ann Ray", "c": "Ann Ray", "d": None}
    api.name(top / "a-actors", "Ann Ray", "Ann")
    assert lead(top) == {"a": "Ann", "b": "Ann", "c": "Ann", "d": None}


def test_splitting_off_the_film_that_gave_the_name_leaves_it_to_the_rest(top):
    api.name(top / "a-actors", 1, "Ann")
    api.name(top, "Ann", split=top / "a-actors")
    assert lead(top) == {"a": None, "b": "Ann", "c": "Ann", "d": None}


def test_a_photo_names_only_films_that_list_the_actor(top):
    add_film(top, "e", [0, 5], [actor("Ann", person(0))])
    add_film(top, "f", [0], [api.Actor("Ann", role="Queen")])
    everyone = {each.id: each for each in api.people(top)}
    assert lead(top) == {"a": None, "b": None, "c": None, "d": None, "e": "Ann", "f": "Ann"}
    assert (everyone["A1"].name, len(everyone["A1"].films), everyone["L1"].suggestions) == ("Ann", 2, ["Ann"])
    assert [Path(scene.film).name for scene in api.find(top, ["Queen"])] == ["f"]
    api.name(top, "Ann", "Ann Ray")
    assert OutFolder(top / "f-actors").result().people[0].label_with_role == "Ann Ray (Queen)"
    assert [(c.name, c.photos, c.status) for c in OutFolder(top / "e-actors").result().cast] == [("Ann Ray", 1, "seen")]


def test_an_actor_is_found_by_each_of_their_roles(tmp_path):
    add_film(tmp_path, "a", [0], [replace(actor("Ann", person(0)), role="Queen / Beggar")])
    assert [len(api.find(tmp_path, [role])) for role in ("queen", "Beggar", "Queen / Beggar")] == [1, 1, 1]


@pytest.mark.parametrize("name", ["library-names.json", "library.sqlite", "a-actors/library.json"])
def test_no_export_replaces_a_librarys_files(top, name):
    with pytest.raises(api.SceneActorsError, match="would be lost"):
        api.export(top / "b-actors", "vtt", top / name, overwrite=True)


def test_a_listed_actor_with_no_photo_is_suggested_and_not_named(tmp_path):
    top = tmp_path / "out"
    for title, people, cast in (("a", [0, 1], "XY"), ("b", [0, 2], "X"), ("c", [3, 1], "Y"), ("d", [4], "")):
        add_film(top, title, people, [api.Actor(name) for name in cast])
    assert {p.id: p.suggestions for p in api.people(top) if p.suggestions} == {"L1": ["X"], "L2": ["Y"]}
    assert not any(name for people in names(top).values() for name in people)


def test_the_longest_seen_of_a_films_own_people_is_suggested(tmp_path):
    add_film(tmp_path, "a", range(6), [api.Actor("X")])
    assert {p.id: p.suggestions for p in api.people(tmp_path) if p.suggestions} == {"L1": ["X"]}


def test_screen_times_keep_up_with_the_films_and_count_only_the_folder_asked_for(top):
    def times(folder):
        return {p.name or p.id: p.screen_time for p in api.people(folder)}

    add_film(top / "show", "e", [1, 0])
    api.name(top, "L3", "L4")
    api.name(top, "L1", "Ann")
    shutil.rmtree(top / "c-actors")
    assert times(top) == {"Ann": 48, "L2": 44, "L4": 24}
    assert times(top / "show") == {"L2": 16, "Ann": 12}
    assert f"name {shell_word(top / 'show')} L2 " in cli("people", top / "show").stdout


@pytest.mark.parametrize("harm", ["deleted", "garbled", "cut short"])
def test_a_lost_index_loses_no_id_and_no_name(top, harm):
    api.name(top, "L2", "Bo")
    api.name(top / "c-actors", 1, "Ann")
    api.name(top, "Ann", split="b")
    before, index = (listed(top), names(top)), top / "library.sqlite"
    content = index.read_bytes()
    index.unlink() if harm == "deleted" else index.write_bytes(b"x" * 9999 if harm == "garbled" else content[:9000])
    assert (listed(top), names(top)) == before


@pytest.mark.parametrize("lost", ["library.json", "alone.json"])
def test_a_films_lost_file_is_made_again(top, lost):
    api.name(top, "L3", "Cy")
    (top / "b-actors" / lost).write_text("{")
    assert listed(top) == {**CLUSTERS, "L3": ("Cy", "b")}
    api.name(top, undo=True)
    assert names(top) == UNNAMED


def test_names_outlive_the_films_that_gave_them(top):
    api.name(top / "b-actors", 1, "Ann")
    api.name(top / "b-actors", 3, "Cy")
    shutil.rmtree(top / "b-actors")
    assert listed(top)["L1"] == ("Ann", "ac")
    add_film(top, "e", [2])
    assert listed(top)["L3"] == ("Cy", "e")


def test_names_follow_a_moved_folder_a_new_scan_and_another_library(top, tmp_path):
    api.name(top, "L1", "Ann")
    api.name(top, "Ann", split="c")
    (top / "a-actors").rename(top / "x")
    (top / "c-actors").rename(top / "a-actors")
    (top / "x").rename(top / "c-actors")
    add_film(top, "b", [0, 1, 2], [actor("Bo", person(1))])
    assert listed(top)["L1"] == ("Ann", "ab")
    assert names(top) == {"a": [None], "b": ["Ann", "Bo", None], "c": ["Ann", None], "d": [None]}
    shutil.copytree(top / "c-actors", tmp_path / "other" / "c-actors")
    assert api.name(tmp_path / "other" / "c-actors").people[0].name == "Ann"
    assert [each.name for each in api.people(tmp_path / "other")] == ["Ann", None]


def test_a_film_in_use_gets_its_name_afterwards(top, monkeypatch):
    monkeypatch.setattr("pipeline.people.updating.WAIT_FOR_FILM_S", 0)
    with OutFolder(top / "c-actors").locked():
        assert api.name(top, "L1", "Ann").films == ["a", "b"]
    assert listed(top)["L1"] == ("Ann", "abc")
    assert lead(top)["c"] == "Ann"


def test_faces_from_another_embedder_are_not_compared(top):
    other = CALIBRATION.model_copy(update={"embedder": CALIBRATION.embedder.model_copy(update={"sha256": "1" * 64})})
    add_film(top, "e", [0], calibration=other)
    assert "cannot be compared" in cli("people", top).stderr
    assert list(listed(top).values()).count((None, "e")) == 1
    assert listed(top).items() > CLUSTERS.items()


def test_the_index_page_and_our_sidecar_keep_up(tmp_path):
    top, films = tmp_path / "out", tmp_path / "films"
    outs = [OutFolder(add_film(top, title, [0])) for title in "abc"]
    (top / "index.html").write_text("<footer><code>scene-actors find DIR NAME NAME</code></footer>")  # as released
    films.mkdir()
    for out in outs[:2]:
        sidecar_of(Path(out.summary().film.path)).write_bytes(vtt.by_scene(out.summary()).encode())
    api.name(outs[0].path, 1, AWKWARD_NAME)
    page = BeautifulSoup((top / "index.html").read_text(), "html.parser")
    assert [AWKWARD_NAME in card.text for card in page.select(".card")] == [True] * 4
    assert {path.name: "=Ann &lt;b" in path.read_text() for path in films.iterdir()} == {
        "a.Actors.und.vtt": True,
        "b.Actors.und.vtt": True,
    }


def test_the_index_page_offers_to_name_only_someone_unnamed(tmp_path):
    def hints():
        return [code.text for code in BeautifulSoup(page.read_text(), "html.parser").select("#people code")]

    add_film(tmp_path, "a", [0, 1])
    page = tmp_path / "index.html"
    page.write_text("<footer><code>scene-actors find DIR NAME NAME</code></footer>")
    cli("name", tmp_path, "L1", "Ann")
    assert hints() == ['scene-actors name DIR L2 "Their Name"']
    cli("name", tmp_path, "L2", "Bo")
    assert hints() == []


def test_searching_a_plain_folder_writes_nothing(tmp_path):
    add_film(tmp_path, "a", [0], [actor("Ann", person(0))])
    before = sorted(tmp_path.rglob("*"))
    assert len(api.find(tmp_path, ["Ann"])) == len(api.find(tmp_path / "a-actors", ["Ann"])) == 1
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["1", "Ann"], "number within one film"),
        (["L1", "Person 3"], "number within one film"),
        (["L1", "5"], "number within one film"),
        (["A1", "Ann"], "nobody in it"),
        (["L99", "Ann"], "nobody in it"),
        (["L1", "L99"], "nobody in it"),
        (["L1", "--split", "d"], "fits none of the films with L1. Give one of: a, b, c"),
        (["L4", "--split", "d"], "in no other film"),
        (["--undo"], "no change to undo"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(top, words, message):
    run = cli("name", top, *words)
    assert (run.returncode, message in run.stderr, "Traceback" in run.stderr) == (1, True, False)
    assert api.history(top) == []


def test_a_folder_with_no_results_is_not_made_a_library(tmp_path):
    for call in (api.people, lambda folder: api.name(folder, "L1", "Ann")):
        with pytest.raises(api.SceneActorsError, match="holds no results"):
            call(tmp_path)
    assert not list(tmp_path.iterdir())


SAYINGS = st.sampled_from(
    [*({"new_name": name} for name in ("Ann", "Bo", "L1", "L4")), {"reject": True}, {"unknown": True}, {"split": "b"}]
)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["L1", "L2", "L3", "L4", "Ann"]), SAYINGS), min_size=2, max_size=6))
def test_undo_and_redo_pass_through_every_earlier_state(made, sayings):
    with tempfile.TemporaryDirectory() as folder:
        top = shutil.copytree(made, Path(folder) / "out")

        def state():
            return listed(top), [OutFolder(top / f"{title}-actors").result() for title in "abcd"]

        states = [state()]
        for who, said in sayings:
            try:
                api.name(top, who, **said)
            except api.SceneActorsError:
                assert state() == states[-1]
            if len(api.history(top)) == len(states):
                states.append(state())
        for earlier in reversed(states[:-1]):
            api.name(top, undo=True)
            assert state() == earlier
        for later in states[1:]:
            api.name(top, redo=True)
            assert state() == later
