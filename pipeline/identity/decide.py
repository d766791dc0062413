"""Tracks, cast and corrections to a decision for each track: its name, or which unnamed person it is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.profile import Profile
from calibration.signatures import from_pool, lengths
from pipeline.identity.beliefs import Beliefs, weigh_names
from pipeline.identity.grouping import FilmFaces
from pipeline.identity.likeness import FilmLikeness
from pipeline.identity.naming import UNKNOWN, Naming, name_alone, name_jointly, overlapping
from pipeline.identity.portraits import Portraits
from pipeline.identity.registry import TrackRegistry
from pipeline.identity.timeline import FaceTrack
from pipeline.records import Actor
from pipeline.settings import ResolveSettings

# What an unnamed face must show to be listed as a person. Hands and lamps recur too, but never this clearly.
_MIN_CONFIDENCE = 0.85
_MIN_RECURRING_QUALITY, _MIN_ONE_OFF_QUALITY = 0.5, 0.6
_MIN_ONE_OFF_S = 1.0


@dataclass(frozen=True)
class Decisions:
    """One row for each track."""

    registry: TrackRegistry
    scores: np.ndarray  # (tracks, actors)
    naming: Naming
    actors: np.ndarray  # index into the cast, or UNKNOWN when no name is likely enough
    changed: np.ndarray  # by joint naming
    people: list[list[int]]  # the rows of each person, named or not


def decide(
    tracks: Sequence[FaceTrack],
    cast: Sequence[Actor],
    pinned: dict[int, int],
    profile: Profile,
    settings: ResolveSettings,
) -> Decisions:
    """`pinned` maps rows to the actors that the user gave them; a negative label is a stranger's."""
    portraits = Portraits(cast, profile)
    registry = TrackRegistry(profile.same_view, portraits, settings)
    for row, track in enumerate(tracks):
        for index in track.path.best_first:
            registry.observe(row, track.path.signatures[index])
    spans = np.array([track.path.times_s[[0, -1]] for track in tracks])
    rivals = overlapping(spans)
    pairs = np.array([(a, b) for a, others in enumerate(rivals) for b in others if a < b], int)
    likeness = FilmLikeness.adapted(profile.same_person, registry.signatures(), pairs)
    clothes = np.array([track.path.clothes for track in tracks])
    faces = FilmFaces(
        likeness, likeness.centred(registry.signatures()), registry.strengths(), rivals, spans[:, 0], clothes
    )

    beliefs = weigh_names(registry, portraits, faces, pinned, settings)
    alone = name_alone(beliefs.scores)
    naming = name_jointly(beliefs.scores, spans) if settings.joint_naming else alone
    stated = naming.probabilities[np.arange(len(tracks)), naming.names]
    actors = np.where(stated >= settings.min_probability, naming.names, UNKNOWN)
    for row, label in pinned.items():
        actors[row] = max(label, UNKNOWN)  # the user may know of a mirror
    named = [np.flatnonzero(actors == actor).tolist() for actor in np.unique(actors[actors != UNKNOWN])]
    strangers = _strangers(tracks, np.flatnonzero(actors == UNKNOWN), beliefs, faces)
    return Decisions(registry, beliefs.scores, naming, actors, naming.names != alone.names, named + strangers)


def _strangers(tracks: Sequence[FaceTrack], rows: np.ndarray, beliefs: Beliefs, faces: FilmFaces) -> list[list[int]]:
    members: dict[int, set[int]] = defaultdict(set)
    for row in sorted(rows.tolist(), key=lambda row: -beliefs.identity_odds[row]):
        identity = int(beliefs.identity[row])
        belongs = beliefs.identity_odds[row] > 0.5 and members[identity].isdisjoint(faces.rivals[row])
        members[identity if belongs else -1 - row].add(row)
    pools = faces.pools

    def is_person(group: list[int]) -> bool:
        if max(seen.confidence for row in group for seen in tracks[row].path.observations) < _MIN_CONFIDENCE:
            return False
        quality = lengths(from_pool(pools[group].sum(axis=0)))
        if len({tracks[row].shot for row in group}) > 1:
            return bool(quality >= _MIN_RECURRING_QUALITY)
        seen_s = sum(tracks[row].end_s - tracks[row].start_s for row in group)
        return bool(quality >= _MIN_ONE_OFF_QUALITY and seen_s >= _MIN_ONE_OFF_S)

    return [group for group in map(sorted, members.values()) if group and is_person(group)]
