"""A library's names after slips, later photos and changes of mind. Nothing that the user said is lost or misapplied."""

import shutil

import pytest

from pipeline import api
from tests.library.made_library import add_film, lead, listed, names
from tests.support import cli
from tests.synthetic import actor, person


def test_mending_a_slip_does_not_rename_the_names_real_owner(top):
    api.name(top, "L1", "Joey")
    api.name(top, "Joey", "Ross")
    add_film(top, "e", [1, 0], [actor("Joey", person(1))])
    api.people(top)
    assert names(top)["e"] == ["Joey", "Ross"]


def test_an_undo_in_a_film_does_not_take_back_the_librarys_later_name(top):
    api.name(top / "a-actors", 1, "Ann")
    api.name(top / "a-actors", 2, "Bo")
    api.name(top, "Ann", "Ann Ray")
    api.name(top / "a-actors", undo=True)
    assert names(top)["a"] == ["Ann Ray", None]
    assert lead(top)["c"] == "Ann Ray"


@pytest.mark.parametrize(
    ("said", "first"), [({"new_name": "Cy"}, ["Cy"]), ({"unknown": True}, [None]), ({"reject": True}, [])]
)
def test_a_name_that_the_library_freed_can_be_given_to_another(top, said, first):
    api.name(top / "a-actors", 1, "Ann")
    api.name(top, "Ann", **said)
    api.name(top / "a-actors", 2, "Ann")
    assert names(top)["a"] == [*first, "Ann"]
    assert names(top)["b"] == [*first, "Ann", None]


@pytest.mark.parametrize(
    ("said", "shown", "warning"), [(["Cy"], ["Cy", None], "Your name for them stands"), (["--hide"], [None], "hidden")]
)
def test_what_the_user_said_holds_over_a_later_photo(top, said, shown, warning):
    cli("name", top, "L1", *said)
    add_film(top, "a", [0, 1], [actor("Ann", person(0))])
    assert warning in cli("people", top).stderr
    assert names(top)["a"] == shown


@pytest.mark.parametrize(("said", "name"), [({"undo": True}, None), ({"who": "Ann", "new_name": "Cy"}, "Cy")])
def test_a_split_does_not_pin_the_name_on_the_rest(top, said, name):
    api.name(top / "a-actors", 1, "Ann")
    api.name(top, "Ann", split="c")
    api.name(top / "a-actors", **said)
    assert lead(top) == {"a": name, "b": name, "c": None, "d": None}


def test_a_film_that_returns_speaks_for_itself_again(top, tmp_path):
    api.name(top / "a-actors", 1, "Ann")
    shutil.move(top / "a-actors", tmp_path / "away")
    assert listed(top)["L1"] == ("Ann", "bc")
    shutil.move(tmp_path / "away", top / "a-actors")
    api.name(top / "a-actors", undo=True)
    assert set(lead(top).values()) == {None}


def test_a_split_outlives_the_films_damaged_links(top):
    api.name(top, "L1", "Ann")
    api.name(top, "Ann", split="c")
    (top / "c-actors" / "library.json").write_text("{")
    assert listed(top)["L1"] == ("Ann", "ab")


def test_a_films_earlier_word_stays_the_earlier_when_its_links_are_damaged(top):
    api.name(top / "a-actors", 1, "Ann")
    api.name(top, "Ann", "Ann Ray")
    corrections = top / "a-actors" / "corrections.csv"  # dates are to the second, so make it plainly the earlier
    year = api.history(top)[0].date[:4]
    corrections.write_text(corrections.read_text().replace(f",{year}-", ",2001-"))
    (top / "a-actors" / "library.json").write_text("{")
    assert listed(top)["L1"] == ("Ann Ray", "abc")


def test_a_piece_that_got_the_wrong_name_is_renamed_alone(top):
    api.name(top, "L1", "Ann")
    api.name(top, "L4", "Ann")
    api.name(top, "L4", "Di")
    assert lead(top) == {"a": "Ann", "b": "Ann", "c": "Ann", "d": "Di"}


def test_a_renamed_actor_keeps_the_new_name_in_a_later_film_with_the_photo(top):
    add_film(top, "e", [5], [actor("Ann", person(5))])
    api.name(top, "Ann", "Ann Ray")
    add_film(top, "f", [5], [actor("Ann", person(5))])
    assert ("Ann Ray", "ef") in listed(top).values()


def test_a_hidden_person_is_shown_again_with_their_name(top):
    api.name(top, "L1", "Ann")
    api.name(top, "Ann", reject=True)
    api.name(top, "Ann", unknown=True)
    assert listed(top)["L1"] == ("Ann", "abc")


def test_an_undo_in_a_film_reports_the_name_that_the_library_then_gives(top):
    api.name(top, "L1", "Ann")
    api.name(top / "a-actors", "Ann", "Cy")
    run = cli("name", top / "a-actors", "--undo")
    assert "Cy became Ann" in run.stdout


@pytest.mark.parametrize("other", ["L1", "Ann"])
def test_merging_two_who_share_a_frame_is_warned_of(tmp_path, other):
    add_film(tmp_path, "a", [0, 1], together=True)
    add_film(tmp_path, "b", [0, 2])
    if other == "Ann":
        api.name(tmp_path, "L1", "Ann")
    assert "one frame" not in cli("name", tmp_path, "L3", other).stderr
    assert "are in one frame, in a at 0:00:28" in cli("name", tmp_path, "L2", other).stderr
