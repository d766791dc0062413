"""Time whole processes side by side with the shared peer.py, and print the speed tables in docs/figures.md.

python scripts/benchmark.py ../shared [--long LONG] [--work DIR] [--repeats 3] [--part films ...] [--before DIR]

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
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

Command = list[object]
OURS: Command = [sys.executable, "-m", "pipeline"]
FACES_ALONE = ["--body-detector", "none"]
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
    long: Path | None
    work: Path
    repeats: int
    earlier: Path | None = None

    @property
    def long_films(self) -> list[Path]:
        recipes = sorted((self.shared / "data" / "long").glob("*.json"))
        return [self.long / recipe.stem for recipe in recipes] if self.long else []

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
                for out in (self.out, self.work / label) if label else [self.out]:
                    shutil.rmtree(out, ignore_errors=True)
                runs[label].append(run(command))
        return {
            label: [statistics.median(column) for column in zip(*each, strict=True)] for label, each in runs.items()
        }


def _encodes(bench: Bench) -> dict[str, tuple[Path, Path]]:
    """Each film with its cast. Those with no B-frames have no frame that can be skipped."""
    apartment = bench.film("apartment")
    encodes = {
        "`poker` looped, 1080p": (bench.poker_1080p(LOOPS), bench.film("poker") / "cast"),
        "`apartment`, 360p": (apartment / "film.mp4", apartment / "cast"),
    }
    if not bench.long:
        print("The long films are left out. Add --long.", flush=True)
        return encodes
    picture = ["-an", "-vf", "scale=1440:720,crop=1280:720", "-c:v", "libx264", "-preset", "veryfast", "-bf", 0]
    drama = bench.ffmpeg(
        "drama.mp4", "-ss", 450, "-t", 219, "-i", bench.long / "dynasty/film.mp4", *picture, "-crf", 20
    )
    sundays = bench.ffmpeg("sundays.mp4", "-t", 240, "-i", bench.long / "sundays/film.mp4", "-an", "-c", "copy")
    return encodes | {
        "`night`, 900p, no B-frames": (bench.long / "night/film.mp4", bench.long / "night/cast"),
        "`dynasty` as 720p, no B-frames": (drama, bench.long / "dynasty/cast"),
        "`sundays`, 608p HEVC": (sundays, bench.long / "sundays/cast"),
    }


def films(bench: Bench) -> None:
    peer: Command = [sys.executable, bench.shared / "tools" / "peer.py"]
    rows = []
    for name, (film, cast) in _encodes(bench).items():
        commands = {
            "loop": [*peer, "opencv", film, cast, bench.work / "peer.json"],
            "decode": [*peer, "decode", film],
            "ours": [*bench.process(film, cast), *FACES_ALONE],
        }
        (loop_s, _), (decode_s, _), (seconds, megabytes) = bench.medians(commands).values()
        ratios = [f"{loop_s / seconds:.2f}x", f"{seconds / decode_s:.2f}x"]
        rows.append([name, *(f"{each:.1f}" for each in (loop_s, decode_s, seconds)), *ratios, f"{megabytes:.0f}"])
        print(*rows[-1], file=sys.stderr, flush=True)
    header = ["", "OpenCV loop", "Bare decode", "Ours", "Speed against the loop", "Time against decode", "Peak MB"]
    print(tabulate(rows, header, "github", disable_numparse=True), end="\n\n", flush=True)


def presets(bench: Bench) -> None:
    film, cast = bench.poker_1080p(LOOPS), bench.film("poker") / "cast"
    timed = bench.medians({preset: bench.process(film, cast, preset) for preset in ("default", "fast", "thorough")})
    for preset, (seconds, megabytes) in timed.items():
        print(f"poker at 1080p, {preset}: {seconds:.1f} s, peak {megabytes:.0f} MB", flush=True)


def quick(bench: Bench) -> None:
    """With faces alone, on the long films. A scene is a default run's, and its people are those of its labels."""
    rows: list[tuple[str, float, float, Counter[str], Counter[str]]] = []
    if not bench.long:
        return
    for film in bench.long_films:
        commands = {preset: bench.process(film / "film.mp4", film / "cast", preset) for preset in ("default", "quick")}
        commands = {name: [*each, *FACES_ALONE, "--out", bench.work / name] for name, each in commands.items()}
        (default_s, _), (quick_s, _) = bench.medians(commands).values()
        result = json.loads((bench.work / "default" / "actors.json").read_text())
        print(f"{film.name}, by default: F1 {_rates(_counts(bench.work / 'default', film))[1]:.3f}", file=sys.stderr)
        by_scene = _counts(bench.work / "quick", film, [scene["start"] for scene in result["scenes"]])
        rows.append((film.name, default_s, quick_s, _counts(bench.work / "quick", film), by_scene))
    _, default_times_s, quick_times_s, shots, scenes = zip(*rows, strict=True)
    rows.append(("All", sum(default_times_s), sum(quick_times_s), sum(shots, Counter()), sum(scenes, Counter())))
    table = [[name, a_s, b_s, a_s / b_s, *_rates(shot), _rates(scene)[1]] for name, a_s, b_s, shot, scene in rows]
    header = ["", "Default", "Quick", "Speed", "Precision", "F1 by shot", "F1 by scene"]
    print(tabulate(table, header, "github", floatfmt=["", ".1f", ".1f", ".1f", ".3f", ".3f", ".3f"]), flush=True)


