"""Print every accuracy table in docs/figures.md. Scoring is by the shared, independent score.py.

python scripts/accuracy.py ../shared [--work DIR] [--part main ...]
"""

import argparse
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from tabulate import tabulate

from pipeline import api

FILMS = ("apartment", "poker", "bridge", "bow")
ABLATIONS: dict[str, dict[str, Any]] = {
    "scene-actors": {},
    "no discount (`rho_max` 0)": {"rho_max": 0},
    "no expansion (`film_weight` 0)": {"film_weight": 0},
    "no joint naming": {"joint_naming": False},
    "no clothes": {"clothes_weight": 0},
    "with `test_exchanges`": {"test_exchanges": True},
}
GRID = {"evidence_scale": (0.35, 0.45, 0.6), "film_weight": (1.0, 1.3, 1.6), "min_probability": (0.5, 0.6, 0.7)}
EXTRA_NAMES = 40


@dataclass(frozen=True)
class Bench:
    shared: Path
    work: Path

    def film(self, name: str) -> Path:
        return self.shared / "data" / "films" / name

    def count(self, result: Path, film: str, only: set[str] | None = None) -> Counter[str]:
        scorer = runpy.run_path(str(self.shared / "tools" / "score.py"))
        return Counter(scorer["count"](result, self.film(film) / "labels.csv", only and set(map(scorer["key"], only))))

    def process(self, film: str, cast: Path | None, **options: Any) -> api.Result:
        return api.process(
            self.film(film) / "film.mp4", cast, self.work / film, models=self.shared / "models", **options
        )

    def score(self, film: str, cast: Path | None = None, only: set[str] | None = None, **options: Any) -> Counter[str]:
        """Counts, with the summed log loss and its number of cases."""
        self.process(film, cast or self.film(film) / "cast", **options)
        scored = api.evaluate(self.work / film, self.film(film) / "labels.csv", only=only)
        cases = sum(len(shot.stated) for shot in scored.shots)
        counts = self.count(self.work / film / "actors.json", film, only)
        counts.update(cases=cases, millinats=round(1000 * cases * (scored.log_loss or 0)))
        return counts

    def cast_of(self, label: str, members: list[Path]) -> Path:
        folder = self.work / "casts" / label
        folder.mkdir(parents=True, exist_ok=True)
        for member in members:
            if not (folder / member.name).exists():
                (shutil.copytree if member.is_dir() else shutil.copyfile)(member, folder / member.name)
        return folder

    def members(self, film: str) -> list[Path]:
        return sorted((self.film(film) / "cast").iterdir())

    def halves(self, film: str) -> list[tuple[Path, set[str]]]:
        parts = [self.members(film)[first::2] for first in (0, 1)]
        return [(self.cast_of(f"{film}-{i}", part), {member.stem for member in part}) for i, part in enumerate(parts)]

    def whole_and_halves(self, films: tuple[str, ...] = FILMS, **options: Any) -> list[Counter[str]]:
        whole = [self.score(film, **options) for film in films]
        halves = [self.score(film, cast, only, **options) for film in films for cast, only in self.halves(film)]
        return [total(whole), total(halves)]

    def peer(self, kind: str, film: str, cast: Path, only: set[str] | None = None) -> Counter[str]:
        result = self.work / f"peer-{kind}-{film}-{cast.name}.json"
        if not result.exists():
            command = [self.shared / "tools" / "peer.py", kind, self.film(film) / "film.mp4", cast, result]
            subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
        return self.count(result, film, only)


def total(counts: list[Counter[str]]) -> Counter[str]:
    return sum(counts, Counter())


def cells(counts: Counter[str]) -> list[str]:
    hit, false, miss = counts["hit"], counts["false"], counts["miss"]
    rates = (hit / max(1, hit + false), hit / max(1, hit + miss), f1(counts))
    loss = f"{counts['millinats'] / 1000 / counts['cases']:.3f}" if counts["cases"] else "-"
    return [*(f"{rate:.3f}" for rate in rates), loss]


def f1(counts: Counter[str]) -> float:
    return 2 * counts["hit"] / max(1, 2 * counts["hit"] + counts["false"] + counts["miss"])


