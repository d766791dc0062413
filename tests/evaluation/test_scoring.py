import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from pipeline import api
from pipeline.measure.recommending import Trial, summarise
from pipeline.records.annotations import Label
from pipeline.records.scores import Counts, ShotScore
from tests.support import cli

# Actor D is optional and Actor C wrong in the second row; Actor E is missed in the third; the rest is unlabelled.
LABELS = "start,end,actors,optional\n0,2,Actor A; Actor B,\n2,4,,Actor D\n4,6.05,Actor A; Actor B; Actor E,\n"


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "labels.csv").write_text(LABELS)
    return tmp_path / "labels.csv"


def test_counts_by_actor_and_in_all(out, labels):
    scored = api.evaluate([out], [labels])
    assert scored.total == Counts(hit=4, false=1, missed=1)
    assert scored.by_actor["Actor C"] == Counts(false=1)
    wrong_name = next(track for track in api.name(out).tracks if track.actor == "Actor C")
    two_sure_mistakes = -np.log(max(1 - wrong_name.probability, 0.001)) + np.log(1000)
    assert scored.log_loss == pytest.approx(two_sure_mistakes / 14, abs=0.01)  # in 14 claims
    assert api.evaluate(out, labels, only=["actor_a"]).total.missed == 0


def test_the_command_lists_wrong_and_missed_shots(out, labels):
    printed = json.loads(cli("evaluate", out, "--labels", labels, "--json").stdout)
    assert [(fault["false"], fault["missed"]) for fault in printed["faults"]] == [(["Actor C"], []), ([], ["Actor E"])]
    assert "0.800" in cli("evaluate", out, "--labels", labels).stdout
    assert "one --labels for each" in cli("evaluate", out, out, "--labels", labels).stderr


def test_a_sweep_replays_process_and_writes_a_config_for_it(out, labels, film, cast, no_decoding):
    outcome = api.sweep(out, labels, rho_max=[0.3, 0.5], max_views=[4, 8])
    current = next(row for row in outcome.rows if row.point == {"rho_max": 0.5, "max_views": 8})
    assert current.log_loss == pytest.approx(api.evaluate(out, labels).log_loss)
    rows = list(csv.DictReader((out / "sweep.csv").read_text().splitlines()))
    assert [row["rho_max"] for row in rows if row["baseline"]] == ["0.0", "0.0", "1.0", "1.0"]
    assert (out / "sweep.png").read_bytes().startswith(b"\x89PNG")
    settings = api.process(film, cast, out, config=out / "sweep.toml").provenance["settings"]
    assert outcome.recommended.items() <= settings.items()


def trials(doubt_by_rho):
    def shots(doubt):
        stated = 1 - doubt * np.random.default_rng(0).uniform(0.5, 1, 40)
        return [ShotScore("", Label(0, 1, set()), {"A"}, set(), set(), np.array([p]), np.array([True])) for p in stated]

    return [Trial({"rho_max": rho_max}, shots(doubt), 1.0) for rho_max, doubt in doubt_by_rho.items()]


def test_a_clear_optimum_is_recommended_but_never_a_baseline():
    outcome = summarise(trials({0: 0.01, 0.2: 0.3, 0.3: 0.1, 0.5: 0.3, 1: 0.5}), {"rho_max": 0.5})
    assert (outcome.recommended, outcome.is_flat, outcome.at_edge) == ({"rho_max": 0.3}, False, [])
    low, high = outcome.rows[2].log_loss_interval
    assert low < outcome.held_out_log_loss < high


def test_a_lower_log_loss_is_not_bought_with_a_clearly_worse_f1():
    current, timid = trials({0.5: 0.3, 0.8: 0.1})
    timid.shots[::2] = [replace(shot, hit=set(), missed={"A"}) for shot in timid.shots[::2]]
    assert summarise([current, timid], {"rho_max": 0.5}).recommended == {"rho_max": 0.5}


def test_flat_and_edge_optima_are_said():
    flat = summarise(trials({0.2: 0.1, 0.5: 0.1, 0.8: 0.1}), {"rho_max": 0.5})
    assert (flat.is_flat, flat.recommended) == (True, {"rho_max": 0.5})
    assert summarise(trials({0.2: 0.3, 0.5: 0.2, 0.8: 0.1}), {"rho_max": 0.5}).at_edge == ["rho_max"]
