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
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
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
EXCERPTED = ("dynasty", "night", "meadow", "depot", "squad", "bar", "lunch")
EXCERPT_EVERY_S = 40
EXCERPT_COLUMNS = ["Clips", "False name", "At 0.9", "Present: F1", "B-cubed P", "Log loss"]
COLUMNS = ["Whole: P", "F1", "Half: P", "F1", "Absent", "Sure", "B-cubed P", "R", "Log loss"]


@dataclass(frozen=True)
class Bench:
    shared: Path
    long: Path
    work: Path

    @staticmethod
    def from_arguments(parser: argparse.ArgumentParser) -> tuple["Bench", argparse.Namespace]:
        parser.add_argument("shared", type=Path)
        parser.add_argument("long", type=Path, help="the long and the varied films, from assemble.py")
        parser.add_argument("work", type=Path, help="scans are kept here between runs")
        arguments = parser.parse_args()
        return Bench(arguments.shared.resolve(), arguments.long.resolve(), arguments.work.resolve()), arguments

    @property
    def long_films(self) -> list[Path]:
        return self._assembled("long")

    @property
    def varied_films(self) -> list[Path]:
        return self._assembled("varied")

    def _assembled(self, kind: str) -> list[Path]:
        return [self.long / recipe.stem for recipe in sorted((self.shared / "data" / kind).glob("*.json"))]

    @property
    def by_kind(self) -> dict[str, list[Path]]:
        return {"Long films": self.long_films, "Short clips": self.short_clips, "Varied films": self.varied_films}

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
        with self._answering(lambda _film, members: answer(members)) as tool, tempfile.TemporaryDirectory() as scratch:
            return dict(tool.one_film(film, Path(scratch), [self.long / name / "cast" for name in ABSENT_CASTS]))

    @contextmanager
    def _answering(self, answer: Callable[[Path, list[Path]], dict[str, Any]]) -> Iterator[Any]:
        with tempfile.TemporaryDirectory() as scratch:

            def run(film: Path, _work: Path, members: list[Path]) -> Path:
                (result := Path(scratch, "actors.json")).write_text(json.dumps(answer(film, members)))
                return result

            tool: Any = self.tool("trials")
            tool.run = run
            yield tool

    def _resolved(
        self, film: Path, cast_folder: Path, variant: str, members: list[Path], stated: Counter[str], **parameters: Any
    ) -> dict[str, Any]:
        """What is stated of the film's own cast is added to `stated`."""
        scan, timeline = _stored(self, film, variant, cast_folder)
        cast = [
            _actors(self, each.parent, variant)[name_key(each.name if each.is_dir() else each.stem)] for each in members
        ]
        chosen = api.Parameters.of(scan.inputs.settings).model_copy(update=parameters)
        resolution = Resolver(timeline, cast, scan.inputs.calibration, chosen).resolve()
        if members and members[0].parent == cast_folder:
            stated.update(_counts(resolution.tracks, scan.labels, cast))
        scored = {"id", "start", "end", "actor", "probability", "person"}
        return {
            "tracks": [track.model_dump(include=scored) for track in resolution.tracks],
            "scenes": [{"start": scene.start} for scene in resolution.scenes],
        }

    def ours(self, film: Path, variant: str = "default", **parameters: Any) -> Trials:
        stated: Counter[str] = Counter()
        trials = self.trials(
            film, lambda cast: self._resolved(film, film / "cast", variant, cast, stated, **parameters)
        )
        return {**trials, "stated": stated}

    def excerpts(self, film: Path, variant: str = "default", **parameters: Any) -> Trials:
        """The shared excerpts.py: clips of 16 s with one photo, of someone present or absent, or with none."""
        stated: Counter[str] = Counter()
        with self._answering(
            lambda clip, cast: self._resolved(clip, film / "cast", variant, cast, stated, **parameters)
        ):
            tool: Any = self.tool("excerpts")
            tool.cut = _cut_once(self)
            trials = tool.one_film(film, self.work, EXCERPT_EVERY_S) if film.name in EXCERPTED else {}
        return {f"excerpts {trial}": counts for trial, counts in {**trials, "stated": stated}.items()}


@cache
def _cut_once(bench: Bench) -> Callable[..., None]:
    """Workers share the clips, so none may write one again while another reads it."""
    cut = bench.tool("excerpts").cut
    return lambda film, start_s, shots, to: None if (to / "film.mp4").exists() else cut(film, start_s, shots, to)


def _counts(tracks: list[Track], labels: list[Label], cast: list[Actor]) -> Counter[str]:
    names, counts = {actor.name for actor in cast}, Counter[str]()
    for shot in score_shots("", tracks, labels, names):
        counts.update(hit=len(shot.hit), false=len(shot.false), miss=len(shot.missed & names), cases=len(shot.stated))
        counts["nats"] -= np.log(np.where(shot.is_true, shot.stated, 1 - shot.stated)).sum()
    return counts


@cache
def _stored(bench: Bench, film: Path, variant: str, cast: Path) -> tuple[LabelledScan, Timeline]:
    [scan] = labelled_scans(bench.process(film, variant, cast), film / "labels.csv", SILENT)
    return scan, build_timeline(scan.scan, scan.inputs.calibration, scan.inputs.settings)


@cache
def _actors(bench: Bench, cast: Path, variant: str) -> dict[str, Actor]:
    return {name_key(actor.name): actor for actor in _stored(bench, cast.parent, variant, cast)[0].inputs.actors()}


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


def excerpt_cells(trials: Trials) -> list[str]:
    absent, grouped = trials["excerpts absent"], trials["excerpts no cast"]
    rates = f1(trials["excerpts present"]), grouped["precision"] / grouped["shots"], log_loss(trials["excerpts stated"])
    return [*(str(absent[key]) for key in ("clips", "named", "sure")), *(f"{rate:.3f}" for rate in rates)]


def show_excerpts(trials: Trials) -> None:
    print(tabulate([excerpt_cells(trials)], EXCERPT_COLUMNS, "github", disable_numparse=True), end="\n\n", flush=True)