def show(rows: dict[str, list[Counter[str]]]) -> None:
    header = ["", "P", "R", "F1", "Log loss", "Half: P", "R", "F1", "Log loss"]
    table = [[label, *(cell for counts in row for cell in cells(counts))] for label, row in rows.items()]
    print(tabulate(table, header[: len(table[0])], "github", disable_numparse=True), end="\n\n", flush=True)


def peers(bench: Bench) -> None:
    kinds = {"OpenCV loop": "opencv", "insightface loop": "insightface"}
    show(
        {
            label: [total([bench.peer(kind, film, bench.film(film) / "cast") for film in FILMS])]
            for label, kind in kinds.items()
        }
    )


def main_table(bench: Bench) -> None:
    show({label: bench.whole_and_halves(settings=settings) for label, settings in ABLATIONS.items()})
    show({film: bench.whole_and_halves((film,)) for film in FILMS})


def leave_one_out(bench: Bench) -> None:
    """Choose settings on three films and score the fourth, in turn."""
    grid = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    scores = {film: [bench.whole_and_halves((film,), settings=point) for point in grid] for film in FILMS}
    held_out = []
    for film in FILMS:
        others = [total([c for other in FILMS if other != film for c in scores[other][i]]) for i in range(len(grid))]
        best = max(range(len(grid)), key=lambda i: (f1(others[i]), -others[i]["millinats"]))
        print(f"Without {film}: {grid[best]}")
        held_out.append(scores[film][best])
    show({"each film with the others' best settings": [total(list(column)) for column in zip(*held_out, strict=True)]})


def variations(bench: Bench) -> None:
    models, profile = bench.shared / "models", bench.work / "mobilefacenet.json"
    other = models / "mobilefacenet.onnx"
    if not profile.exists():
        api.calibrate(bench.shared / "data" / "faces", other, profile, models=models)
    runs: dict[str, dict[str, Any]] = {
        "`fast`": {"config": "fast"},
        "`thorough`": {"config": "thorough"},
        "SCRFD-2.5G detector": {"detector": models / "scrfd_2.5g_bnkps.onnx"},
        "MobileFaceNet, calibrated on photos": {"embedder": other, "calibration": profile},
        "MobileFaceNet, `--calibration film`": {"embedder": other, "calibration": "film", "films": FILMS[:3]},
        "SFace, `--calibration film`": {"calibration": "film", "films": FILMS[:3]},
    }
    show({label: bench.whole_and_halves(**options) for label, options in runs.items()})


def other_casts(bench: Bench) -> None:
    absent = sorted((bench.shared / "data" / "faces").iterdir())[:EXTRA_NAMES]
    padded = [bench.score(film, bench.cast_of(f"{film}-padded", bench.members(film) + absent)) for film in FILMS]
    web = bench.score("apartment", bench.film("apartment") / "cast-web")
    show({"`apartment` with `cast-web`": [web], f"{EXTRA_NAMES} absent people added to each cast": [total(padded)]})
    wrong = [bench.process(film, bench.cast_of("absent", absent)).tracks for film in FILMS]
    named = sum(track.actor is not None for tracks in wrong for track in tracks)
    print(f"With only the absent people as the cast, {named} of {sum(map(len, wrong))} tracks are named.\n")


def no_cast(bench: Bench) -> None:
    """The labels name shots, not faces, so a track's reference name is the one that the run with a cast gave it."""
    rows = []
    for film in ("poker", "apartment"):
        names = {track.id: track.actor for track in bench.process(film, bench.film(film) / "cast").tracks}
        result = bench.process(film, None)
        grouped = Counter((t.person, names[t.id]) for t in result.tracks if t.person and names[t.id])
        purest = sum(max((n for (p, _), n in grouped.items() if p == person.id), default=0) for person in result.people)
        coverage = sum(t.end - t.start for t in result.tracks if t.person) / sum(t.end - t.start for t in result.tracks)
        rows.append([film, len(result.people), f"{purest / grouped.total():.3f}", f"{coverage:.3f}"])
    print(tabulate(rows, ["No cast", "People", "Purity", "Coverage"], "github", disable_numparse=True), end="\n\n")


PARTS = {
    "peers": peers,
    "main": main_table,
    "held-out": leave_one_out,
    "variations": variations,
    "casts": other_casts,
    "no-cast": no_cast,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--work", type=Path, help="keep scans here between runs")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.shared.resolve(), arguments.work or Path(scratch))
        bench.work.mkdir(parents=True, exist_ok=True)
        for part in arguments.part:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
