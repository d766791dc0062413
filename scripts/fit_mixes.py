"""Fit the weights in pipeline/video/mixes.py, and print them with their figures on sources left out.

python scripts/fit_mixes.py ../shared LONG WORK

Real films hold too few dissolves and wipes to learn from, so they are made here, between real shots. Every stretch
inside a real shot is an example of neither.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from trial_films import Bench

from pipeline.video import cuts, fades, mixes
from pipeline.video.decode import DecodeOptions, Decoder, probe
from pipeline.video.glance import Glance
from pipeline.video.render import Renderer
from pipeline.video.window import windows

KINDS = ("dissolve", "wipe")
RARITY = {"dissolve": 1.0, "wipe": 2.5}  # log-odds by which each is rarer in films than among these examples
LENGTHS_S = (0.25, 0.5, 0.5, 1, 1, 1, 1.5, 2, 3)
MADE_PER_FILM, CLEAN_S, SAME_SOURCE = 100, 0.8, {"night": "dynasty"}
REAL_MIXES_S = {"apartment": [(120, 131)], "dynasty": [(371, 465), (583, 585), (627, 628)], "sundays": [(9, 11)]}
Shot = list[Glance]


@dataclass(frozen=True)
class Example:
    """The cues of every stretch that would count as finding one made mix, or as a false one in one shot."""

    source: str
    kind: str | None
    cues: np.ndarray  # (stretches, cues); for a mix, the best placed first


def glances_of(film: Path, work: Path) -> list[Glance]:
    if not (kept := work / f"{film.name}.npz").exists():
        renderer = Renderer(probe(film / "film.mp4"))
        with closing(Decoder(film / "film.mp4", DecodeOptions(0.25, "auto"))) as decoder:
            times_s, pictures = zip(*((at, renderer.thumbnail(f).copy()) for at, f in decoder.frames()), strict=True)
        np.savez(kept, T=times_s, X=pictures)
    stored = np.load(kept)
    return list(map(Glance, stored["T"].tolist(), stored["X"]))


def shots_of(film: Path, work: Path) -> list[Shot]:
    glances = glances_of(film, work)
    starts = [i for i, near in enumerate(windows(glances, fades.REACH_S)) if cuts.jump(near) or fades.fade(near)]
    shots = [glances[first + 2 : past - 2] for first, past in pairwise([0, *starts, len(glances)]) if past - first > 8]
    real = REAL_MIXES_S.get(film.name, [])
    return [shot for shot in shots if not any(shot[0].time_s < end and start < shot[-1].time_s for start, end in real)]


def made_mix(first: Shot, second: Shot, kind: str, rng: np.random.Generator) -> tuple[list[Glance], float]:
    """Centred on time 0, and its length."""
    room_s = min(shot[-1].time_s - shot[0].time_s for shot in (first, second)) - CLEAN_S
    length_s = min(float(rng.choice(LENGTHS_S)), room_s)
    clocks = [np.array([glance.time_s for glance in shot]) for shot in (first, second)]
    clocks = [clocks[0] - clocks[0][-1] + length_s / 2, clocks[1] - clocks[1][0] - length_s / 2]
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in first[0].thumbnail.shape[:2]), indexing="ij")
    front = [x, y, x + y, np.hypot(x, 0.56 * y), np.abs(x), np.arctan2(y, x)][rng.integers(6)] * rng.choice([-1, 1])
    front, softness = (front - front.min())[..., None] / np.ptp(front), rng.choice([0.01, 0.01, 0.3])
    speckle = rng.choice([0, 0, 4, 12]) if kind == "dissolve" else 0  # pixels that flip at random, in each of ours
    made = []
    for time_s in np.arange(max(-3, clocks[0][0]), min(3, clocks[1][-1]), 1 / rng.choice([12, 24])):
        a, b = (s[np.abs(clock - time_s).argmin()].thumbnail for s, clock in zip((first, second), clocks, strict=True))
        done = np.clip(time_s / length_s + 0.5, 0, 1)
        share = done if kind == "dissolve" else np.clip((done * (1 + softness) - front) / softness, 0, 1)
        if speckle:
            share = rng.binomial(speckle, done, front.shape) / speckle
        made.append(Glance(float(time_s), (a * (1 - share) + b * share).round().astype(np.uint8)))
    return made, length_s


def cued(glances: list[Glance], within_s: float = np.inf) -> list[tuple[list[Glance], mixes.Cues]]:
    span_s = glances[0].time_s, glances[-1].time_s
    tried = (each for near in windows(glances, mixes.REACH_S) for each in mixes.stretches(near, *span_s))
    return [(each, found) for each in tried if abs(each[3].time_s) <= within_s and (found := mixes.cues(each))]


def examples(film: Path, work: Path) -> Iterator[Example]:
    source, shots, rng = SAME_SOURCE.get(film.name, film.name), shots_of(film, work), np.random.default_rng(0)
    yield from (Example(source, None, np.array([cues for _, cues in cued(shot)])) for shot in shots)
    long = [shot for shot in shots if shot[-1].time_s - shot[0].time_s > 2]
    for number in range(min(MADE_PER_FILM, 4 * (len(long) - 1))):
        first, kind = rng.integers(len(long)), KINDS[number % 2]
        second = (first + (1 if rng.random() < 0.5 else rng.integers(1, len(long)))) % len(long)
        made, length_s = made_mix(long[first], long[second], kind, rng)
        found = cued(made, max(0.1, length_s / 4))
        found.sort(key=lambda each: abs(each[0][1].time_s + length_s / 2) + abs(each[0][-2].time_s - length_s / 2))
        yield Example(source, kind, np.array([cues for _, cues in found]))


def fitted(known: list[Example]) -> np.ndarray:
    neither = np.vstack([each.cues for each in known if not each.kind and len(each.cues)])
    weights = []
    for kind in KINDS:
        made = [each.cues[0] for each in known if each.kind == kind and len(each.cues)]
        cues = np.vstack([made, neither])
        spread = cues.std(axis=0)
        model = LogisticRegression(max_iter=1000).fit(cues / spread, np.arange(len(cues)) < len(made))
        weights.append([model.intercept_[0] - RARITY[kind], *model.coef_[0] / spread])
    return np.array(weights)


def log_odds(example: Example, weights: np.ndarray) -> float:
    return float((example.cues @ weights[:, 1:].T + weights[:, 0]).max()) if len(example.cues) else -np.inf


def main() -> None:
    bench, _ = Bench.from_arguments(argparse.ArgumentParser(description=__doc__))
    bench.work.mkdir(parents=True, exist_ok=True)
    every = [each for film in (*bench.long_films, *bench.short_clips) for each in examples(film, bench.work)]
    without = {source: fitted([e for e in every if e.source != source]) for source in {e.source for e in every}}
    for kind in (*KINDS, None):
        found = [log_odds(each, without[each.source]) > mixes.MIN_LOG_ODDS for each in every if each.kind == kind]
        print(f"{kind or 'plain shot'}s with a mix found: {sum(found)} of {len(found)}")
    print(f"_WEIGHTS = np.array({fitted(every).round(2).tolist()})")


if __name__ == "__main__":
    main()
