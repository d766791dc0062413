"""Print the tables of people across films in docs/figures.md. No film is given any photo.

python scripts/library_figures.py ../shared LONG WORK

Needs ffmpeg on PATH.
"""

import argparse
import csv
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from tabulate import tabulate
from trial_films import Bench

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.identity.anchors import TrackFinder
from pipeline.records.library import FilmLinks

PAIRS = [("dynasty", "night"), ("night", "dynasty"), ("apartment", "poker")]
CLIP_S = 60


def who_is_who(result: api.Result, labels: Path, offset_s: float = 0) -> dict[int, str]:
    """For each person, the actor in whose shots they are most. People mostly in others' shots are left out."""
    rows = list(csv.DictReader(labels.read_text().splitlines()))
    votes_s, labelled_s = defaultdict[int, dict[str, float]](lambda: defaultdict(float)), defaultdict[int, float](float)
    for track in result.tracks:
        middle_s = offset_s + (track.start + track.end) / 2
        for row in rows:
            if track.person and float(row["start"]) <= middle_s < float(row["end"]):
                actors = [name.strip() for name in row["actors"].split(";") if name.strip()]
                labelled_s[track.person] += track.end - track.start
                for actor in actors:
                    votes_s[track.person][actor] += track.end - track.start
    truth = {}
    for person, votes in votes_s.items():
        best, second = [*sorted(votes.values(), reverse=True), 0][:2]
        if best > second and 2 * best > labelled_s[person]:
            truth[person] = max(votes, key=votes.__getitem__)
    return truth


def whole_films(bench: Bench, films: dict[str, Path]) -> None:
    """Name people in one film's OUT, and score the other film that has them."""
    library, out, scorer = bench.work / "whole", bench.work / "whole-out", bench.tool("score")
    library.mkdir(parents=True, exist_ok=True)
    for name, film in films.items():
        if not (library / f"{name}.mp4").exists():
            (library / f"{name}.mp4").symlink_to(film / "film.mp4")
    api.batch(library, out, models=bench.shared / "models")
    rows = []
    for (source, target), count in [(PAIRS[0], 1), *((pair, None) for pair in PAIRS)]:
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(shutil.copytree(out, Path(scratch) / "out"))
            outs = {name: OutFolder(top / f"{name}.mp4-actors") for name in films}
            before = {name: each.result_file.read_bytes() for name, each in outs.items()}
            result, named = outs[source].result(), dict[str, int]()
            truth = who_is_who(result, films[source] / "labels.csv")
            for person in result.people[:count]:  # a user names each actor once, where they are seen longest
                if person.id in truth:
                    named.setdefault(truth[person.id], person.id)
            for actor, number in named.items():
                api.name(outs[source].path, number, actor)
            counts = scorer.count(outs[target].result_file, films[target] / "labels.csv", set(map(scorer.key, named)))
            changed = [name for name, each in outs.items() if each.result_file.read_bytes() != before[name]]
        rates = [f"{rate:.3f}" for rate in scorer.rates(counts)[:2]]
        others = len(set(changed) - {source, target})
        rows.append([source, len(named), target, counts["hit"], counts["false"], counts["miss"], *rates, others])
    header = ["Named in", "Actors", "Scored in", "Hit", "False", "Missed", "P", "R", "Other films changed"]
    print(tabulate(rows, header, "github", disable_numparse=True), end="\n\n", flush=True)


def clips(bench: Bench, films: dict[str, Path]) -> None:
    """B-cubed, by screen time, of the library's ids for the people of every clip."""
    library, out = bench.work / "clips", bench.work / "clips-out"
    library.mkdir(parents=True, exist_ok=True)
    for name, film in films.items():
        if not (listing := library / f"{name}.csv").exists():
            cut = ["-an", "-c", "copy", "-f", "segment", "-segment_time", CLIP_S, "-reset_timestamps", 1]
            command = ["ffmpeg", "-v", "error", "-i", film / "film.mp4", *cut, "-segment_list", listing]
            subprocess.run(list(map(str, [*command, library / f"{name}%02d.mp4"])), check=True)
    outcome = api.batch(library, out, models=bench.shared / "models")
    seen_s = defaultdict[tuple[str, str], float](float)  # by actor and cluster
    for name, film in films.items():
        for clip, start_s, _ in csv.reader((library / f"{name}.csv").read_text().splitlines()):
            folder = OutFolder(out / f"{clip}-actors")
            result, links = folder.result(), FilmLinks.model_validate_json(folder.library_file.read_bytes()).links
            clusters = {TrackFinder(result.tracks).person_at(link.anchors): link.cluster for link in links}
            truth = who_is_who(result, film / "labels.csv", float(start_s))
            for person in (person for person in result.people if person.id in truth):
                seen_s[truth[person.id], clusters[person.id]] += person.screen_time

    def b_cubed(side: int) -> float:
        totals_s = defaultdict[str, float](float)
        for key, time_s in seen_s.items():
            totals_s[key[side]] += time_s
        return sum(time_s**2 / totals_s[key[side]] for key, time_s in seen_s.items()) / sum(seen_s.values())

    count = len(outcome.processed) + len(outcome.skipped)
    print(f"{count} clips of about {CLIP_S} s: B-cubed P {b_cubed(1):.3f}, R {b_cubed(0):.3f}")


if __name__ == "__main__":
    chosen, _ = Bench.from_arguments(argparse.ArgumentParser(description=__doc__))
    labelled = {film.name: film for film in (*chosen.long_films, *chosen.short_clips)}
    whole_films(chosen, labelled)
    clips(chosen, labelled)
