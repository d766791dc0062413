"""Print how well changes of scene are found, how much that owes to each number, and what each cue is worth.

python scripts/scene_figures.py ../shared LONG WORK [--extra FOLDER]

FOLDER holds dynasty-middle/film.mp4 and dynasty-end/film.mp4; labels/README.md says how they are made.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate
from trial_films import Bench

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.measure.metrics import SCENE_SLACK_S, score_boundaries
from pipeline.measure.scene_labels import read_scene_labels
from pipeline.records.annotations import Boundary
from pipeline.records.scores import BoundaryScore, count_boundaries
from pipeline.scanning.scan_file import open_scan
from pipeline.tracking.scenes import SceneFinder
from pipeline.tracking.timeline import ShotSpan, build_timeline

LABELS = Path(__file__).parent.parent / "labels" / "scenes"
PARTS = (("dynasty", "night"), ("dynasty-middle", "dynasty-end"), ("sundays", "steel-opening"))
WITHOUT: dict[str, dict[str, Any]] = {
    "Nothing": {},
    "Palettes": {"palette_exponent": 0},
    "Set-ups": {"set_up_slope": 0},
    "People": {"same_person_log_ratio": 0, "other_people_log_ratio": 0},
    "Fades and mixes": {"gradual_log_ratio": 0},
}
STEP = 1.4
NUMBERS = """scene_memory_shots insert_probability usual_palette_distance same_palette_distance palette_exponent
chance_set_up_likeness set_up_slope set_up_log_ratio same_person_log_ratio other_people_log_ratio scene_prior_shots
scene_cost gradual_log_ratio min_scene_s min_scene_share brevity_cost""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Labelled:
    name: str
    shots: list[ShotSpan]
    people: list[set[int]]
    labels: list[Boundary]

    @staticmethod
    def of(film: Path, bench: Bench) -> "Labelled":
        out = OutFolder(bench.work / "default" / film.name)
        result, inputs = api.process(film / "film.mp4", out=out.path, models=bench.shared / "models"), out.inputs()
        with open_scan(out.scan_file(inputs.scan_key)) as stored:
            shots = build_timeline(stored.load(), inputs.calibration, inputs.settings).shots
        own = film / "scenes.csv"
        labels, _ = read_scene_labels(own if own.exists() else LABELS / f"{film.name}.csv", result.film)
        return Labelled(film.name, shots, [set(shot.people) for shot in result.shots], labels)

    def score(self, **parameters: Any) -> BoundaryScore:
        scenes = SceneFinder(self.shots, api.Parameters(**parameters)).scenes(self.people)
        starts_s = [self.shots[scene.start].start_s for scene in scenes[1:]]
        return score_boundaries(self.name, starts_s, self.labels, SCENE_SLACK_S)


def f1(films: list[Labelled], **parameters: Any) -> float:
    return count_boundaries(film.score(**parameters) for film in films).f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extra", type=Path)
    bench, arguments = Bench.from_arguments(parser)
    folders = {film.name: film for film in (*bench.long_films, *(arguments.extra.iterdir() if arguments.extra else ()))}
    parts = {names: [Labelled.of(folders[name], bench) for name in names] for names in PARTS if names[0] in folders}
    every, defaults = [film for films in parts.values() for film in films], api.Parameters().model_dump()
    steps = [{key: defaults[key] * factor} for key in NUMBERS for factor in (1 / STEP, STEP)]
    rows = []
    for label, films in [*((", ".join(names), films) for names, films in parts.items()), ("All", every)]:
        counts, nearby = count_boundaries(film.score() for film in films), sorted(f1(films, **step) for step in steps)
        rows.append([label, counts.hit, counts.false, counts.missed, counts.f1, nearby[0], nearby[len(nearby) // 2]])
    header = ["Films", "Hit", "False", "Missed", "F1", "One number moved: worst", "Median"]
    print(tabulate(rows, header, "github", floatfmt=".2f"), end="\n\n")
    terms = [[label, f1(every, **off)] for label, off in WITHOUT.items()]
    print(tabulate(terms, ["Without", "F1"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
