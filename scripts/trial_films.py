"""The labelled films, and the shared, independent trials.py run over stored scans of them.

trials.py starts the product once for each cast. Here it is handed answers made in memory instead, so that any
parameter can be tried in seconds. The casts, the labels and the scoring stay its own.
"""

import argparse
import importlib
import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from tabulate import tabulate

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.identity.resolve import Resolver
from pipeline.measure.labelled import LabelledScan, labelled_scans
from pipeline.measure.metrics import score_shots
from pipeline.records.annotations import Label
from pipeline.records.cast import Actor
from pipeline.records.results import Track
from pipeline.text.names import name_key
from pipeline.tracking.timeline import Timeline, build_timeline

Trials = Mapping[str, Counter[str]]  # counts by trial, as trials.py keeps them
Answer = Callable[[list[Path]], dict[str, Any]]  # from a cast's members to the parts of actors.json that are scored
ABSENT_CASTS = ("dynasty", "meadow")
EXCERPT_SHOTS = 20
COLUMNS = ["Whole: P", "F1", "Half: P", "F1", "Absent", "Sure", "B-cubed P", "R", "Log loss"]


@dataclass(frozen=True)
class Bench:
    shared: Path
    long: Path
    work: Path

    @staticmethod
    def from_arguments(parser: argparse.ArgumentParser) -> tuple["Bench", argparse.Namespace]:
        parser.add_argument("shared", type=Path)
        parser.add_argument("long", type=Path, help="the long films, from assemble.py")
        parser.add_argument("work", type=Path, help="scans are kept here between runs")
        arguments = parser.parse_args()
        return Bench(arguments.shared.resolve(), arguments.long.resolve(), arguments.work.resolve()), arguments

    @property
    def long_films(self) -> list[Path]:
        return sorted(self.long.iterdir())

    @property
    def short_clips(self) -> list[Path]:
        return sorted((self.shared / "data" / "films").iterdir())

    def tool(self, name: str) -> ModuleType:
        if (tools := str(self.shared / "tools")) not in sys.path:
            sys.path.append(tools)
        return importlib.import_module(name)

    def process(self, film: Path, variant: str, cast: Path | None = None) -> Path:
        """Returns OUT."""
        models, calibration = self.shared / "models", self.work / "mobilefacenet.json"
        if variant == "mobilefacenet" and not calibration.exists():
            api.calibrate(self.shared / "data" / "faces", models / "mobilefacenet.onnx", calibration, models=models)
        variants: dict[str, dict[str, Any]] = {
            "default": {},
            "fast": {"config": "fast"},
            "thorough": {"config": "thorough"},
            "scrfd": {"detector": models / "scrfd_2.5g_bnkps.onnx"},
            "mobilefacenet": {"embedder": models / "mobilefacenet.onnx", "calibration": calibration},
            "exchanges": {"settings": {"test_exchanges": True}},
            "film": {"calibration": "film"},
        }
        out = self.work / variant / film.name
        api.process(film / "film.mp4", cast or film / "cast", out, models=models, **variants[variant])
        return out

    def trials(self, film: Path, answer: Answer) -> Trials:
        tool: Any = self.tool("trials")

        def run(_film: Path, scratch: Path, members: list[Path]) -> Path:
            (result := scratch / "actors.json").write_text(json.dumps(answer(members)))
            return result

        tool.run = run
        with tempfile.TemporaryDirectory() as scratch:
            return dict(tool.one_film(film, Path(scratch), [self.long / name / "cast" for name in ABSENT_CASTS]))

    def ours(self, film: Path, variant: str = "default", **parameters: Any) -> Trials:
        scan, timeline = _stored(self, film, variant)
        sources = [*(self.long / name for name in ABSENT_CASTS), film]
        actors = {name_key(a.name): a for each in sources for a in _stored(self, each, variant)[0].inputs.actors()}
        chosen = api.Parameters.of(scan.inputs.settings).model_copy(update=parameters)
        stated: Counter[str] = Counter()

        def answer(members: list[Path]) -> dict[str, Any]:
            cast = [actors[name_key(member.name if member.is_dir() else member.stem)] for member in members]
            resolution = Resolver(timeline, cast, scan.inputs.calibration, chosen).resolve()
            if members and members[0].parents[1] == film:
                stated.update(_counts(resolution.tracks, scan.labels, cast))
            scored = {"id", "start", "end", "actor", "probability", "person"}
            return {
                "tracks": [track.model_dump(include=scored) for track in resolution.tracks],
                "scenes": [{"start": scene.start} for scene in resolution.scenes],
            }

        return {**self.trials(film, answer), "stated": stated}

    def excerpts(self, film: Path, variant: str = "default", **parameters: Any) -> Trials:
        """Each run of a few shots on its own, with half casts. A photo's owner is then often not there to claim it."""
        scan, timeline = _stored(self, film, variant)
        chosen, cast = api.Parameters.of(scan.inputs.settings).model_copy(update=parameters), scan.inputs.actors()
        counts: Counter[str] = Counter()
        for first in range(0, len(scan.labels), EXCERPT_SHOTS):
            labels = scan.labels[first : first + EXCERPT_SHOTS]
            inside = [t for t in timeline.tracks if labels[0].start_s <= (t.start_s + t.end_s) / 2 < labels[-1].end_s]
            for half in (cast[::2], cast[1::2]):
                tracks = (
                    Resolver(replace(timeline, tracks=inside), half, scan.inputs.calibration, chosen).resolve().tracks
                )
                counts.update(_counts(tracks, labels, half))
        return {"excerpts": counts}


