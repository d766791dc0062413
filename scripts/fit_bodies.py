"""Fit the weights by which bodies are named, and print the figures for bodies in docs/figures.md.

python scripts/fit_bodies.py ../shared LONG WORK

scripts/labels has three model-labelled files. bodies.csv says whose each box is: nobody in the cast if it is empty, and
not known if "?". seconds.csv says whether someone is in the picture while their face is not found. scales.csv has
each shot's scale, which is empty for a shot of nobody.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from tabulate import tabulate
from trial_films import Bench, precision, total
from tuning import SAME_SOURCE

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.film.resolving import LoadedFilm
from pipeline.identity.bodies import BodyNamer
from pipeline.identity.resolve import Resolver
from pipeline.records.boxes import overlap_ratio
from pipeline.records.parameters import BodyCues, Parameters
from pipeline.records.results import BodyTrack, Result
from pipeline.text.names import name_key
from pipeline.tracking.bodies import Body

SOURCES = SAME_SOURCE | {"poker": "apartment"}
WITH_HIDDEN = ("dynasty", "night", "depot", "squad", "bar", "lunch", "trailer", "oval")
RIDGE, SAME_BOX, BINS = 0.5, 0.65, (0.7, 0.8, 0.9, 1.01)
Case = tuple[np.ndarray, np.ndarray]  # the cues of each answer, with somebody else last, and which answers are right


@cache
def labels(kind: str, film: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "labels" / f"{kind}.csv").open() as file:
        return [row for row in csv.DictReader(file) if row["film"] == film]


@dataclass
class Trial:
    bench: Bench
    folder: Path

    @cached_property
    def film(self) -> LoadedFilm:
        out, models = self.bench.work / "bodies" / self.folder.name, self.bench.shared / "models"
        copy = models / "yolox_nano_copy.onnx"
        api.process(self.folder / "film.mp4", self.folder / "cast", out, models=models, body_detector=copy, rescan=True)
        return LoadedFilm(OutFolder(out))

    @cached_property
    def result(self) -> Result:
        return self.film.out.result()

    def with_weights(self, weights: BodyCues) -> Result:
        parameters = Parameters(body_cue_weights=weights)
        found = Resolver(self.film.timeline, self.film.inputs.actors(), self.film.inputs.calibration, parameters)
        return self.result.model_copy(update={"body_tracks": found.resolve().body_tracks})

    def who(self, body: Body) -> str:
        """Only frames in which somebody of the cast has no face were labelled. In the others it is none of them."""
        for row in labels("bodies", self.folder.name):
            time_s, box = float(row["time_s"]), [[float(row[side]) for side in ("left", "top", "width", "height")]]
            if (
                body.start_s <= time_s < body.end_s
                and overlap_ratio(np.array(box), body.box_at(time_s)[None]) > SAME_BOX
            ):
                return row["who"]
        time_s = body.times_s[body.confidences.argmax()]
        seen = {name_key(t.actor) for t in self.result.tracks if t.actor and t.start <= time_s <= t.end}
        for row in self.bench.tool("trials").rows(self.folder / "labels.csv"):
            if float(row["start"]) <= time_s < float(row["end"]):
                there = {name_key(name) for name in f"{row['actors']};{row['optional']}".split(";")} - {""}
                return "?" if there - seen else ""
        return "?"

    @cached_property
    def cases(self) -> list[Case]:
        namer, cases = BodyNamer(self.film.timeline, self.film.inputs.calibration, Parameters()), []
        names = {person.id: person.name for person in self.result.people}
        for compared in namer.comparisons(namer.within_shots(self.result.tracks), self.result.shots):
            for body, cues, is_near in zip(compared.bodies, compared.cues, compared.is_near, strict=True):
                who, offered = self.who(self.film.timeline.bodies[body]), [*map(names.get, compared.people[is_near])]
                if who != "?" and offered:
                    is_right = np.array([name == (who if who in offered else None) for name in [*offered, None]])
                    cases.append((np.pad(cues[is_near], ((0, 1), (0, 0))), is_right))
        return cases

    def stated(self, result: Result) -> list[tuple[float, bool]]:
        """For each labelled body that other shots named: its probability, and whether the name is right."""
        bodies = self.film.timeline.bodies

        def body_of(track: BodyTrack) -> Body:
            return next(body for body in reversed(bodies) if body.first_id <= track.id)

        named = [(t, self.who(body_of(t))) for t in result.body_tracks if t.actor and t.evidence]
        return [(track.probability, track.actor == who) for track, who in named if who != "?"]


def log_loss(cases: Sequence[Case], weights: np.ndarray) -> tuple[float, np.ndarray]:
    """In nats, with its gradient."""
    cues, is_right = np.vstack([cues for cues, _ in cases]), np.concatenate([right for _, right in cases])
    rows = np.repeat(np.arange(len(cases)), [len(right) for _, right in cases])
    odds = np.exp((cues @ weights).clip(-50, 50))
    every, right = np.bincount(rows, odds), np.bincount(rows, odds * is_right)
    return float(np.log(every / right).sum()), (odds / every[rows] - odds * is_right / right[rows]) @ cues


def fitted(trials: Iterable[Trial], without: str = "") -> BodyCues:
    cases = [case for trial in trials for case in trial.cases]
    spread = np.vstack([cues[:-1] for cues, _ in cases]).std(axis=0)
    scale = np.divide(1, spread, out=np.ones(len(spread)), where=spread > 0) * (np.array(BodyCues._fields) != without)

    def cost(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        nats, gradient = log_loss(cases, scaled * scale)
        held = scaled * (spread > 0)
        return nats + RIDGE * held @ held, gradient * scale + 2 * RIDGE * held

    return BodyCues(*(minimize(cost, np.zeros(len(scale)), jac=True).x * scale).round(2).tolist())


def held_out(trials: Mapping[str, Trial], without: str = "") -> dict[str, BodyCues]:
    sources = {name: SOURCES.get(name, name) for name in trials}
    by_source = {
        source: fitted((trials[name] for name in trials if sources[name] != source), without)
        for source in set(sources.values())
    }
    return {name: by_source[source] for name, source in sources.items()}


def show_names(bench: Bench, trials: Mapping[str, Trial], results: Mapping[str, Result]) -> None:
    counts, rows = {}, []
    for name, result in results.items():
        (path := bench.work / "bodies" / "answer.json").write_text(result.model_dump_json(), "utf-8")
        counts[name] = bench.tool("in_frame").count(path, trials[name].folder)
    for label, names in (("With hidden labels", WITH_HIDDEN), ("The other films", results.keys() - {*WITH_HIDDEN})):
        added, hidden = (total(counts[name] for name in names)[key] for key in ("added", "hidden"))
        rows.append([label, f"{hidden['hit']} of {hidden.total()}", added.total(), f"{precision(added):.3f}"])
    print(tabulate(rows, ["", "Hidden people named", "Names added", "Precision"], "github", disable_numparse=True))
    stated = np.array([each for name, result in results.items() for each in trials[name].stated(result)])
    for place in range(1, len(BINS)):
        own = stated[np.digitize(stated[:, 0], BINS) == place]
        print(f"{len(own)} bodies stated at {own[:, 0].mean():.2f} on average: {own[:, 1].mean():.2f} are right")


def show_seconds(results: Mapping[str, Result]) -> None:
    counts = Counter(
        (row["is_there"] == "yes", any(t.actor == row["who"] and t.start <= at_s < t.end for t in result.body_tracks))
        for name, result in results.items()
        for row in labels("seconds", name)
        for at_s in [float(row["time_s"])]
    )
    hit, false, missed = counts[True, True], counts[False, True], counts[True, False]
    print(f"Of {counts.total()} moments: precision {hit / (hit + false):.3f}, recall {hit / (hit + missed):.3f}")


def show_scales(results: Mapping[str, Result], chose_the_limits: str) -> None:
    counts = Counter[tuple[str | None, str | None]](
        (row["scale"] or None, next(shot.scale for shot in result.shots if float(row["time_s"]) < shot.end))
        for name, result in results.items()
        for row in labels("scales", name)
        if row["chose_the_limits"] == chose_the_limits
    )
    scales = ("close-up", "medium", "wide", None)
    rows = [[label or "nobody", *(counts[label, found] for found in scales)] for label in scales]
    print(tabulate(rows, ["Labelled", *(found or "nobody" for found in scales)], "github"))
    right, with_people = sum(counts[each, each] for each in scales[:3]), sum(n for key, n in counts.items() if key[0])
    print(f"{right} of {with_people} shots with people are right: {right / with_people:.3f}")


def main() -> None:
    bench, _ = Bench.from_arguments(argparse.ArgumentParser(description=__doc__))
    trials = {film.name: Trial(bench, film) for films in bench.by_kind.values() for film in films}
    print(f"On all the films: {fitted(trials.values())}")
    for without in ("", *BodyCues._fields[1:]):
        weights = held_out(trials, without)
        nats = sum(log_loss(trial.cases, np.array(weights[name]))[0] for name, trial in trials.items() if trial.cases)
        print(f"Held out, without {without or 'nothing'}: {nats:.0f} nats")
    print("\nAs shipped")
    show_names(bench, trials, {name: trial.result for name, trial in trials.items()})
    print("\nWith each source left out")
    results = {name: trials[name].with_weights(weights) for name, weights in held_out(trials).items()}
    show_names(bench, trials, results)
    show_scales(results, chose_the_limits="yes")
    show_scales(results, chose_the_limits="no")
    show_seconds(results)


if __name__ == "__main__":
    main()
