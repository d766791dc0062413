"""A person is an identity that has a name. Two people may share a name, and one may have several spellings."""

import shutil
import sys

import pytest

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.changes import in_film
from pipeline.film.folder import OutFolder
from pipeline.film.resolving import LoadedFilm
from pipeline.people import helpers
from pipeline.records.cast import Actor
from tests.library.made_library import add_film, lead, listed, names
from tests.synthetic import actor, person


def named(top):
    return sorted(each for each in listed(top).values() if each[0])


def test_outside_ids_part_namesakes_and_their_name_is_refused(tmp_path):
    for title, face, tmdb in (("a", 0, "1"), ("b", 1, "2"), ("c", 0, "1")):
        add_film(tmp_path, title, [face], [actor("Sam Lee", person(face))], ids={"Sam Lee": {"tmdb": tmdb}})
    assert named(tmp_path) == [("Sam Lee", "ac"), ("Sam Lee", "b")]
    one, other = sorted(listed(tmp_path))
    for ask in (lambda: api.name(tmp_path, "sam lee", "Ann"), lambda: api.find(tmp_path, ["Sam Lee"])):
        with pytest.raises(api.SceneActorsError, match=f"2 people: {one}.* {other}"):
            ask()
    api.name(tmp_path, other, "Bo")
    assert lead(tmp_path) == {"a": "Sam Lee", "b": "Bo", "c": "Sam Lee"}


def test_one_outside_id_joins_spellings_even_where_there_is_no_photo(tmp_path):
    for title, name, photos in (("a", "Han Ji-woo", [person(0)]), ("b", "Han Ji-u", [person(0)]), ("c", "Ji Han", [])):
        add_film(tmp_path, title, [0], [actor(name, *photos)], ids={name: {"tmdb": "501"}})
    assert named(tmp_path) == [("Han Ji-woo", "abc")]
    assert lead(tmp_path)["b"] == "Han Ji-u"


@pytest.mark.parametrize("name", ["Narrator", "HOST", "Man 2", "Guard #3", "Unknown"])
def test_a_generic_name_joins_nothing(name, tmp_path):
    for title, face in (("a", 0), ("b", 1)):
        add_film(tmp_path, title, [face], [actor(name, person(face))])
    assert named(tmp_path) == [(name, "a"), (name, "b")]


def test_a_numbered_person_of_two_films_is_two_people(tmp_path):
    for title, face in (("a", 0), ("b", 1)):
        api.name(add_film(tmp_path / "out", title, [face]), "track:1", "Person 4")
    assert {films for _, films in listed(tmp_path / "out").values()} == {"a", "b"}


def test_taking_a_name_away_does_not_undo_a_merge(top):
    api.name(top, "L2", "Ann")
    api.name(top, "L4", "Ann")
    api.name(top, "Ann", unknown=True)
    assert listed(top)["L2"] == (None, "abd")
    assert "L4" not in listed(top)


@pytest.mark.parametrize("in_film", [True, False])
def test_a_listed_role_names_its_actor_unless_two_have_it(in_film, tmp_path):
    cast = [Actor("Ann", role="The Baker"), Actor("Bo", role="Guard"), Actor("Cy", role="Guard")]
    out = add_film(tmp_path, "a", [0, 1], cast)
    assert list(listed(tmp_path)) == ["L1", "L2"]
    api.name(*((out, 1) if in_film else (tmp_path, "L1")), "the baker")
    assert [(each.name, each.role) for each in OutFolder(out).result().people] == [("Ann", "The Baker"), (None, None)]
    with pytest.raises(api.SceneActorsError, match=r"Bo.* Cy"):
        api.name(*((out, 2) if in_film else (tmp_path, "L2")), "Guard")


def test_a_photo_that_comes_after_a_typed_name_splits_nobody(top):
    api.name(top, "L1", "Red Shirt")
    for title, people in (("a", [0, 1]), ("b", [0, 1, 2])):
        add_film(top, title, people, [actor("Joey", person(0))])
    assert named(top) == [("Red Shirt", "abc")]


def test_a_copy_of_an_out_is_not_counted_and_takes_over_if_the_original_goes(top):
    before = api.people(top)
    shutil.copytree(top / "a-actors", top / "a-actors.bak")
    assert api.people(top) == before
    shutil.rmtree(top / "a-actors")
    assert api.people(top) == before


