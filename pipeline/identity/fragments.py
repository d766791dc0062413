"""Give a stray face, such as a moment of profile, to the person whose body it is on.

This stays within one shot, and comes after the model of identity, so that no other face can change.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from calibration.model import Calibration
from pipeline.identity.explain import MAX_PROBABILITY
from pipeline.records.parameters import Parameters
from pipeline.records.results import Candidate, Track
from pipeline.tracking.bodies import Body


def with_fragments_joined(
    tracks: Sequence[Track], bodies: Sequence[Body], calibration: Calibration, parameters: Parameters
) -> list[Track]:
    by_id, by_person = {track.id: track for track in tracks}, defaultdict(list)
    for track in tracks:
        by_person[track.shot, track.person].append(track)
    for body in bodies:
        faces = [face for face in body.faces if face.id in by_id]
        known = [face for face in faces if by_id[face.id].person and not by_id[face.id].joined_to]
        strays = [face for face in faces if not (by_id[face.id].person or by_id[face.id].corrected)]
        for stray in strays if len({by_id[face.id].person for face in known}) == 1 else ():
            likeness = calibration.same_person.between(
                stray.tracklet.appearance[None], np.array([face.tracklet.appearance for face in known])
            )[0]
            source, track = by_id[known[int(likeness.argmax())].id], by_id[stray.id]
            is_same = float(expit(logit(parameters.carried_probability) + likeness.max()))
            probability = is_same * (source.probability if source.actor else source.person_probability or 0)
            theirs = by_person[source.shot, source.person]
            if probability >= parameters.min_probability and not any(map(track.meets, theirs)):
                by_id[stray.id] = _joined(track, source, min(MAX_PROBABILITY, probability))
                theirs.append(track)
    return list(by_id.values())


def _joined(track: Track, source: Track, probability: float) -> Track:
    known = {"person": source.person, "person_probability": round(probability, 4), "joined_to": source.id}
    if not source.actor:
        return track.model_copy(update=known)
    named = Candidate(name=source.actor, probability=round(probability, 4))
    nobody = Candidate(name=None, probability=round(1 - probability, 4))
    answer = {
        "actor": source.actor,
        "probability": named.probability,
        "candidates": [named, nobody],
        "runner_up": nobody,
    }
    explanation: dict[str, object] = {
        "margin": round(float(logit(probability)), 3),
        "log_odds": None,
        "belief": [],
        "evidence": None,
    }
    return track.model_copy(update=known | answer | explanation)
