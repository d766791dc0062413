"""One query gives one answer, whoever asks it."""

import json
import re

import pandas as pd
import pytest

from pipeline import api
from tests.outs import synthetic_out
from tests.support import cli, read_timeline
from tests.synthetic import ANN, BOB, body, person, scan, tracklet

ALONE, TWO_SHOT, WITH_A_STRANGER, BRIEF, BOB_ALONE, TURNS_AWAY, DOUBTFUL = range(1, 8)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    ann, bob = person(0), person(1)
    shots = [
        [tracklet(ann)],
        [tracklet(ann), tracklet(bob, 400, slice(8, None))],
        [tracklet(ann), tracklet(person(2), 400)],
        [tracklet(ann, samples=slice(4))],
        [tracklet(bob)],
        [tracklet(ann, samples=slice(4)), body(0)],
        [tracklet(ann)],
    ]
    out = synthetic_out(tmp_path_factory.mktemp("query") / "film", scan(*shots), cast=(ANN, BOB))
    result = json.loads((out / "actors.json").read_text())
    for shot in result["shots"]:
        shot["scale"] = {ALONE: "close-up", TWO_SHOT: "medium"}.get(shot["id"], "wide")
    result["tracks"][-1]["probability"] = 0.7
    (out / "actors.json").write_text(json.dumps(result))
    return out


@pytest.mark.parametrize(
    ("people", "query", "shots"),
    [
        (["Ann", "Bob"], {}, {*range(1, 8)}),
        (["Ann", "Bob"], {"together": True}, {TWO_SHOT}),
        (["Ann"], {"only_them": True}, {ALONE, BRIEF, TURNS_AWAY, DOUBTFUL}),
        (["Ann"], {"scale": "Close Ups"}, {ALONE}),
        (["Ann"], {"scale": ["CU,medium"]}, {ALONE, TWO_SHOT}),
        (["Ann"], {"min_length": 3}, {ALONE, TWO_SHOT, WITH_A_STRANGER, DOUBTFUL}),
        (["Ann"], {"min_length": 3, "in_frame": True}, {ALONE, TWO_SHOT, WITH_A_STRANGER, TURNS_AWAY, DOUBTFUL}),
        (["Ann"], {"min_probability": 0.9}, {ALONE, TWO_SHOT, WITH_A_STRANGER, BRIEF, TURNS_AWAY}),
    ],
)
def test_find_the_tables_and_the_bins_agree(people, query, shots, out, tmp_path):
    narrowing = {key: value for key, value in query.items() if key not in ("together", "in_frame")}
    found = api.find_appearances(
        out, people, any_of=not query.get("together"), faces_only=not query.get("in_frame"), **narrowing
    )
    assert {each.shot for each in found} == shots
    times = {(each.start_timecode, each.end_timecode) for each in found}
    table = pd.read_csv(api.export(out, "table", tmp_path / "study", person=people, **query) / "appearances.csv")
    assert set(zip(table.start_timecode, table.end_timecode, strict=True)) == times
    log = api.export(out, "ale", tmp_path / "log.ale", person=people, **query).read_text()
    assert set(re.findall(r"\t([\d:]{11})\t([\d:]{11})\t", log)) == times


def test_together_is_the_time_that_they_share(out):
    [shared] = json.loads(cli("find", out, "Ann", "Bob", "--only-them", "--json").stdout)
    assert (shared["actors"], shared["scale"], shared["head_count"]) == (["Ann", "Bob"], "medium", 2)
    assert (shared["start"], shared["end"]) == pytest.approx((6, 8), abs=0.15)


def test_editors_formats_carry_the_scale_and_head_count(out, tmp_path):
    for format, name in (("fcpxml", "a.fcpxml"), ("premiere", "a.xml"), ("ale", "a.ale")):
        text = api.export(out, format, tmp_path / name, person="Bob", scale="medium").read_text()
        assert "Medium" in text and ("\t2" if format == "ale" else "2 people") in text and "Wide" not in text
    timeline = read_timeline(api.export(out, "otio", tmp_path / "a.otio", person="Bob", scale="medium"))
    assert [marker.comment for clip in timeline.find_clips() for marker in clip.markers] == ["Medium, 2 people"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--format csv", 'Did you mean "table"'),
        ("--format ale --scale widde", 'Did you mean "wide"'),
        ("--format ale --min-probability 90", "from 0 to 1"),
        ("--format ale --min-length nan", "number of seconds"),
        ("--format ale --together --person Ann", "two or more people"),
        ("--format ale --person Bob --scale close-up", "no shot fits"),
        ("--format edl --min-length 99", "no shot fits"),
        ("--format ale --final-cut", "is for an .fcpxml"),
        ("--format vtt --scale wide", "Leave it out for vtt"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(words, message, out, tmp_path):
    run = cli("export", out, *words.split(), "--to", tmp_path / "a")
    assert run.returncode and message in run.stderr and not [*tmp_path.iterdir()]
