"""Print how well shot boundaries are found, beside PySceneDetect (pip install --no-deps scenedetect).

python scripts/transition_figures.py ../shared LONG WORK

The labelled films hold hardly any gradual transitions, so a reel of them is made from the films' own shots too.
"""

import argparse
import csv
import subprocess
from collections.abc import Callable
from contextlib import closing
from itertools import cycle, pairwise
from pathlib import Path

from scenedetect import AdaptiveDetector, ContentDetector, detect
from tabulate import tabulate
from trial_films import Bench

from pipeline.measure.metrics import score_boundaries
from pipeline.records.annotations import Boundary
from pipeline.records.scores import BoundaryScore, count_boundaries
from pipeline.records.settings import ScanSettings
from pipeline.video.decode import DecodeOptions, Decoder, probe
from pipeline.video.render import Renderer
from pipeline.video.shots import segments

LABELS = Path(__file__).parent.parent / "labels" / "transitions"
LABELLED_S = {"dynasty": [(300, 705)], "sundays": [(0, 130), (470, 580)]}  # the others are labelled whole
SLACK_S = 0.13  # three frames
REEL_SOURCES, REEL_SHOT_S, REEL_RATE = ("night", "meadow", "dynasty", "piano"), 3.5, 24
REEL_KINDS = ("fade", "wipeleft", "fadeblack", "fade", "circleopen", "fadewhite", "slideleft")
KIND_NAMES = {
    "fades": ("fadeblack", "fadewhite"),
    "dissolves": ("fade",),
    "wipes": ("wipeleft", "circleopen"),
    "pushes": ("slideleft",),
}
REEL_LENGTHS_S = (0.5, 1, 1.5)


def ours(film: Path) -> list[float]:
    settings = ScanSettings()
    with closing(Decoder(film, DecodeOptions(settings.sample_interval_s, settings.skip_loop_filter))) as decoder:
        dealt = segments(decoder.frames(), Renderer(probe(film)), settings.sample_interval_s)
        return [segment.start_s for segment, _ in dealt if segment.opens_shot][1:]


def theirs(detector: type) -> Callable[[Path], list[float]]:
    """At its defaults. It counts frames, which are given their times on the player's clock here."""

    def found(film: Path) -> list[float]:
        with closing(Decoder(film, DecodeOptions())) as decoder:
            times_s = sorted((packet.pts or 0) * decoder.clock.tick_s for packet in decoder.clock)
        rate = 1 / decoder.clock.frame_s
        starts_s = [times_s[0] + start.frame_num / rate for start, _ in detect(str(film), detector())[1:]]
        return [min(times_s, key=lambda time_s: abs(time_s - start_s)) for start_s in starts_s]

    return found


def labelled(name: str) -> list[Boundary]:
    rows = csv.DictReader((LABELS / f"{name}.csv").read_text().splitlines())
    return [Boundary(float(row["start"]), float(row["end"]), row["required"] == "yes") for row in rows]


def reel(film: Path, to: Path) -> list[Boundary]:
    """Each long enough shot in turn, with a gradual transition to the next."""
    starts_s = [
        a.latest_s + 0.2 for a, b in pairwise(labelled(film.name)) if b.earliest_s - a.latest_s > REEL_SHOT_S + 0.4
    ]
    fit = f"setpts=PTS-STARTPTS,fps={REEL_RATE},scale=640:-2,tpad=stop=-1:stop_mode=clone,trim=duration={REEL_SHOT_S}"
    graph, made, end_s = [f"[{index}:v]{fit}[v{index}]" for index in range(len(starts_s))], [], REEL_SHOT_S
    for index, kind, length_s in zip(range(1, len(starts_s)), cycle(REEL_KINDS), cycle(REEL_LENGTHS_S)):
        before = "v0" if index == 1 else f"x{index - 1}"
        graph.append(f"[{before}][v{index}]xfade={kind}:duration={length_s}:offset={end_s - length_s}[x{index}]")
        made.append(Boundary(end_s - length_s, end_s))
        end_s += REEL_SHOT_S - length_s
    inputs = [
        word for at_s in starts_s for word in ("-ss", at_s, "-t", REEL_SHOT_S, "-threads", 1, "-i", film / "film.mp4")
    ]
    output = [
        "-filter_complex",
        ";".join(graph),
        "-map",
        f"[x{len(made)}]",
        "-pix_fmt",
        "yuv420p",
        "-preset",
        "veryfast",
    ]
    if not to.exists():
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, [*inputs, *output, to])], check=True)
    return made


def print_by_kind(reels: list[tuple[Path, list[Boundary]]]) -> None:
    found = [(ours(film), labels) for film, labels in reels]
    for name, kinds in KIND_NAMES.items():
        counts = count_boundaries(
            score_boundaries(
                name, at_s, [each for each, kind in zip(labels, cycle(REEL_KINDS)) if kind in kinds], SLACK_S
            )
            for at_s, labels in found
        )
        print(f"In the reels: {counts.hit} of {counts.hit + counts.missed} {name}")


def main() -> None:
    bench, _ = Bench.from_arguments(argparse.ArgumentParser(description=__doc__))
    bench.work.mkdir(parents=True, exist_ok=True)
    finders = {"scene-actors": ours, "Adaptive": theirs(AdaptiveDetector), "Content": theirs(ContentDetector)}
    films = {film.name: (film / "film.mp4", labelled(film.name)) for film in bench.long_films}
    for name in REEL_SOURCES:
        path = bench.work / f"reel-{name}.mp4"
        films[path.stem] = path, reel(bench.long / name, path)

    def scored(name: str, finder: Callable[[Path], list[float]]) -> BoundaryScore:
        film, labels = films[name]
        spans_s = LABELLED_S.get(name, [(0, float("inf"))])
        inside_s = [at_s for at_s in finder(film) if any(start <= at_s <= end for start, end in spans_s)]
        return score_boundaries(name, inside_s, labels, SLACK_S)

    scores = {name: [scored(name, finder) for finder in finders.values()] for name in films}
    rows = {name: [name] for name in films if not name.startswith("reel")}
    rows |= {"All labelled": list(rows), "Made reels": [name for name in films if name not in rows]}
    table = []
    for label, names in rows.items():
        counts = [count_boundaries(column) for column in zip(*(scores[name] for name in names), strict=True)]
        cells = [f"{each.hit} / {each.false} / {each.f1:.3f}" for each in counts]
        table.append([label, counts[0].hit + counts[0].missed, *cells])
    print(tabulate(table, ["Found / false / F1", "Transitions", *finders], "github"))
    print_by_kind([films[name] for name in rows["Made reels"]])


if __name__ == "__main__":
    main()
