"""Which films and people an export or a search takes."""

import json
import shutil

import pytest
from lxml import etree

from pipeline import api
from pipeline.commands.find import find_appearances
from pipeline.text.search import as_part
from tests.exports.rushes import Notes, numbered_film, result_for
from tests.library.made_library import add_film
from tests.support import cli
from tests.synthetic import ANN


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def top(tmp_path):
    add_film(tmp_path / "out", "a", [0, 5], [ANN])
    add_film(tmp_path / "out", "b", [5, 6])
    return tmp_path / "out"


def keywords(source, **options):
    """By clip."""
    tree = etree.parse(api.export(source, "fcpxml", source.parent / "a.fcpxml", **options))
    clips = tree.iterfind("library/event/asset-clip")
    return {clip.get("name"): set(clip.xpath("keyword/@value")) - {"Wide", "1 person"} for clip in clips}


def test_a_library_gives_one_person_one_label(top):
    both, _, other = sorted(api.people(top), key=lambda person: (-len(person.films), not person.name))
    label = f"Person {both.id}"
    assert keywords(top) == {"a": {"Ann", label}, "b": {label, f"Person {other.id}"}}
    assert keywords(top, person=label) == keywords(top, person=both.id) == {"a": {label}, "b": {label}}
    assert keywords(top / "b-actors", person=both.id) == keywords(top / "b-actors", person="1") == {"b": {"Person 1"}}
    assert {tuple(each.actors) for each in find_appearances(top, [label])} == {(label,)}
    with pytest.raises(api.SceneActorsError, match="Give an id"):
        keywords(top, person="Person 1")
    api.name(top, both.id, "Cy")
    add_film(top, "c", [5])
    assert keywords(top, person=["cy", "Ann"]) == {"a": {"Ann", "Cy"}, "b": {"Cy"}, "c": {"Cy"}}


def test_one_film_does_not_take_another_films_name_for_a_part(top):
    [other] = [person for person in api.people(top) if len(person.films) == 1 and not person.name]
    api.name(top, other.id, "Anna")
    with pytest.raises(api.SceneActorsError, match="Ann is not seen"):
        keywords(top / "b-actors", person="Ann")
    assert keywords(top / "b-actors", person=["Ann", "Anna"], progress=(notes := Notes())) == {"b": {"Anna"}}
    assert "there is no appearance of Ann." in notes.text


def test_any_other_folder_is_only_read(top):
    before = sorted(top.rglob("*"))
    assert keywords(top, progress=(notes := Notes()))["b"] == {"Person 1 (b)", "Person 2 (b)"}
    assert "scene-actors people" in notes.text
    assert sorted(top.rglob("*")) == before


def test_a_waiting_correction_is_applied_first(top):
    stale = shutil.copytree(top / "a-actors", top.parent / "stale")
    api.name(top / "a-actors", "Ann", "Anya")
    for name in ("actors.json", "summary.json"):
        shutil.copy(stale / name, top / "a-actors")
    (top / "a-actors" / ".unapplied").write_text("0")
    assert keywords(top, person="Anya") == {"a": {"Anya"}}


@pytest.mark.parametrize("is_library", [True, False])
def test_damaged_and_unfinished_results_are_reported(is_library, top):
    add_film(top, "c", [7])
    if is_library:
        api.people(top)
    for name in ("actors.json", "summary.json"):
        (top / "b-actors" / name).write_text("{")
    (top / "c-actors" / "actors.json").unlink()
    assert list(keywords(top, progress=(notes := Notes()))) == ["a"]
    assert "b is left out" in notes.text
    assert "no finished result: c." in notes.text


@pytest.mark.parametrize(
    ("format", "folder", "options", "message"),
    [
        ("vtt", "", {}, "vtt is for one"),
        ("mot", "a-actors", {"person": "Ann"}, "Leave it out for mot"),
        ("ale", "", {"handles": 1}, "--handles is for supercut"),
        ("ale", "", {"person": "Amn"}, 'Did you mean "Ann"'),
    ],
)
def test_what_is_refused(format, folder, options, message, top):
    with pytest.raises(api.SceneActorsError, match=message):
        api.export(top / folder, format, top.parent / "x", **options)


@pytest.mark.parametrize(
    ("typed", "text", "fit"),
    [
        ("zoe  o'neil", "Zoë O’Neil", 3),
        ("baker a", "Ann Baker", 2),
        ("aker", "Ann Baker", 1),
        ("Actor A", "Actor B", 0),
        ("an", "Joan", 0),
        ("李", "李明", 1),
        ("李", "Lisa", 0),
        ("?", "Ann", 0),
    ],
)
def test_part_of_a_name(typed, text, fit):
    assert as_part(typed, text) == fit


@pytest.fixture(scope="module")
def trio(tmp_path_factory):
    top = tmp_path_factory.mktemp("trio")
    film = numbered_film(top / "a.mov", 25, 2, "-timecode 10:00:00:00")
    people = {"Ann": [(0, 5)], ("Anna Bell", "The Queen"): [(10, 30), (40, 45)], "Bo Bellamy": [(10, 20)]}
    result_for(film, top / "out" / "a", people)
    return top / "out"


def test_a_whole_name_wins_and_a_part_says_whom_it_took(trio):
    assert keywords(trio, person="ann") == {"a.mov": {"Ann"}}
    assert keywords(trio, person="queen", progress=(notes := Notes())) == {"a.mov": {"Anna Bell"}}
    assert notes.text == 'Took "queen" to mean Anna Bell (The Queen).\n'
    with pytest.raises(api.SceneActorsError, match='"bell" could be Anna Bell, Bo Bellamy'):
        keywords(trio, person="bell")
    assert [scene.scene for scene in api.find(trio, ["bell", "Ann"], progress=notes)] == [1]
    assert "any of Anna Bell, Bo Bellamy" in notes.text


def test_find_lists_appearances(trio):
    found = [(each.start, each.end, each.actors) for each in find_appearances(trio, ["queen", "bo"])]
    assert found == [(0.4, 0.8, ["Anna Bell", "Bo Bellamy"])]
    assert find_appearances(trio, ["Ann", "bo"]) == []
    rows = json.loads(cli("find", trio, "queen", "--appearances", "--json").stdout)
    assert [(row["start_timecode"], row["end_timecode"]) for row in rows] == [
        ("10:00:00:10", "10:00:01:05"),
        ("10:00:01:15", "10:00:01:20"),
    ]
    assert "10:00:01:15" in cli("find", trio, "queen", "--appearances").stdout
