"""Print how many of Review's questions bring a film with no photos to F1 0.99, and how many it offers with photos.

python scripts/review_figures.py ../shared LONG WORK

The labels say who is in a shot, and not which face is whose. So a face's answer is the name that the photos give it, if
its shot's labels have that name, or else the only name of theirs that no other face has at the time.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from tabulate import tabulate
from trial_films import Bench

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.identity.questions import questions
from pipeline.measure.labels import read_labels

FILMS, TARGET_F1 = ("apartment", "dynasty"), 0.99


def true_names(named: api.Result, labels: list[api.Label]) -> dict[int, str | None]:
    def name_of(track: api.Track) -> str | None:
        there = (row for row in labels if row.start_s <= (track.start + track.end) / 2 < row.end_s)
        listed = {name for row in there for name in row.actors | row.optional}
        free = listed - {other.actor for other in named.tracks if other.start < track.end and track.start < other.end}
        return track.actor if track.actor in listed else free.pop() if len(free) == 1 else None

    return {track.id: name_of(track) for track in named.tracks}


def review(out: Path, labels: Path, truth: dict[int, str | None]) -> list[float]:
    """F1 after each answer, until it is reached or nothing is left to ask."""
    folder, skipped, scores = OutFolder(out), set[int](), [0.0]
    folder.inputs_file.write_text(folder.inputs().model_copy(update={"cast": []}).model_dump_json())
    api.name(out)
    while scores[-1] < TARGET_F1 and (asked := [q for q in questions(folder.result()) if not skipped >= {*q.tracks}]):
        question = asked[0]
        theirs = (track for track in folder.result().tracks if track.id in question.tracks)
        [(name, _)] = Counter(truth.get(track.id) for track in theirs for _ in track.boxes).most_common(1)
        if name:
            api.name(out, question.person or f"track:{question.tracks[0]}", name)
        elif not question.person:
            api.name(out, f"track:{question.tracks[0]}", unknown=True)
        else:
            skipped.update(question.tracks)
        scores.append(api.evaluate(out, labels).total.f1)
    return scores[1:]


if __name__ == "__main__":
    bench, _ = Bench.from_arguments(argparse.ArgumentParser(description=__doc__))
    table = []
    for film in (film for films in bench.by_kind.values() for film in films if film.name in FILMS):
        named = OutFolder(out := bench.process(film, "default")).result()
        labels = read_labels(film / "labels.csv", named.film, [member.name for member in named.cast])[0]
        with tempfile.TemporaryDirectory() as scratch:
            scores = review(shutil.copytree(out, Path(scratch, "out")), film / "labels.csv", true_names(named, labels))
        people = len({name for row in labels for name in row.actors})
        early = scores[: 2 * people][-1]
        table.append([film.name, people, len(scores), f"{scores[-1]:.3f}", f"{early:.3f}", len(questions(named))])
    print(tabulate(table, ["Film", "People", "Questions", "F1", "F1 after two each", "Offered with photos"], "github"))
