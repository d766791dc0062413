"""What `evaluate` and `compare` print."""

from collections.abc import Iterable

from pipeline.cli.terminal import table
from pipeline.records.comparison import Comparison
from pipeline.records.scores import RATES, Counts, Evaluation, Intervals, ShotScore, count_boundaries, count_in_frame
from pipeline.records.verdicts import MIN_UNITS, Corrected, Interval, Sample
from pipeline.text.clock import clock
from pipeline.text.lists import counted
from pipeline.text.names import printable

_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_UNKNOWN_ELSEWHERE = f"unknown, until {MIN_UNITS} people and {MIN_UNITS} scenes are labelled"


def span(interval: Interval, form: str = ".3f") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}"


def sample_size(sample: Sample) -> str:
    return (
        f"{counted(sample.shots, 'labelled shot')} of {counted(sample.people, 'person', 'people')} "
        f"in {counted(sample.scenes, 'scene')}"
    )


def corrections_inside(corrected: Iterable[Corrected]) -> list[str]:
    lines = []
    for each in corrected:
        parts = [f"your corrections to {counted(each.corrections, 'face track')}"] if each.corrections else []
        if each.library_people:
            parts.append(f"the library's names for {counted(each.library_people, 'person', 'people')}")
        lines.append(
            f"{printable(each.result)}: this score includes {' and '.join(parts)}. "
            "To score the models alone, process the film into a new folder."
        )
    return lines


def evaluation(scored: Evaluation) -> str:
    blocks = [*(_names(scored) if scored.shots else []), *(_scenes(scored) if scored.scenes else [])]
    return "\n\n".join(filter(None, [*blocks, "\n".join(corrections_inside(scored.corrected))]))


def _rates(heading: str, rows: Iterable[tuple[str, Counts, Intervals | None]]) -> str:
    cells = [
        (
            printable(name),
            *(f"{getattr(each, rate):.3f}" for rate in RATES),
            each.hit,
            each.false,
            each.missed,
            span(intervals["f1"], ".2f") if intervals else "",
        )
        for name, each, intervals in rows
    ]
    return table((heading, *_TITLES.values(), "Hit", "False", "Missed", "F1 (95%)"), cells)


def _spans(intervals: Intervals) -> str:
    return ", ".join(f"{'F1' if rate == 'f1' else rate} {span(intervals[rate])}" for rate in RATES)


def _scenes(scored: Evaluation) -> list[str]:
    each = [(film.film, count_boundaries([film]), None) for film in scored.scenes] if len(scored.scenes) > 1 else []
    total = ("All" if each else scored.scenes[0].film, scored.scene_total, scored.scene_intervals)
    faults = [
        (printable(film.film), " to ".join(dict.fromkeys(clock(time_s, 1) for time_s in times_s)), fault)
        for film in scored.scenes
        for *times_s, fault in sorted(
            [(at_s, at_s, "false") for at_s in film.false_s]
            + [(b.earliest_s, b.latest_s, "missed") for b in film.missed]
        )
    ]
    blocks = [_rates("Changes of scene", [*each, total])]
    return [*blocks, table(("Result", "Change of scene", "Fault"), faults, (0, 1, 2))] if faults else blocks


