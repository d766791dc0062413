"""Time whole processes side by side with the shared peer.py, and print the speed tables in docs/figures.md.

python scripts/benchmark.py ../shared [--work DIR] [--repeats 3] [--part films ...]

Needs ffmpeg on PATH, and Linux. Each time is the median of the repeats, taken in turn.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

Command = list[object]
OURS: Command = [sys.executable, "-m", "pipeline"]
LOOPS = 6
LIBRARY_FILMS = 6


def run(command: Command) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 / 1024)


@dataclass(frozen=True)
class Bench:
    shared: Path
    work: Path
    repeats: int

    @property
    def out(self) -> Path:
        return self.work / "out"

    def film(self, name: str) -> Path:
        return self.shared / "data" / "films" / name

    def ffmpeg(self, name: str, *arguments: object) -> Path:
        if not (self.work / name).exists():
            run(["ffmpeg", "-nostdin", *arguments, self.work / name])
        return self.work / name

    def poker_1080p(self, loops: int) -> Path:
        picture = ["-an", "-vf", "setpts=PTS-STARTPTS,scale=1920:1080", "-c:v", "libx264", "-crf", 20]
        once = self.ffmpeg("poker.mp4", "-i", self.film("poker") / "film.mp4", *picture)
        return self.ffmpeg(f"poker-{loops}.mp4", "-stream_loop", loops - 1, "-i", once, "-c", "copy")

    def process(self, film: Path, cast: Path, preset: str = "default") -> Command:
        return [
            *OURS,
            "process",
            film,
            "--cast",
            cast,
            "--out",
            self.out,
            "--models",
            self.shared / "models",
            "--config",
            preset,
        ]

    def medians(self, commands: dict[str, Command], repeats: int = 0) -> dict[str, list[float]]:
        runs: dict[str, list[tuple[float, float]]] = {label: [] for label in commands}
        for _ in range(repeats or self.repeats):
            for label, command in commands.items():
                shutil.rmtree(self.out, ignore_errors=True)
                runs[label].append(run(command))
        return {
            label: [statistics.median(column) for column in zip(*each, strict=True)] for label, each in runs.items()
        }


def films(bench: Bench) -> None:
    peer: Command = [sys.executable, bench.shared / "tools" / "peer.py"]
    for name, film in (("poker", bench.poker_1080p(LOOPS)), ("apartment", bench.film("apartment") / "film.mp4")):
        cast = bench.film(name) / "cast"
        commands = {
            "peer.py opencv": [*peer, "opencv", film, cast, bench.work / "peer.json"],
            "peer.py decode": [*peer, "decode", film],
            **{preset: bench.process(film, cast, preset) for preset in ("default", "fast")},
        }
        timed = bench.medians(commands) | bench.medians({"thorough": bench.process(film, cast, "thorough")}, 1)
        loop_s, decode_s = timed["peer.py opencv"][0], timed["peer.py decode"][0]
        rows = [
            [label, f"{s:.1f}", f"{loop_s / s:.2f}x", f"{s / decode_s:.2f}x", f"{mb:.0f}"]
            for label, (s, mb) in timed.items()
        ]
        header = [name, "Seconds", "Speed against the loop", "Time against decode", "Peak MB"]
        print(tabulate(rows, header, "github", disable_numparse=True), end="\n\n", flush=True)


def memory(bench: Bench) -> None:
    for loops in (LOOPS, 10 * LOOPS):
        command = bench.process(bench.poker_1080p(loops), bench.film("poker") / "cast")
        seconds, megabytes = bench.medians({"": command}, 1)[""]
        print(f"poker at 1080p, looped {loops} times: {seconds:.1f} s, peak {megabytes:.0f} MB", flush=True)


def resolve(bench: Bench) -> None:
    for tracks in (1250, 2500, 5000, 10000):
        shutil.rmtree(bench.out, ignore_errors=True)
        run([sys.executable, Path(__file__).with_name("synthetic_feature.py"), bench.out, tracks])
        seconds = statistics.median(run([*OURS, "name", bench.out])[0] for _ in range(bench.repeats))
        print(f"Load, resolve and write {tracks} synthetic tracks, cast of 50: {seconds:.1f} s", flush=True)


def start_up(bench: Bench) -> None:
    print(f"--help: {bench.medians({'': [*OURS, '--help']}, 9)[''][0]:.2f} s")


def library(bench: Bench) -> None:
    """The slope between a library of one film and a larger one is the cost of each film."""
    isolated: Command = [sys.executable, Path(__file__).with_name("loopback_only.py")]
    for label, prefix, flags in (("batch", [], []), ("batch --ray local", isolated, ["--ray", "local"])):
        commands = {}
        for count in (1, LIBRARY_FILMS):
            folder = bench.work / f"library-{count}"
            folder.mkdir(exist_ok=True)
            for number in range(count):
                shutil.copyfile(bench.film("poker") / "film.mp4", folder / f"{number}.mp4")
            common = ["--cast", bench.film("poker") / "cast", "--models", bench.shared / "models"]
            commands[str(count)] = [*prefix, *OURS, "batch", folder, "--out", bench.out, *common, *flags]
        (one_s, _), (many_s, _) = bench.medians(commands).values()
        each_s = (many_s - one_s) / (LIBRARY_FILMS - 1)
        print(f"{label}: {each_s:.2f} s for each film, and {one_s - each_s:.1f} s to start and stop", flush=True)


def people(bench: Bench) -> None:
    top = bench.work / "synthetic-library"
    if not top.exists():
        run([sys.executable, Path(__file__).with_name("synthetic_library.py"), top])
    folder, added = top / "out", top / "out" / "added-actors"
    run([*OURS, "people", folder])
    print(f"Index: {(folder / 'library.sqlite').stat().st_size / 1e6:.0f} MB")
    questions: dict[str, Command] = {
        "people": [*OURS, "people", folder],
        "people --json": [*OURS, "people", folder, "--json"],
        "find, an id in 20 films": [*OURS, "find", folder, "L1"],
        "find, the busiest actor": [*OURS, "find", folder, "Star 0"],
    }
    timed = bench.medians(questions)
    naming: dict[str, Command] = {
        "name, in 20 films": [*OURS, "name", folder, "L1", "Ann"],
        "undo that": [*OURS, "name", folder, "--undo"],
    }
    timed |= bench.medians(naming)

    def others() -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in folder.glob("*/*.json") if path.parent != added}

    before = others()
    shutil.copytree(top / "spare-actors", added)
    timed["people, with one new film"] = list(run([*OURS, "people", folder]))
    print(f"Files of other films that the new one changed: {len(others().items() - before.items())}")
    print(f"Its lead joined cluster {json.loads((added / 'library.json').read_text())['links'][0]['cluster']}")
    shutil.rmtree(added)
    rows = [[label, f"{seconds:.1f}", f"{megabytes:.0f}"] for label, (seconds, megabytes) in timed.items()]
    print(tabulate(rows, ["2,000 features", "Seconds", "Peak MB"], "github", disable_numparse=True), flush=True)


PARTS = {"films": films, "memory": memory, "resolve": resolve, "help": start_up, "library": library, "people": people}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--work", type=Path, help="keep the generated films here between runs")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.shared.resolve(), arguments.work or Path(scratch), arguments.repeats)
        bench.work.mkdir(parents=True, exist_ok=True)
        for part in arguments.part:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