@pytest.mark.parametrize("is_another_machine", [False, True])
def test_two_copies_of_a_library_give_strangers_different_ids(is_another_machine, top, tmp_path, monkeypatch):
    copy, known = shutil.copytree(top, tmp_path / "copy"), set(listed(top))
    add_film(top, "e", [5])
    [here] = set(listed(top)) - known
    if is_another_machine:
        monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    add_film(copy, "f", [6])
    [there] = set(listed(copy)) - known
    assert here != there


def test_an_old_names_file_that_is_put_back_gives_no_id_again_and_is_not_lost(top):
    old = (top / "library-names.json").read_bytes()
    out = add_film(top, "e", [5])
    api.name(out, 1, "Eve")
    (top / "library-names.json").write_bytes(old)
    add_film(top, "f", [6])
    assert named(top) == [("Eve", "e")]
    assert names(top)["f"] == [None]
    assert (top / "library-names.unused.json").read_bytes() == old


def test_confirming_a_photos_name_does_not_hide_them_with_the_rest_of_their_cluster(tmp_path):
    add_film(tmp_path, "a", [0], [actor("Ann", person(0))])
    add_film(tmp_path, "b", [0])
    api.name(tmp_path, "L1", reject=True)
    api.name(tmp_path / "a-actors", "Ann", "Ann")
    assert names(tmp_path) == {"a": ["Ann"], "b": []}


def test_a_name_that_is_edited_by_hand_reaches_every_film(top):
    api.name(top / "a-actors", 1, "Ann")
    corrections = top / "a-actors/corrections.csv"
    corrections.write_bytes(corrections.read_bytes().replace(b"Ann", b"Anne"))
    assert named(top) == [("Anne", "abc")]
    assert lead(top) == {"a": "Anne", "b": "Anne", "c": "Anne", "d": None}


def test_an_export_shows_a_name_that_waits_in_another_film(top, tmp_path):
    listed(top)
    out = OutFolder(top / "a-actors")
    tracks = [track.id for track in out.result().tracks if track.person == 1]
    in_film.correct(LoadedFilm(out), out.result(), in_film.Answer(tracks, "name", "Ann", True, 0), SILENT)
    renamed = (top / "b-actors").rename(top / "b2-actors")
    assert "Ann" in api.export(renamed, "vtt", tmp_path / "b.vtt").read_text("utf-8")


@pytest.mark.parametrize("python", [sys.executable, "no-such-program"])
def test_helpers_share_a_long_queue_and_one_that_fails_loses_nothing(python, top, monkeypatch):
    listed(top)
    monkeypatch.setattr(helpers, "_BYTES_FOR_A_PROCESS", 1)
    monkeypatch.setattr(helpers, "allowed_cores", lambda: 2)
    monkeypatch.setattr(helpers.sys, "executable", python)
    assert api.name(top, "L1", "Ann").films == ["a", "b", "c"]
    assert lead(top) == {"a": "Ann", "b": "Ann", "c": "Ann", "d": None}


@pytest.mark.parametrize("has_photo", [False, True])
def test_merging_the_librarys_person_into_another_changes_that_film_alone(has_photo, tmp_path):
    add_film(tmp_path, "a", [0, 1], [actor("Ann", person(0))] * has_photo)
    add_film(tmp_path, "b", [1])
    listed(tmp_path)
    if not has_photo:
        api.name(tmp_path / "a-actors", 1, "Ann")
    api.name(tmp_path, "L2", "Bo")
    api.name(tmp_path / "a-actors", "Bo", "Ann")
    assert (names(tmp_path), named(tmp_path)) == ({"a": ["Ann"], "b": ["Bo"]}, [("Ann", "a"), ("Bo", "b")])


def test_any_spelling_of_an_actor_finds_them(tmp_path):
    for title, name in (("a", "Matt Le Blanc"), ("b", "Matt LeBlanc")):
        add_film(tmp_path, title, [0], [actor(name, person(0))], ids={name: {"tmdb": "1"}})
    api.name(tmp_path, "Matt LeBlanc", "Joey")
    assert named(tmp_path) == [("Joey", "ab")]


def test_undoing_a_films_change_in_the_library_lists_that_film(top):
    listed(top)
    api.name(top / "d-actors", 1, "Di")
    assert api.name(top, undo=True).films == ["d"]
