"""`compare`, and what `evaluate` and `sweep` refuse or disclose."""

import json
import shutil

import pytest

from pipeline import api
from pipeline.cli import verdicts
from pipeline.film.folder import OutFolder
from pipeline.film.labels import ShotLabel, ShotLabels
from tests.outs import synthetic_out
from tests.support import cli, ffmpeg
from tests.synthetic import ANN, BOB, SHOT_S, actor, close_ups, person, scan

FILM = scan(*close_ups([person(shot % 2) for shot in range(24)]))


@pytest.fixture
def labels(tmp_path):
    rows = [f"{shot * SHOT_S},{(shot + 1) * SHOT_S},{('Ann', 'Bob')[shot % 2]}\n" for shot in range(24)]
    (tmp_path / "labels.csv").write_text("start,end,actors\n" + "".join(rows))
    return tmp_path / "labels.csv"


@pytest.fixture
def full(tmp_path):
    return synthetic_out(tmp_path / "full", FILM, cast=(ANN, BOB))


@pytest.fixture
def half(tmp_path):
    return synthetic_out(tmp_path / "half", FILM, cast=(actor("ANN", person(0)),))


def test_runs_with_other_casts_and_spellings_are_expected_to_find_the_same_people(full, half, labels):
    compared = api.compare(full, half, labels)
    assert (compared.first.total, compared.second.total) == (api.Counts(24), api.Counts(12, 0, 12))
    assert (compared.verdict, api.compare(half, full, labels).verdict) == ("worse", "better")
    assert compared.warnings == [
        f"The casts differ: only {full} has Bob. Both runs are expected to find everyone in the labels "
        "(--only narrows that)."
    ]
    assert "All of the difference is in one person, Bob" in verdicts.comparison(compared)
    shared = api.compare(full, half, labels, only=["ann"])
    assert (shared.first.total, shared.second.total, shared.verdict) == (api.Counts(12), api.Counts(12), "cannot tell")
    assert "cannot tell them apart" in verdicts.comparison(shared)
    with pytest.raises(api.SceneActorsError, match='Did you mean "Bob"'):
        api.compare(full, half, labels, only=["Bobb"])


def test_the_command_takes_a_pair_for_each_film(full, half, labels, tmp_path):
    other = [synthetic_out(tmp_path / name, FILM, "b" * 64, (ANN, BOB)) for name in "cd"]
    ran = cli("compare", full, half, *other, "--labels", labels, "--labels", labels, "--json")
    printed = json.loads(ran.stdout)
    assert (printed["differences"]["recall"]["value"], len(printed["differing"])) == (-0.25, 12)
    assert printed["second"]["results"] == [str(half), str(other[1])]
    assert "The casts differ" in ran.stderr
    with pytest.raises(api.SceneActorsError, match="different films"):
        api.compare(full, other[0], labels)
    with pytest.raises(api.SceneActorsError, match="same film"):
        api.compare([full, half], [half, full], [labels, labels])
    assert api.evaluate([full, other[0]], [labels, labels]).total == api.Counts(48)


@pytest.mark.parametrize("command", [api.evaluate, api.sweep])
def test_two_runs_of_one_film_are_not_pooled(command, full, half, labels):
    for outs, remedy in (([full, half], "scene-actors compare"), ([full, full / "actors.json"], "`compare`")):
        with pytest.raises(api.SceneActorsError, match=f"same film.*{remedy}"):
            command(outs, [labels, labels])


def test_the_apps_labels_score_only_their_own_film(full, half, tmp_path):
    out, other = OutFolder(full), synthetic_out(tmp_path / "other", FILM, "b" * 64)
    ShotLabels(out, out.result()).with_label(out.result().shots[0], ShotLabel(["Ann"], [], False), 1, "").save()
    for command in (api.evaluate, api.sweep, lambda run, labels: api.compare(run, run, labels)):
        with pytest.raises(api.SceneActorsError, match=r"shot-labels.csv, line 2: .* for another film"):
            command(other, out.shot_labels_file)
    retagged = OutFolder(other)
    retagged.film_file.write_text(retagged.film_record().changed(earlier_sha256s=["a" * 64]).model_dump_json())
    assert [api.evaluate(run, out.shot_labels_file).total for run in (half, other)] == [api.Counts(1)] * 2


def test_a_film_is_known_by_an_earlier_hash(full, labels, tmp_path):
    retagged = OutFolder(synthetic_out(tmp_path / "retagged", FILM, "b" * 64))
    retagged.film_file.write_text(retagged.film_record().changed(earlier_sha256s=["a" * 64]).model_dump_json())
    with pytest.raises(api.SceneActorsError, match="same film"):
        api.evaluate([full, retagged.path], [labels, labels])


def test_a_remux_onto_another_clock_is_the_same_film(out, film, cast, tmp_path):
    late = ffmpeg("-itsoffset 1 -i", film, "-f lavfi -i anullsrc -t 15 -c:v copy -c:a flac", tmp_path / "late.mkv")
    api.process(late, cast, shutil.copytree(out, tmp_path / "late"))
    (labels := tmp_path / "labels.csv").write_text("start,end,actors\n0,2,Actor A; Actor B\n2,4,Actor C; Actor D\n")
    compared = api.compare(out, tmp_path / "late", labels)
    assert (compared.second.total, compared.differing) == (api.Counts(4), [])
    assert "1.000 s later" in compared.warnings[0]
    with pytest.raises(api.SceneActorsError, match="same film"):
        api.evaluate([out, tmp_path / "late"], [labels, labels])


@pytest.mark.parametrize("correction", [{"new_name": "Bob"}, {"reject": True}])
def test_corrections_inside_a_score_are_disclosed(correction, full, half, labels):
    assert api.evaluate(half, labels).corrected == []
    api.name(half, "track:2", **correction)
    scored, compared = api.evaluate(half, labels), api.compare(full, half, labels)
    assert scored.as_dict()["corrected"] == [{"result": str(half), "corrections": 1, "library_people": 0}]
    assert (compared.first.corrected, compared.second.corrected) == ([], scored.corrected)
    for printed in (verdicts.evaluation(scored), verdicts.comparison(compared)):
        assert f"{half}: this score includes your corrections" in printed


def test_the_librarys_names_inside_a_score_are_disclosed(half, labels):
    out = OutFolder(half)
    out.result_file.write_text(out.result().model_copy(update={"library_people": 1}).model_dump_json())
    assert "the library's names for 1 person" in verdicts.evaluation(api.evaluate(half, labels))


def test_the_labels_warnings_reach_every_command(full, half, labels):
    labels.write_text(labels.read_text().replace("Bob", "Rob", 1))
    for outcome in (
        api.evaluate(full, labels),
        api.compare(full, half, labels),
        api.sweep(full, labels, rho_max=[0.5]),
    ):
        assert sum('"Rob" is not in the cast' in warning for warning in outcome.warnings) == 1