def _counts(out: Path, film: Path, scene_starts_s: Sequence[float] = ()) -> Counter[str]:
    """Of the names in each labelled shot, or else in each scene."""
    from pipeline import api

    there, optional, found = (defaultdict[int, set[str]](set) for _ in range(3))
    named = [track for track in json.loads((out / "actors.json").read_text())["tracks"] if track["actor"]]
    for index, shot in enumerate(api.evaluate(out, film / "labels.csv").shots):
        unit = bisect(scene_starts_s, (shot.label.start_s + shot.label.end_s) / 2) if scene_starts_s else index
        there[unit] |= shot.hit | shot.missed
        optional[unit] |= shot.label.optional
        start_s, end_s = shot.label.start_s, shot.label.end_s
        found[unit] |= {each["actor"] for each in named if min(each["end"], end_s) - max(each["start"], start_s) >= 0.1}
    return Counter(
        hit=sum(len(found[unit] & there[unit]) for unit in there),
        false=sum(len(found[unit] - there[unit] - optional[unit]) for unit in there),
        missed=sum(len(there[unit] - found[unit]) for unit in there),
    )


def _rates(counts: Counter[str]) -> tuple[float, float]:
    """Precision and F1."""
    hit, false, missed = counts["hit"], counts["false"], counts["missed"]
    return hit / max(1, hit + false), 2 * hit / max(1, 2 * hit + false + missed)


def before(bench: Bench) -> None:
    """Against the copy of an earlier release in --before."""
    rows, bodies = dict[str, list[float]](), ["--body-detector", bench.shared / "models" / "yolox_nano_copy.onnx"]
    for film in bench.long_films if bench.earlier else []:
        ours = bench.process(film / "film.mp4", film / "cast")
        theirs = ["env", f"PYTHONPATH={bench.earlier}", sys.executable, "-P", *ours[1:]]
        timed = bench.medians({"before": theirs, "faces": [*ours, *FACES_ALONE], "bodies": [*ours, *bodies]})
        rows[film.name] = [seconds for seconds, _ in timed.values()]
    rows["All"] = list(map(sum, zip(*rows.values(), strict=True)))
    print(
        tabulate(
            [[name, *row] for name, row in rows.items()],
            ["", "Before", "Faces alone", "With bodies"],
            "github",
            floatfmt=".1f",
        ),
        flush=True,
    )


def cuda(bench: Bench) -> None:
    """It fails if the two name any shot differently."""
    for film in bench.long_films or [bench.film("apartment"), bench.film("poker")]:
        command = bench.process(film / "film.mp4", film / "cast")
        commands = {device: [*command, "--device", device, "--out", bench.work / device] for device in ("cpu", "cuda")}
        (cpu_s, _), (cuda_s, _) = bench.medians(commands).values()
        first, second = (json.loads((bench.work / device / "actors.json").read_text())["shots"] for device in commands)
        print(f"{film.name}: {cpu_s:.1f} s on the CPU, {cuda_s:.1f} s with CUDA", flush=True)
        if [set(shot["actors"]) for shot in first] != [set(shot["actors"]) for shot in second]:
            sys.exit(f"The names differ. Compare {bench.work / 'cpu'} with {bench.work / 'cuda'}, kept by --work.")
    print("The names agree.")


def hdr(bench: Bench) -> None:
    encode = ["-c:v", "libx264", "-preset", "veryfast", "-crf", 18]
    bt709 = "setpts=PTS-STARTPTS,setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
    clips = {}
    for name, transfer in {"SDR": None, "PQ": "smpte2084", "HLG": "arib-std-b67"}.items():
        to_hdr = f",zscale=m=bt2020nc:p=bt2020:t={transfer}:npl=203,format=yuv420p10le" if transfer else ""
        source = ["-i", bench.film("poker") / "film.mp4", "-an", "-vf", bt709 + to_hdr, "-t", 8]
        clips[name] = bench.ffmpeg(f"{name}.mkv", *source, *encode)
    for loops in (1, 12):
        commands = {
            name: bench.process(
                bench.ffmpeg(f"{name}-{loops}.mkv", "-stream_loop", loops - 1, "-i", clip, "-c", "copy"),
                bench.film("poker") / "cast",
            )
            for name, clip in clips.items()
        }
        timed = ", ".join(f"{name} {seconds:.1f} s" for name, (seconds, _) in bench.medians(commands).items())
        print(f"{8 * loops} s of 720p: {timed}", flush=True)


