"""The model of identity. Every name and probability that the product states comes from this equation:

    P(track t is actor a) = sum over people k of  P(t is k) * P(a's photos show k)

    P(t is k)  is proportional to  exp(views + context), summed over k's clusters, given the other faces in the frame
    P(a's photos show k)  is a marginal of a one-to-one matching of actors and people, weighted by exp(photos)

The film decides who is the same person, and the photos then only say who those people are. So a lead with no
photo is a person like any other, and cannot take a second helping of a look-alike's name. Doubt at either step
carries through the product, and a truly ambiguous face gets a middling probability and no name.

    registry.py     a track's faces to one signature and one strength, through the discounter
    likeness.py     views: two of the film's faces, against this film's strangers and look-alikes
    clustering.py   the clusters, from views alone
    context.py      context: who is about, and in what clothes
    membership.py   P(t is k) for one track alone, and which clusters are one person
    joint.py        other faces: the same, given who else is in the frame
    matching.py     photos: P(a's photos show k)
    constraints.py  the user's corrections

Every number is in `records/parameters.py`. docs/method.md explains each term, with the references.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from calibration.model import Calibration
from pipeline.identity.clustering import cluster_tracks
from pipeline.identity.constraints import Constraints
from pipeline.identity.faces import FilmFaces, Galleries, Sighting, members_of
from pipeline.identity.joint import alone, jointly, separate_stretches
from pipeline.identity.matching import match_cast
from pipeline.identity.membership import MAX_LOG_ODDS, Links, link, whose
from pipeline.identity.registry import TrackRegistry
from pipeline.records.cast import Actor
from pipeline.records.parameters import Parameters

_CERTAIN = np.exp(MAX_LOG_ODDS)
_STRETCH_TRACKS = 1024  # P(t is k) is held for only about this many at a time, as each may have hundreds of people


@dataclass(frozen=True)
class Posterior:
    """Each track's probabilities as the terms are added in turn.

    Each is (tracks, actors + 1), and the last column is for nobody in the cast.
    """

    prior: np.ndarray
    with_photos: np.ndarray
    with_views: np.ndarray
    with_context: np.ndarray
    final: np.ndarray
    likeliest: np.ndarray  # (tracks,): the k with the highest P(t is k)
    p_likeliest: np.ndarray  # (tracks,): that probability
    p_anyone: np.ndarray  # (tracks,): the sum over k
    clusters: np.ndarray  # (tracks,). Person k is known by cluster k.

    def with_rows(self, rows: Sequence[int], other: "Posterior", others_rows: Sequence[int]) -> "Posterior":
        """With some tracks' probabilities taken from another posterior."""
        stages = {name: getattr(self, name).copy() for name in ("with_views", "with_context", "final")}
        for name, stage in stages.items():
            stage[rows] = getattr(other, name)[others_rows]
        return replace(self, **stages)

    def with_more_actors(self, count: int) -> "Posterior":
        """They have no photo, so until a correction names them nobody is any of them."""
        stages = {name: getattr(self, name) for name in ("prior", "with_photos", "with_views", "with_context", "final")}
        return replace(self, **{name: np.insert(stage, [-1] * count, 0, axis=1) for name, stage in stages.items()})


@dataclass(frozen=True)
class _Beliefs:
    links: csr_array  # (tracks, clusters): odds of belonging to each
    whose: csr_array  # (clusters, people)
    as_own: csr_array  # (tracks, people): further odds of being one's own cluster's person
    scales: np.ndarray  # (tracks,): takes those two to odds against being someone new
    as_told: csr_array  # (tracks, people): the odds of a corrected track, whose scale is 0
    of_people: np.ndarray  # (people, actors + 1): P(a's photos show k)
    of_newcomers: np.ndarray  # (tracks, actors + 1): the same for a track that is someone new

    def odds(self, tracks: slice) -> csr_array:
        """(tracks, people), against being someone new."""
        odds = self.links[tracks] @ self.whose + self.as_own[tracks]
        return _rows_times(odds, self.scales[tracks]) + self.as_told[tracks]

    def names(self, tracks: slice, people: csr_array) -> np.ndarray:
        """The equation above, given those tracks' P(t is k)."""
        is_new = np.maximum(0, 1 - people.sum(axis=1))
        return np.asarray(people @ self.of_people + is_new[:, None] * self.of_newcomers[tracks])