def _names(scored: Evaluation) -> list[str]:
    actors = [(name, counts, scored.actor_intervals[name]) for name, counts in scored.by_actor.items()]
    elsewhere = _spans(scored.intervals_elsewhere) if scored.intervals_elsewhere else _UNKNOWN_ELSEWHERE
    intervals = [
        f"95% intervals, from {sample_size(scored.sample)}:",
        f"  For footage like this: {_spans(scored.intervals)}.",
        f"  For other people and scenes: {elsewhere}.",
    ]
    blocks = [_rates("Actor", [*actors, ("All", scored.total, scored.intervals)]), "\n".join(intervals)]
    faults = [
        (printable(shot.film), *_times(shot), *(_listed(names) for names in (shot.false, shot.missed)))
        for shot in scored.shots
        if shot.false or shot.missed
    ]
    if faults:
        blocks.append(table(("Result", "Start", "End", "Wrongly named", "Missed"), faults, (0, 3, 4)))
    if scored.in_frame:
        hidden, added = count_in_frame(scored.in_frame).values()
        blocks.append(
            f"With no visible face: {hidden.hit} of {hidden.hit + hidden.missed} hidden people are named. "
            f"Bodies alone give {counted(added.hit + added.false, 'name')}, with {added.false} wrong."
        )
    if scored.log_loss is not None:
        bins = [(f"{stated:.3f}", f"{true:.3f}", round(cases)) for stated, true, cases in scored.reliability]
        blocks.append(f"Log loss {scored.log_loss:.3f} for each actor in each shot. Reliability:")
        blocks.append(table(("Stated", "True", "Cases"), bins, ()))
    return blocks


def _times(shot: ShotScore) -> tuple[str, str]:
    return clock(shot.label.start_s, 2), clock(shot.label.end_s, 2)


def _listed(names: Iterable[str]) -> str:
    return printable("; ".join(sorted(names)))


def comparison(compared: Comparison) -> str:
    first, second = compared.first, compared.second
    runs = [f"{letter}: {printable(', '.join(run.results))}" for letter, run in (("A", first), ("B", second))]
    rates = [
        (
            _TITLES[rate],
            *(f"{getattr(run.total, rate):.3f}" for run in (first, second)),
            f"{difference.value:+.3f}",
            span(difference.interval, "+.3f"),
        )
        for rate, difference in compared.differences.items()
    ]
    blocks = [
        "\n".join(runs),
        *_where_they_differ(compared),
        table(("", "A", "B", "B - A", "95% interval"), rates),
        "\n".join([*_verdict(compared), *corrections_inside(first.corrected + second.corrected)]),
    ]
    return "\n\n".join(blocks)


def _where_they_differ(compared: Comparison) -> list[str]:
    first, second = compared.first.by_actor, compared.second.by_actor
    changed = [
        (printable(name), *(f"{getattr(a, kind)} to {getattr(b, kind)}" for kind in ("hit", "false", "missed")))
        for name in sorted(first | second)
        if (a := first.get(name, Counts())) != (b := second.get(name, Counts()))
    ]
    return [table(("Actor, from A to B", "Hit", "False", "Missed"), changed)] if changed else []


def _verdict(compared: Comparison) -> list[str]:
    size, differing = sample_size(compared.sample), len(compared.differing)
    basis = f"They differ in {counted(differing, 'row')}" if differing else "They give the same names in every row"
    lines = [f"{basis}, with {size}."]
    if compared.verdict == "too few labels":
        return [*lines, f"Verdict: too few labels to tell. Label at least {MIN_UNITS} shots with people in them."]
    if not differing:
        lines.append("Verdict: cannot tell them apart. They may still differ in shots that are not labelled.")
    elif compared.verdict == "cannot tell":
        lines.append("Verdict: cannot tell. The difference in F1 is within chance; more labels would narrow it.")
    else:
        lines.append(f"Verdict: B is {compared.verdict} than A, by F1, on footage like this.")
        if len(people := {name for a, b in compared.differing for name in a.hit ^ b.hit | a.false ^ b.false}) == 1:
            lines.append(f"All of the difference is in one person, {printable(*people)}, and may come from one photo.")
    if (elsewhere := compared.differences["f1"].interval_elsewhere) is None:
        return [*lines, f"For other people and scenes: {_UNKNOWN_ELSEWHERE}."]
    holds = (
        f"B is {compared.verdict_elsewhere} too"
        if compared.verdict_elsewhere in ("better", "worse")
        else "these labels cannot tell"
    )
    return [*lines, f"For other people and scenes, {holds}: {span(elsewhere, '+.3f')}."]