def disk(bench: Bench) -> None:
    for folder in [bench.film("apartment"), *(sorted(bench.long.iterdir()) if bench.long else [])]:
        bench.medians({"": bench.process(folder / "film.mp4", folder / "cast")}, 1)
        minutes = json.loads((bench.out / "summary.json").read_text())["film"]["duration"] / 60
        megabytes = sum(path.stat().st_size for path in bench.out.rglob("*") if path.is_file()) / 1e6
        print(f"{folder.name}: {megabytes:.2f} MB, or {megabytes / minutes:.2f} a minute", flush=True)


def memory(bench: Bench) -> None:
    for loops in (LOOPS, 10 * LOOPS):
        command = bench.process(bench.poker_1080p(loops), bench.film("poker") / "cast")
        seconds, megabytes = bench.medians({"": command}, 1)[""]
        print(f"poker at 1080p, looped {loops} times: {seconds:.1f} s, peak {megabytes:.0f} MB", flush=True)


def resolve(bench: Bench) -> None:
    for tracks in (1250, 5000, 50000):
        shutil.rmtree(bench.out, ignore_errors=True)
        run([sys.executable, Path(__file__).with_name("synthetic_feature.py"), bench.out, tracks])
        runs = [run([*OURS, "name", bench.out]) for _ in range(bench.repeats)]
        seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
        print(f"Resolve {tracks} synthetic tracks, cast of 50: {seconds:.1f} s, peak {megabytes:.0f} MB", flush=True)


def start_up(bench: Bench) -> None:
    commands: dict[str, Command] = {
        "--help": [*OURS, "--help"],
        "import pipeline.api": [sys.executable, "-c", "import pipeline.api"],
    }
    for label, (seconds, _) in bench.medians(commands, 9).items():
        print(f"{label}: {seconds:.2f} s")


def library(bench: Bench) -> None:
    """The slope between a small library and a larger one is the cost of each film."""
    for at_once in (2**power for power in range(len(os.sched_getaffinity(0)).bit_length())):
        commands = {}
        few, many = at_once, LIBRARY_FILMS * at_once
        for count in (few, many):
            folder = bench.work / f"library-{count}"
            folder.mkdir(exist_ok=True)
            for number in range(count):
                shutil.copyfile(bench.film("poker") / "film.mp4", folder / f"{number}.mp4")
            common = ["--cast", bench.film("poker") / "cast", "--models", bench.shared / "models"]
            commands[str(count)] = [*OURS, "batch", folder, "--out", bench.out, *common, "--jobs", at_once]
        (few_s, _), (many_s, _) = bench.medians(commands).values()
        each_s = (many_s - few_s) / (many - few)
        print(f"batch --jobs {at_once}: {each_s:.2f} s a film, and {few_s - few * each_s:.1f} s to start", flush=True)


def people(bench: Bench) -> None:
    top = bench.work / "synthetic-library"
    if not top.exists():
        run([sys.executable, Path(__file__).with_name("synthetic_library.py"), top])
    folder, added = top / "out", top / "out" / "added-actors"
    run([*OURS, "people", folder])
    print(f"Database: {(folder / 'library.sqlite').stat().st_size / 1e6:.0f} MB")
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
    run([*OURS, "people", folder])
    timed |= _name_the_busiest(bench, folder)
    rows = [[label, f"{seconds:.1f}", f"{megabytes:.0f}"] for label, (seconds, megabytes) in timed.items()]
    print(tabulate(rows, ["2,000 features", "Seconds", "Peak MB"], "github", disable_numparse=True), flush=True)


def _name_the_busiest(bench: Bench, folder: Path) -> dict[str, list[float]]:
    """As the app does it, with the queue in hand. It is not written, since most of those films have no files."""
    from pipeline.base.progress import SILENT
    from pipeline.changes.in_library import Request, change
    from pipeline.changes.undoing import undo_in_library
    from pipeline.files.writing import holding
    from pipeline.people.library import Library

    whole = Library(folder)
    with holding(whole.queue_lock_file, 0):
        started = time.perf_counter()
        change(whole, folder, Request("name", "Star 0", "Ann Example"), SILENT)
        print(f"A name for the busiest actor is stored in {time.perf_counter() - started:.2f} s")
        timed = bench.medians(
            {
                "people, just after": [*OURS, "people", folder],
                "find, just after": [*OURS, "find", folder, "Ann Example"],
            }
        )
        undo_in_library(whole, folder, None, False, SILENT)
        with whole.editing(SILENT) as database:
            print(f"Their films: {database.value('SELECT count(*) FROM films WHERE due')}")
            database.rows("UPDATE films SET due = 0")
            whole.commit(database)
    return timed


PARTS = {
    part.__name__: part for part in (films, presets, quick, before, cuda, hdr, disk, memory, resolve, library, people)
} | {"help": start_up}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--long", type=Path, help="the long films, from assemble.py")
    parser.add_argument("--work", type=Path, help="keep the generated films here between runs")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=[part for part in PARTS if part != "cuda"])
    parser.add_argument("--before", type=Path, help="an earlier release, from git archive")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        bench = Bench(arguments.shared.resolve(), arguments.long, work, arguments.repeats, arguments.before)
        bench.work.mkdir(parents=True, exist_ok=True)
        for part in arguments.part:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
