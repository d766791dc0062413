"""Say who is in the picture while no usable face of theirs shows.

This comes after the faces are named, and never feeds back into them. A body that shows a face at some time in its shot
is that person for the rest of it. One that never does is given to one of the scene's people, or to somebody else.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.special import logit, softmax

from calibration.model import Calibration
from pipeline.identity.body_cues import Comparison, FilmBodies
from pipeline.identity.explain import MAX_PROBABILITY
from pipeline.identity.registry import TrackRegistry
from pipeline.identity.stretches import Answers, Stretch
from pipeline.records.annotations import Correction
from pipeline.records.parameters import BodyCues, Parameters
from pipeline.records.results import BodyEvidence, BodyTrack, Shot, Track
from pipeline.records.scan import SURE_BODY_CONFIDENCE
from pipeline.tracking.timeline import Timeline


class BodyNamer:
    def __init__(self, timeline: Timeline, calibration: Calibration, parameters: Parameters) -> None:
        self._timeline, self._calibration, self._parameters = timeline, calibration, parameters

    @cached_property
    def _film(self) -> FilmBodies:
        return FilmBodies(self._timeline, TrackRegistry(self._calibration, (), self._parameters))

    def named(
        self, tracks: Sequence[Track], shots: Sequence[Shot], corrections: Sequence[Correction]
    ) -> tuple[list[BodyTrack], list[str]]:
        """And warnings. `tracks` are the faces, and `corrections` are those of bodies."""
        answers = self.within_shots(tracks, corrections)
        warnings = answers.correct()
        answers.carry()
        claims = [claim for each in self.comparisons(answers, shots) for claim in self._claims(answers, each)]
        for probability, stretch, person in sorted(claims, key=lambda claim: -claim[0]):
            answers.give(stretch, person, probability, self._parameters.least_body_probability)
        return sorted(answers.described(), key=lambda track: (track.start, track.id)), warnings

    def within_shots(self, tracks: Sequence[Track], corrections: Sequence[Correction] = ()) -> Answers:
        return Answers(self._timeline, {track.id: track for track in tracks}, self._parameters, corrections)

    def comparisons(self, answers: Answers, shots: Sequence[Shot]) -> Iterator[Comparison]:
        """With `is_near` kept to those of the scene's people who are not elsewhere in the frame."""
        in_scene = defaultdict[int, set[int]](set)
        for shot in shots:
            in_scene[shot.scene].update(shot.people)
        owners, certainties, is_open = answers.known_bodies()
        for each in self._film.compared(owners, certainties, is_open) if is_open.any() else ():
            people = each.people.tolist()
            for index, is_near in zip(each.bodies.tolist(), each.is_near, strict=True):
                stretch = answers.faceless[index]
                free = in_scene[shots[stretch.body.shot].scene] & answers.clear_people - answers.beside(stretch)
                is_a_person = stretch.body.confidences.max() >= SURE_BODY_CONFIDENCE
                is_near &= [is_a_person and person in free for person in people]
            yield each

    def _claims(self, answers: Answers, compared: Comparison) -> Iterator[tuple[float, Stretch, int]]:
        """Each body's likeliest person."""
        p = self._parameters
        terms = compared.cues * p.body_cue_weights
        log_odds = np.where(compared.is_near, terms.sum(axis=-1), -np.inf)
        chances = softmax(np.pad(log_odds, ((0, 0), (0, 1))), axis=1)[:, :-1]
        # If others wear the same, the body is at least as likely to be one of theirs, whatever the cutting suggests.
        chances *= compared.certainty * np.interp(compared.uniformity, p.uniform_overlaps, (1, 0.5))
        for row in np.flatnonzero(chances.any(axis=1)).tolist():
            stretch, column = answers.faceless[int(compared.bodies[row])], int(chances[row].argmax())
            person, probability = int(compared.people[column]), min(MAX_PROBABILITY, float(chances[row, column]))
            own = BodyCues(*terms[row, column].tolist())
            known = {"clothes": own.outfit, "place": own.place, "cutting": own.reverse_shot}
            prior = float(logit(probability)) - sum(known.values())
            rounded = {name: round(term, 2) for name, term in (known | {"prior": prior}).items()}
            stretch.evidence, stretch.probability = BodyEvidence(person=person, **rounded), 1 - chances[row].sum()
            yield probability, stretch, person