def _counts(tracks: list[Track], labels: list[Label], cast: list[Actor]) -> Counter[str]:
    names, counts = {actor.name for actor in cast}, Counter[str]()
    for shot in score_shots("", tracks, labels, names):
        counts.update(hit=len(shot.hit), false=len(shot.false), miss=len(shot.missed & names), cases=len(shot.stated))
        counts["nats"] -= np.log(np.where(shot.is_true, shot.stated, 1 - shot.stated)).sum()
    return counts


@cache
def _stored(bench: Bench, film: Path, variant: str) -> tuple[LabelledScan, Timeline]:
    [scan] = labelled_scans(bench.process(film, variant), film / "labels.csv", SILENT)
    return scan, build_timeline(scan.scan, scan.inputs.calibration, scan.inputs.settings)


def total(films: Iterable[Trials]) -> Trials:
    summed: dict[str, Counter[str]] = defaultdict(Counter)
    for trials in films:
        for trial, counts in trials.items():
            summed[trial] += counts
    return summed


def precision(counts: Counter[str]) -> float:
    return counts["hit"] / max(1, counts["hit"] + counts["false"])


def f1(counts: Counter[str]) -> float:
    return 2 * counts["hit"] / max(1, 2 * counts["hit"] + counts["false"] + counts["miss"])


def log_loss(counts: Counter[str]) -> float:
    return counts["nats"] / counts["cases"]


def show(title: str, rows: Mapping[str, Trials]) -> None:
    def cells(trials: Trials) -> list[str]:
        named = [f"{rate(trials[trial]):.3f}" for trial in ("whole", "half") for rate in (precision, f1)]
        named.append(str(trials["absent"]["false"]))
        if not trials["stated"]:  # a peer states no probabilities, and finds no people
            return named
        clusters = [trials["no cast"][key] / max(1, trials["no cast"]["shots"]) for key in ("precision", "recall")]
        return [*named, *(f"{rate:.3f}" for rate in (precision(trials["sure"]), *clusters, log_loss(trials["stated"])))]

    table = [[label, *cells(trials)] for label, trials in rows.items()]
    print(tabulate(table, [title, *COLUMNS], "github", disable_numparse=True), end="\n\n", flush=True)