class IdentityModel:
    def __init__(
        self, sightings: Sequence[Sighting], cast: Sequence[Actor], calibration: Calibration, parameters: Parameters
    ) -> None:
        """`sightings` are in order of starting, and there is at least one."""
        self.registry = TrackRegistry(calibration, cast, parameters)
        for track, sighting in enumerate(sightings):
            for signature in sighting.signatures:
                self.registry.observe_signature(track, signature)
        self.parameters, self._sightings, self._same_person = parameters, sightings, calibration.same_person
        self._last_selected: tuple[Sequence[int], FilmFaces] | None = None
        self._beliefs_by_face: dict[tuple[int, str], list[float]] = {}  # shared with every selection
        self.faces = FilmFaces.of(sightings, self.registry, calibration.same_person, parameters)

    def selection(self, rows: Sequence[int], cast: Sequence[Actor]) -> "IdentityModel":
        """The model of some of the tracks, in their order, with another cast."""
        model = copy(self)
        model.registry, model._sightings = self.registry.selection(rows, cast), [self._sightings[row] for row in rows]
        if len(rows) < len(self._sightings):
            if self._last_selected is None or self._last_selected[0] != rows:
                faces = FilmFaces.of(model._sightings, model.registry, self._same_person, self.parameters)
                self._last_selected = rows, faces
            model.faces = self._last_selected[1]
        return model

    def belief(self, track: int, column: int, name: str) -> list[float]:
        """The photos' log-odds for one actor after each of a track's faces, which no correction changes."""
        if (key := (id(self.registry.tracks[track]), name)) not in self._beliefs_by_face:
            self._beliefs_by_face[key] = self.registry.growth(track, column).round(2).tolist()
        return self._beliefs_by_face[key]

    def posterior(self, constraints: Constraints) -> Posterior:
        cluster_of = cluster_tracks(self.faces, constraints, self.parameters)
        links = link(self.faces, cluster_of, constraints.sides(cluster_of), self.parameters)
        beliefs = self._beliefs(cluster_of, constraints, *links)
        has_photo, stranger_prior = self.registry.portraits.has_photo, self.parameters.stranger_prior
        prior_odds = has_photo[None] * (1 - stranger_prior) / stranger_prior / max(1, has_photo.sum())
        photo_odds = prior_odds * np.exp(np.minimum(self.registry.log_odds(), MAX_LOG_ODDS, dtype=float))
        with_photos = _shares(photo_odds)
        with_views, with_context, final = with_photos.copy(), with_photos.copy(), np.empty_like(with_photos)
        by_views = None
        if self.parameters.film_weight:
            plain = (each.without_context(np.bincount(cluster_of), self.parameters) for each in links)
            by_views = self._beliefs(cluster_of, constraints, *plain)

        placings = []
        for tracks in separate_stretches(self.faces.spans_s, _STRETCH_TRACKS):
            odds = beliefs.odds(tracks)
            people = self._given_other_faces(odds, tracks)
            if by_views:
                with_views[tracks] = by_views.names(tracks, alone(by_views.odds(tracks)))
                with_context[tracks], final[tracks] = beliefs.names(tracks, alone(odds)), beliefs.names(tracks, people)
            else:
                named = self._given_other_faces(csr_array(photo_odds[tracks]), tracks).toarray()
                final[tracks] = np.column_stack([named, np.maximum(0, 1 - named.sum(axis=1))])
            placings.append((people.argmax(axis=1), people.max(axis=1).toarray().ravel(), people.sum(axis=1)))
        for track, answer in constraints.answers.items():
            final[track] = np.arange(final.shape[1]) == answer
        stages = np.broadcast_to(_shares(prior_odds), final.shape), with_photos, with_views, with_context, final
        likeliest, p_likeliest, p_anyone = map(np.concatenate, zip(*placings, strict=True))
        return Posterior(*stages, likeliest, p_likeliest, p_anyone, cluster_of)

    def _given_other_faces(self, odds: csr_array, tracks: slice) -> csr_array:
        if not self.parameters.joint_naming:
            return alone(odds)
        return jointly(odds, self.faces.spans_s[tracks], self.parameters.shared_frame_log_ratio)

    def _beliefs(
        self, cluster_of: np.ndarray, constraints: Constraints, of_tracks: Links, of_clusters: Links
    ) -> _Beliefs:
        sizes, portraits, answers = np.bincount(cluster_of), self.registry.portraits, constraints.by_cluster(cluster_of)
        # A corrected cluster is a person of its own, whom others may join.
        part_of = _rows_times(of_clusters.odds(len(sizes)), ~np.isin(np.arange(len(sizes)), list(answers)))
        matches = match_cast(
            portraits,
            Galleries.of_tracks(self.registry.signatures(), self.registry.strengths()),
            cluster_of,
            whose(part_of, np.ones(len(sizes))),
            constraints.may_match(cluster_of, len(portraits.has_photo)),
            self.parameters,
        )
        names = _shares(matches.of_clusters)
        for cluster, answer in answers.items():
            names[cluster] = np.arange(names.shape[1]) == answer

        # Matching a photo that nobody else does is evidence of being a person of one's own.
        own_odds = 1 + matches.of_clusters.sum(axis=1)
        # A track that is a cluster by itself has no other way of being someone new than being that cluster.
        own, is_single = csr_array(members_of(cluster_of).T), sizes[cluster_of] == 1
        as_own = _rows_times(own, is_single * own_odds[cluster_of])
        # So its odds are only shares, scaled until "someone new" vanishes. A correction must outweigh even those.
        scales = np.where(is_single, np.sqrt(_CERTAIN), 1 / (1 + matches.of_tracks.sum(axis=1)))
        is_corrected = np.isin(np.arange(len(cluster_of)), list(constraints.answers))
        return _Beliefs(
            links=of_tracks.odds(len(sizes)),
            whose=whose(part_of, own_odds),
            as_own=as_own,
            scales=scales * ~is_corrected,
            as_told=_rows_times(own, is_corrected * _CERTAIN**2),
            of_people=names,
            of_newcomers=_shares(matches.of_tracks),
        )


def _rows_times(matrix: csr_array, factors: np.ndarray) -> csr_array:
    return csr_array(diags_array(factors.astype(float)) @ matrix)


def _shares(odds: np.ndarray) -> np.ndarray:
    """(n, actors) odds against nobody in the cast to (n, actors + 1) probabilities."""
    full = np.column_stack([odds, np.ones(len(odds))])
    return np.asarray(full / full.sum(axis=1, keepdims=True))
