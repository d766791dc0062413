"""A small result for the researcher's exports, with no film or model."""

from pipeline.base.progress import Progress
from pipeline.records.cast import Actor
from tests.outs import synthetic_out
from tests.synthetic import ANN, BOB, actor, person, scan, tracklet

AWKWARD_NAMES = ["NA", "None", "007", "=1+1", 'Zoë "Z" <b>&, Jr.; II', "ok", "Nobody", "reviewed", "shots", "俳優 甲"]


class Notes(Progress):
    def __init__(self):
        self.said = []

    def note(self, message):
        self.said.append(message)


def four_shots(path, sha256="a" * 64):
    """Of 4 s each: Ann and Bob; Ann; nobody; Person 3. Cy has a photo and is not in it, and Di has none."""
    ann, bob, stranger = map(person, range(3))
    film = scan([tracklet(ann), tracklet(bob, 400)], [tracklet(ann)], [], [tracklet(stranger)])
    return synthetic_out(path, film, sha256, (ANN, BOB, actor("Cy", person(5)), Actor("Di", role="Queen")))


def said(evaluation):
    """By the start of each scored row: its actors."""
    return {shot.label.start_s: set(shot.label.actors) for shot in evaluation.shots}
