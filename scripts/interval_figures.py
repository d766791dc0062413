"""Print how often the interval of screen time holds the true time, and how wide it is.

python scripts/interval_figures.py ../shared LONG WORK

The true time is the stated one, less any in shots whose labels lack the actor, and 2 s more for each moment in
labels/missed_faces.csv at which their face shows. Those are the odd seconds at which a shot's labels list an actor
whom the result did not name.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tabulate import tabulate
from trial_films import Bench

from pipeline import api
from pipeline.exports.screen_time import ScreenTimes
from pipeline.film.folder import OutFolder
from pipeline.film.resolving import LoadedFilm
from pipeline.identity.resolve import Resolver

STEP_S = 2
MISSED = Counter(
    (row["film"], row["who"])
    for row in csv.DictReader((Path(__file__).parent / "labels/missed_faces.csv").read_text().splitlines())
    if row["face_shows"] == "yes"
)


def true_s(film: Path, person: api.Person) -> float:
    rows = csv.DictReader((film / "labels.csv").read_text().splitlines())
    without = [(float(r["start"]), float(r["end"])) for r in rows if person.label not in r["actors"] + r["optional"]]
    wrong_s = sum(max(0, min(a.end, end) - max(a.start, start)) for a in person.appearances for start, end in without)
    return person.screen_time - wrong_s + STEP_S * MISSED[film.name, person.label]


def outcomes(film: Path, out: OutFolder, *, with_photos: bool) -> Iterator[tuple[bool, float]]:
    """Whether it holds, and half its width over the stated time. With no photos, an actor is their largest person."""
    named, loaded = out.result(), LoadedFilm(out)
    found = (
        named
        if with_photos
        else Resolver(loaded.timeline, [], loaded.inputs.calibration, loaded.inputs.settings).resolve()
    )
    times, people = ScreenTimes(found.tracks), {person.id: person for person in found.people}
    for actor in (person for person in named.people if person.name):
        theirs = {track.id for track in named.tracks if track.person == actor.id}
        votes = Counter(t.person for t in found.tracks if t.id in theirs and t.person for _ in range(t.frames))
        for number, _ in votes.most_common(1):
            low_s, high_s = times.of_person(people[number]) or (0, 0)
            yield (
                low_s - 1e-3 <= true_s(film, actor) <= high_s + 1e-3,
                (high_s - low_s) / 2 / people[number].screen_time,
            )


if __name__ == "__main__":
    bench, _ = Bench.from_arguments(argparse.ArgumentParser(description=__doc__))
    outs = {film: OutFolder(bench.process(film, "default")) for films in bench.by_kind.values() for film in films}
    table = []
    for photos in (True, False):
        holds, widths = zip(
            *(each for f, o in outs.items() for each in outcomes(f, o, with_photos=photos)), strict=True
        )
        table.append([photos, len(holds), sum(holds), f"{median(widths):.1%}"])
    print(tabulate(table, ["Photos", "Actors", "Held", "Median either way"], "github"))
