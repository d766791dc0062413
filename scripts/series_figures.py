"""Print how well a series' regulars, each named once, are named in later episodes. No film is given any photo.

python scripts/series_figures.py ../shared LONG WORK

Who is who is taken from each whole film, processed with its cast's photos. Needs ffmpeg on PATH.
"""

import argparse
import csv
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate
from trial_films import Bench

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.identity.anchors import TrackFinder

SAME_SERIES = {"night": "dynasty", "poker": "apartment", "depot": "bar", "squad": "bar"}
EPISODE_S, LEAD_S = 45, 3


@dataclass(frozen=True)
class Episode:
    series: str
    out: Path
    whole: TrackFinder
    start_s: float


def episodes(bench: Bench, films: list[Path]) -> list[Episode]:
    library, found = bench.work / "series", []
    for film in films:
        series = SAME_SERIES.get(film.name, film.name)
        number = 1 + [series, *(each for each in SAME_SERIES if SAME_SERIES[each] == series)].index(film.name)
        (season := library / series / f"Season {number}").mkdir(parents=True, exist_ok=True)
        if not (listing := season / "episodes.csv").exists():
            cut = ["-an", "-c", "copy", "-f", "segment", "-segment_time", EPISODE_S, "-reset_timestamps", 1]
            command = ["ffmpeg", "-v", "error", "-i", film / "film.mp4", *cut, "-segment_list", listing]
            subprocess.run(list(map(str, [*command, season / "E%02d.mp4"])), check=True)
        whole = TrackFinder(OutFolder(bench.process(film, "default")).result().tracks)
        for name, start_s, _ in csv.reader(listing.read_text().splitlines()):
            out = bench.work / "series-out" / season.relative_to(library) / f"{name}-actors"
            found.append(Episode(series, out, whole, float(start_s)))
    api.batch(library, bench.work / "series-out", models=bench.shared / "models", body_detector="none")
    return sorted(found, key=lambda episode: episode.out)


def who_is_who(result: api.Result, episode: Episode) -> dict[int, str | None]:
    """For each person, the actor whom most of their faces are in the whole film."""
    votes_ms = defaultdict[int, Counter[str | None]](Counter)
    for track in result.tracks:
        time_s, x, y = track.anchor
        if track.person and (same := episode.whole.track_at((round(1000 * (episode.start_s + time_s)), x, y))):
            votes_ms[track.person][same.actor] += round(1000 * (track.end - track.start))
    return {person: votes.most_common(1)[0][0] for person, votes in votes_ms.items()}


def watched(in_order: list[Episode], top: Path) -> list[object]:
    """The episodes come one at a time, and a lead is named in the first that has them."""
    named, count = set[tuple[str, str]](), Counter[str]()
    for episode in in_order:
        place = top.joinpath(*episode.out.parts[-3:])
        out = OutFolder(shutil.copytree(episode.out, place, ignore=shutil.ignore_patterns("library.json")))
        api.people(top)
        result = out.result()
        truth, leads = who_is_who(result, episode), dict[str, api.Person]()
        for person in result.people:
            if person.name and truth.get(person.id):
                count["false"] += person.name != f"{truth[person.id]} of {episode.series}"
            count["unlabelled"] += bool(person.name) and not truth.get(person.id)
            if (actor := truth.get(person.id)) and person.screen_time >= LEAD_S:
                leads.setdefault(actor, person)
        for actor, person in leads.items():
            if (episode.series, actor) in named:
                count["carried" if person.name == f"{actor} of {episode.series}" else "missed"] += 1
            else:
                api.name(out.path, person.id, f"{actor} of {episode.series}")
                named.add((episode.series, actor))
    share = count["carried"] / (count["carried"] + count["missed"])
    return [len(named), count["carried"], count["missed"], f"{share:.3f}", count["false"], count["unlabelled"]]


if __name__ == "__main__":
    chosen, _ = Bench.from_arguments(argparse.ArgumentParser(description=__doc__))
    every = episodes(chosen, [*chosen.long_films, *chosen.short_clips, *chosen.varied_films])
    rows = []
    for order, listed in (("First to last", every), ("Last to first", every[::-1])):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append([order, len(listed), *watched(listed, Path(scratch))])
    header = ["Order", "Episodes", "Named", "Carried", "Missed", "Share", "False", "On unlabelled faces"]
    print(tabulate(rows, header, "github", disable_numparse=True))
