"""The cheap, pure stage: a timeline, a cast and corrections in; names, people and scenes out."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from calibration.model import Calibration
from pipeline.identity.bodies import BodyNamer
from pipeline.identity.constraints import Constraints, Shown
from pipeline.identity.describe import describe_cast, describe_people, describe_picture, describe_shots, describe_track
from pipeline.identity.explain import MAX_PROBABILITY, identities
from pipeline.identity.faces import Sighting
from pipeline.identity.fragments import with_fragments_joined
from pipeline.identity.framing import with_framing
from pipeline.identity.model import IdentityModel, Posterior
from pipeline.identity.people import Numbered, answers_of, belonging, is_worth_listing, members, numbered, people_of
from pipeline.identity.pins import pin, tracks_at
from pipeline.records.annotations import Correction
from pipeline.records.cast import Actor
from pipeline.records.parameters import Parameters
from pipeline.records.results import BodyTrack, CastMember, Person, Scene, Shot, Track
from pipeline.records.settings import ResolveSettings
from pipeline.text.names import name_key
from pipeline.tracking.scenes import SceneFinder
from pipeline.tracking.timeline import Timeline
from pipeline.tracking.tracklets import FaceTrack


@dataclass(frozen=True)
class Resolution:
    shots: list[Shot]
    scenes: list[Scene]
    tracks: list[Track]
    picture_tracks: list[Track]
    body_tracks: list[BodyTrack]
    people: list[Person]
    cast: list[CastMember]
    warnings: list[str]


class Resolver:
    """It keeps the answer without corrections, from which every other starts."""

    def __init__(
        self, timeline: Timeline, cast: Sequence[Actor], calibration: Calibration, settings: ResolveSettings
    ) -> None:
        self._timeline, self._cast, self._calibration = timeline, cast, calibration
        self._parameters = Parameters.of(settings)
        self._scenes = SceneFinder(timeline.shots, self._parameters)
        self._bodies = BodyNamer(timeline, calibration, self._parameters)
        self._kept: tuple[list[FaceTrack], _Reading, dict[int, Numbered]] | None = None

    def resolve(
        self,
        corrections: Sequence[Correction] = (),
        shown_before: Sequence[Track] = (),
        from_library: Sequence[Sequence[Correction]] = (),
    ) -> Resolution:
        """People keep the numbers that they have in `shown_before`, an earlier answer for this same timeline.

        `from_library` has points on each person whom the library names. It names nobody here, but the user who
        corrects one of their tracks saw that name, and means to leave it on the others.
        """
        pins, warnings = pin(self._timeline.tracks, [each for each in corrections if each.is_about_a_face])
        cast, tracks = _with_new_names(self._cast, pins), []
        # Any answer for a picture's face makes it a track like another, since the user knows better.
        pictures = {track.id: track for track in self._timeline.tracks if track.is_picture and track.id not in pins}
        living = [track for track in self._timeline.tracks if track.id not in pictures]
        if any(track.id not in pins or pins[track.id].action != "reject" for track in living):
            reading, first_numbers = self._uncorrected(living)
            if pins:
                reading = reading.with_cast(cast).answered(pins, from_library)
            shown = {t.id: Numbered(t.person, t.actor) for t in shown_before if t.person is not None}
            tracks = reading.described(reading.numbers([shown, first_numbers]))
            tracks = with_fragments_joined(tracks, self._timeline.bodies, self._calibration, self._parameters)
        shots, scenes = describe_shots(self._timeline, tracks, self._scenes)
        bodies, lost = self._bodies.named(tracks, shots, [each for each in corrections if each.is_body])
        if of_scenes := [each for each in corrections if each.is_about_scenes]:  # last, so that they change no name
            shots, scenes = describe_shots(self._timeline, tracks, self._scenes, of_scenes)
        picture_box = None if self._timeline.tracks_are_given else self._timeline.picture_box
        shots = with_framing(shots, tracks, bodies, picture_box)
        listed = describe_people(tracks, bodies, shots, scenes, cast)
        picture_tracks = list(map(describe_picture, pictures.values()))
        return Resolution(
            shots, scenes, tracks, picture_tracks, bodies, listed, describe_cast(cast, listed), warnings + lost
        )

    def prepare(self) -> None:
        """Do now what the first answer would have to."""
        if self._timeline.tracks and not self._kept:
            self.resolve()

    def _uncorrected(self, tracks: list[FaceTrack]) -> tuple["_Reading", dict[int, Numbered]]:
        if not self._kept or self._kept[0] != tracks:
            model = IdentityModel(list(map(sighting_of, tracks)), self._cast, self._calibration, self._parameters)
            reading = _Reading.of(tracks, self._cast, model, model.posterior(Constraints.none(len(tracks))), {})
            self._kept = tracks, reading, reading.numbers([])
        return self._kept[1:]


def sighting_of(track: FaceTrack) -> Sighting:
    tracklet = track.tracklet
    return Sighting(
        tracklet.times_s[0], tracklet.times_s[-1], tracklet.signatures[tracklet.best_first], tracklet.clothes
    )


def _with_new_names(cast: Sequence[Actor], pins: Mapping[int, Correction]) -> list[Actor]:
    by_key = {name_key(actor.name): actor for actor in cast}
    given = (correction.name for _, correction in sorted(pins.items()) if correction.action == "name")
    new = {name_key(name): Actor(name) for name in given if name_key(name) not in by_key}
    return [*cast, *new.values()]


@dataclass(frozen=True)
class _Reading:
    """One answer for every track, with or without the corrections."""

    tracks: Sequence[FaceTrack]
    cast: Sequence[Actor]
    model: IdentityModel
    posterior: Posterior
    answers: np.ndarray
    people: list[Hashable]
    given: Mapping[int, int]  # the user's answers, by row
    named: frozenset[int] = frozenset()  # the rows that have their person's name, and their own doubt

    @staticmethod
    def of(
        tracks: Sequence[FaceTrack],
        cast: Sequence[Actor],
        model: IdentityModel,
        posterior: Posterior,
        given: Mapping[int, int],
    ) -> "_Reading":
        answers = answers_of(posterior.final, model.parameters)
        return _Reading(tracks, cast, model, posterior, answers, people_of(posterior, answers), given)

    def with_cast(self, cast: Sequence[Actor]) -> "_Reading":
        """`cast` is this one's, and then the names that the user gave."""
        posterior = self.posterior.with_more_actors(len(cast) - len(self.cast))
        return _Reading.of(self.tracks, cast, self.model, posterior, self.given)

    def answered(self, pins: Mapping[int, Correction], from_library: Sequence[Sequence[Correction]]) -> "_Reading":
        """A name that was given to a whole person says who they are, and not which faces are theirs:

        P(track t is Ann) = P(t is that person, by all but such names)
        """
        named = {id_: each for id_, each in pins.items() if each.is_name_of_person}
        certain, lent = {track: pins[track] for track in pins.keys() - named.keys()}, self._lent(from_library, named)
        if not named:
            return self._corrected(certain, lent)
        before = self._corrected(certain, lent) if certain else self
        belongs = before._still_theirs(named, pins)
        kept = {before.tracks[row].id for row in belongs}
        after = self._corrected(certain | {track: named[track] for track in kept}, lent)
        final = after.posterior.final.copy()
        for row, probability in belongs.items():
            others = before.posterior.final[row].copy()
            others[before.answers[row]], others[after.answers[row]] = 0, 0
            final[row] = others * min(1, (1 - probability) / max(others.sum(), 1e-12))
            final[row, after.answers[row]] = probability
            final[row, -1] += max(0, 1 - final[row].sum())
        given = {row: answer for row, answer in after.given.items() if row not in belongs}
        return replace(after, posterior=replace(after.posterior, final=final), given=given, named=frozenset(belongs))

    def _still_theirs(self, named: Mapping[int, Correction], pins: Container[int]) -> dict[int, float]:
        """By row, the probability of being the person who was named.

        A face that is now somebody else's, as after a new photo, or nobody's, is left to the model. Every name stays
        on at least one face.
        """
        belongs, sizes = belonging(self.posterior, self.answers, self.people), Counter(self.people)
        answered = Counter(person for track, person in zip(self.tracks, self.people, strict=True) if track.id in pins)
        listed, least = self.numbers([]), self.model.parameters.min_probability
        by_person, kept = defaultdict(list), dict[int, float]()
        for row, track in enumerate(self.tracks):
            if track.id in named:
                by_person[named[track.id].whole_person, named[track.id].name].append(row)
        for rows in by_person.values():
            [(most, _)] = Counter(self.people[row] for row in rows).most_common(1)
            surest = max(rows, key=lambda row: (self.people[row] == most, belongs[row]))
            for row in rows:
                person = self.people[row]
                is_theirs = person == most or (self.tracks[row].id in listed and 2 * answered[person] >= sizes[person])
                if row == surest or (is_theirs and belongs[row] >= least):
                    kept[row] = max(least, min(MAX_PROBABILITY, belongs[row]))
        return kept

    def _corrected(self, pins: Mapping[int, Correction], lent: Mapping[Hashable, int]) -> "_Reading":
        rows = [row for row, t in enumerate(self.tracks) if t.id not in pins or pins[t.id].action != "reject"]
        tracks, nobody = [self.tracks[row] for row in rows], len(self.cast)
        index_of = {name_key(actor.name): index for index, actor in enumerate(self.cast)}
        given = {
            row: index_of[name_key(pins[track.id].name)] if pins[track.id].action == "name" else nobody
            for row, track in enumerate(tracks)
            if track.id in pins
        }
        said_of = {row: person for row in given if (person := pins[tracks[row].id].whole_person) is not None}
        shown = [
            Shown(int(self.posterior.clusters[row]), person, lent.get(person, int(self.answers[row])))
            for row in rows
            for person in [self.people[row]]
        ]
        constraints = Constraints.from_answers(given, shown, nobody, said_of)
        model, kept = self.model.selection(rows, self.cast), list(constraints.kept)
        posterior = model.posterior(constraints).with_rows(kept, self.posterior, [rows[row] for row in kept])
        return _Reading.of(tracks, self.cast, model, posterior, given)

    def _lent(
        self, from_library: Sequence[Sequence[Correction]], named: Mapping[int, Correction]
    ) -> dict[Hashable, int]:
        """The answer that each unnamed person is shown with. A name outside the cast gets a column past the last."""
        nobody, lent = len(self.cast), {}
        index_of = {name_key(actor.name): index for index, actor in enumerate(self.cast)}
        unnamed = {t.id: self.people[row] for row, t in enumerate(self.tracks) if self.answers[row] == nobody}
        found = iter(tracks_at(self.tracks, [point for points in from_library for point in points]))
        for outside, points in enumerate(from_library, nobody + 1):
            votes = Counter(unnamed[t.id] for t in islice(found, len(points)) if t and t.id in unnamed)
            for person, count in votes.most_common(1):
                if 2 * count >= len(points):
                    lent[person] = index_of.get(name_key(points[0].name), outside)
        sizes = Counter(unnamed.values())
        given = Counter((unnamed[track], name_key(each.name)) for track, each in named.items() if track in unnamed)
        return lent | {person: index_of[key] for (person, key), count in given.items() if 2 * count >= sizes[person]}

    def numbers(self, earlier: Sequence[Mapping[int, Numbered]]) -> dict[int, Numbered]:
        """For the people who are listed. New numbers go to the longest seen first."""
        names = [*(actor.name for actor in self.cast), None]
        listed = [
            rows
            for rows in members(self.people)
            if names[self.answers[rows[0]]] is not None
            or is_worth_listing(
                [self.tracks[row] for row in rows], self.model.faces.tracks[rows], self.model.parameters
            )
        ]
        listed.sort(key=lambda rows: -sum(self.tracks[row].end_s - self.tracks[row].start_s for row in rows))
        people = [{self.tracks[row].id: row in self.given for row in rows} for rows in listed]
        return numbered(people, [names[self.answers[rows[0]]] for rows in listed], earlier)

    def described(self, numbers: Mapping[int, Numbered]) -> list[Track]:
        persons = [numbers[track.id].person if track.id in numbers else None for track in self.tracks]
        found = identities(self.model, self.posterior, self.cast, persons, self.given, self.named)
        states = [self.model.registry.tracks[row] for row in range(len(self.tracks))]
        belongs = belonging(self.posterior, self.answers, self.people)
        return [describe_track(*each) for each in zip(self.tracks, found, states, belongs, strict=True)]
