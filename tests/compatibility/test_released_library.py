"""A whole library as 0.2.5 wrote it: its films are in 0.2.5/ here, and its DIR is tests/fixtures/0.2.5/results.

The films are blank, and their scans and Ann's photo were made up, so none of it holds anyone's face. After `batch`,
people were named, split, merged and hidden, one change was undone, One.mkv got corrections and labels, and Gone.mkv,
which alone has Cy, was pruned. The values below are what that release then answered.
"""

import shutil
from pathlib import Path

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.weights import ROOT

STORED = Path(__file__).with_name("0.2.5")
ONE = "One (2001)/One.mkv-actors"
PEOPLE = {
    "L2": ("Bo", 16, ["One", "Two", "e1"]),
    "L4": ("Zoë", 8, ["One", "Two"]),
    "L6": (None, 8, ["Two"]),
    "A3": ("Ann", 6, ["One"]),
    "L4-b0bdaa8f": (None, 4, ["e1"]),
    "L8": (None, 2, ["One"]),
}
NUMBERS = {
    ONE: {1: "Ann", 2: "Bo", 3: "Zoë", 4: None},
    "Two.mkv-actors": {1: "Bo", 2: "Zoë", 3: None, 4: None},
    "Show/e1.mkv-actors": {2: "Bo", 3: None},
}
HISTORY = ["name", "name", "name", "split", "hide (undone)", "merge", "hide"]


@pytest.fixture
def top(tmp_path):
    return shutil.copytree(ROOT / "tests/fixtures/0.2.5/results", tmp_path / "results")


@pytest.fixture
def films(tmp_path):
    return shutil.copytree(STORED / "films", tmp_path / "films")


def numbers(out):
    return {person.id: person.name for person in OutFolder(out).result().people}


def assert_whole(top):
    assert {p.id: (p.name, p.screen_time, [Path(film).stem for film in p.films]) for p in api.people(top)} == PEOPLE
    assert [change.action + " (undone)" * change.is_undone for change in api.history(top)] == HISTORY
    assert [change.is_undone for change in api.history(top / ONE)] == [False, True]
    assert {place: numbers(top / place) for place in NUMBERS} == NUMBERS
    assert [Path(scene.film).stem for scene in api.find(top, ["Cook", "Zoë"])] == ["One"]
    assert api.evaluate(top / ONE, top / ONE / "shot-labels.csv").total == api.Counts(3)


def test_it_opens_with_its_ids_names_history_and_labels(top):
    assert_whole(top)


def test_the_first_batch_after_an_upgrade_decodes_nothing_and_renumbers_nobody(top, films, no_decoding):
    outcome = api.batch(films, top)
    assert (outcome.failed, outcome.repaired) == ({}, [])
    assert_whole(top)


def test_its_changes_can_still_be_undone(top):
    api.name(top, undo=True)
    assert numbers(top / "Show/e1.mkv-actors") == {1: None, 2: "Bo", 3: None}
    api.name(top / ONE, undo=True)
    assert numbers(top / ONE) == {1: "Ann", 2: "Bo", 3: "Zoë"}


def test_a_pruned_films_corrections_wait_for_it(top, films, made_scans):
    shutil.copy(STORED / "Gone.mkv", films)
    api.batch(films, top)
    assert [each.action for each in OutFolder(top / "Gone.mkv-actors").corrections()] == ["unknown"]
