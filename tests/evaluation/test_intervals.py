"""Intervals and verdicts on made-up scores."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from pipeline.measure.evaluate import evaluation_of
from pipeline.measure.intervals import independent_intervals, names_of, rate_differences
from pipeline.records.annotations import Label
from pipeline.records.comparison import Comparison
from pipeline.records.scores import RATES, Counts, ShotScore
from scripts.verdict_figures import Footage, measure


def run(outcomes, per_scene=1, per_shot=1, person=lambda row: "A"):
    """A letter for each row: its one name is hit, false or missed, or there is nobody."""
    rows = []
    for row, outcome in enumerate(outcomes):
        hit, false, missed = (frozenset({person(row)} if outcome == kind else ()) for kind in "hfm")
        label = Label(row, row + 1, hit | missed)
        rows.append(ShotScore("", label, hit, false, missed, [], [], row // per_shot, row // per_shot // per_scene))
    return rows


def compared(first, second, **options):
    runs = run(first, **options), run(second, **options)
    names = names_of(*runs)
    return Comparison(*(evaluation_of(each, [], [], []) for each in runs), rate_differences(names), names.sample, [])


@given(st.lists(st.sampled_from(["hh", "hm", "mh", "mm", "f-", "-f", "ff", "--"]), min_size=1, max_size=40))
def test_intervals_are_open_hold_their_value_and_mirror_when_the_runs_swap(rows):
    first, second = zip(*rows, strict=True)
    forward, back = compared(first, second, per_scene=3), compared(second, first, per_scene=3)
    for rate in RATES:
        (low, high), value = forward.differences[rate].interval, forward.differences[rate].value
        assert -1 <= low <= value <= high <= 1
        assert low < high
        assert back.differences[rate].interval == pytest.approx((-high, -low))
        assert value == pytest.approx(getattr(forward.second.total, rate) - getattr(forward.first.total, rate))
        low, high = forward.first.intervals[rate]
        assert 0 <= low <= getattr(forward.first.total, rate) <= high <= 1
        assert low < high


@pytest.mark.parametrize(
    ("first", "second", "options", "verdict"),
    [
        ("h" * 200, "h" * 200, {}, "cannot tell"),
        ("h" * 200, "m" + "h" * 199, {}, "cannot tell"),
        ("h" * 5, "m" * 5, {}, "too few labels"),
        ("h" * 5 + "-" * 50, "m" * 5 + "-" * 50, {}, "too few labels"),
        ("h" * 40, "m" * 40, {"per_shot": 20}, "too few labels"),
        ("h" * 7, "m" * 7, {}, "worse"),
        ("hm" * 20, "h" * 40, {"per_scene": 40}, "better"),
        ("h" * 200, "m" * 20 + "h" * 180, {}, "worse"),
        ("h" * 200, "m" * 20 + "h" * 180, {"per_scene": 20}, "cannot tell"),
    ],
)
def test_verdicts(first, second, options, verdict):
    assert compared(first, second, **options).verdict == verdict


def test_one_person_says_nothing_of_other_people():
    options = {"per_scene": 20, "person": lambda row: f"P{row % 10}"}
    one_lost = compared("h" * 200, "mhhhhhhhhh" * 20, **options)
    assert (one_lost.verdict, one_lost.verdict_elsewhere) == ("worse", "cannot tell")
    assert compared("h" * 200, "mhhhhhh" * 28 + "hhhh", **options).verdict_elsewhere == "worse"
    assert compared("h" * 200, "m" * 200, per_scene=20).verdict_elsewhere == "too few labels"


def test_many_independent_cases_get_the_exact_binomial_interval():
    exact = binomtest(900, 1000).proportion_ci()
    assert independent_intervals(Counts(900, 0, 100))["recall"] == pytest.approx((exact.low, exact.high), abs=2e-4)


def test_the_order_of_the_rows_does_not_matter():
    rows = run("hhmmmhhhfhhhmhhhhhhhmmhh", per_scene=5)
    assert evaluation_of(rows[1::2] + rows[::2], [], [], []).intervals == evaluation_of(rows, [], [], []).intervals


def test_simulated_intervals_hold_the_truth_and_false_verdicts_are_rare():
    shares = measure(Footage(10, 50, 6, (0.15, 0.15)), 100)
    assert min(shares["F1"], shares["Difference"]) >= 0.92
    assert shares["Verdicts"] <= 0.06
