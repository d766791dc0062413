"""MOTChallenge rows: a box for every frame of every track. Frames, ids and pixels count from 1."""

import re
from collections import defaultdict

import numpy as np

from pipeline.records.results import Result

_ROW = re.compile(r"\d+,\d+(,-?\d+\.\d){4},1,-1,-1,-1")


def rows(result: Result) -> str:
    film, lines = result.film, []
    for track in result.tracks:
        # A hair is taken off, since times are stored to the millisecond and a cut must stay on its frame.
        first, past = np.ceil((np.array([track.start, track.end]) - film.start) * film.fps - 0.2).astype(int)
        frames = np.arange(first, past)
        for frame, (left, top, width, height) in zip(
            frames, track.boxes_at(film.start + frames / film.fps), strict=True
        ):
            box = f"{left + 1:.1f},{top + 1:.1f},{width:.1f},{height:.1f}"
            lines.append((frame, track.id, f"{frame + 1},{track.id},{box},1,-1,-1,-1\n"))
    return "".join(line for *_, line in sorted(lines))


def is_ours(old: str, new: str) -> bool:
    """The format has no room for a signature. Corrections only add or remove whole tracks, so the rest must agree."""
    if not all(map(_ROW.fullmatch, old.splitlines())):
        return False
    was, now = _by_track(old), _by_track(new)
    shared = was.keys() & now.keys()
    return bool(shared) and all(was[track] == now[track] for track in shared)


def _by_track(text: str) -> dict[str, list[str]]:
    tracks = defaultdict(list)
    for line in text.splitlines():
        tracks[line.split(",")[1]].append(line)
    return tracks
