import pytest

from pipeline import api
from tests.support import cli


def test_naming_keeps_everyones_number(film, out, no_decoding):
    before = api.process(film, None, out, no_cast=True)
    assert "Bo" in cli("name", out, "Person 2", "Bo").stdout
    after = api.name(out, 1, "Al")
    assert [track.person for track in after.tracks] == [track.person for track in before.tracks]
    assert after.labels() == before.labels() | {1: "Al", 2: "Bo"}


def test_no_run_of_corrections_renumbers_anyone(out):
    first = api.name(out, "track:1", "Gus").labels()
    assert first[7] == "Gus"
    assert api.name(out, "track:3", "Hal").labels() == first | {8: "Hal"}
    assert api.name(out, "Actor E", unknown=True).labels() == {
        number: f"Person {number}" if label == "Actor E" else label for number, label in (first | {8: "Hal"}).items()
    }


def test_one_name_merges_two_people(out):
    merged = api.name(out, 6, "actor e")
    assert [(person.name, person.shots) for person in merged.people if person.screen_time > 4] == [("Actor E", 4)]
    assert len(merged.people) == 5


def test_a_track_is_reassigned_and_rejected(out):
    assert api.name(out, "track:7", "Actor A").tracks[6].actor == "Actor A"
    assert 7 not in [track.id for track in api.name(out, "track:7", reject=True).tracks]
    assert len((out / "corrections.csv").read_text().splitlines()) == 3
    (out / "corrections.csv").unlink()
    assert api.name(out).tracks[6].actor == "Actor E"


def test_corrections_survive_a_new_scan(film, cast, out):
    api.name(out, 6, "Fay")
    rescanned = api.process(film, cast, out, config="fast")
    assert [track.shot for track in rescanned.tracks if track.actor == "Fay"] == [5, 7]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Actr B", "X"), 'Did you mean "Actor B"'),
        (("track:99", "X"), "no track 99"),
        ((1, " "), "empty"),
        ((1,), "one of"),
    ],
)
def test_mistakes_change_nothing(arguments, message, out):
    with pytest.raises(api.SceneActorsError, match=message):
        api.name(out, *arguments)
    assert not (out / "corrections.csv").exists()
