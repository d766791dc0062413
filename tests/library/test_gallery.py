"""Who joins whom across films, from pooled faces alone."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.signatures import unit
from pipeline.identity.faces import Galleries
from pipeline.people.across import LibraryParameters, same_person
from pipeline.people.database import open_database
from pipeline.people.gallery import matches, put_faces
from tests.synthetic import CALIBRATION, DIMENSIONS, QUALITY, like, person

CURVE = CALIBRATION.same_person


def film(*directions, tracks=1):
    signatures = QUALITY * np.repeat(directions, tracks, axis=0)
    owners = np.repeat(np.arange(len(directions)), tracks)
    return Galleries.of_tracks(signatures, np.ones(len(owners))).summed(owners)


@contextmanager
def library_of(films, names=()):
    """Each film is its clusters and their faces. `names` has name keys by cluster."""
    with open_database(None) as database:
        for row, (clusters, people) in enumerate(films):
            put_faces(database, row, None, "space", people)
            links = [(row, link, cluster, link, dict(names).get(cluster)) for link, cluster in enumerate(clusters)]
            database.insert("links (film, link, face, face_row, key)", links)
        yield database


def joins(known, new, name=None, names=()):
    with library_of(known, names) as database:
        found = matches(database, "space", new, dict.fromkeys(range(len(new.sums)), {name} - {None}), (), CURVE)
    return {row: match.face for row, match in found.items() if match.joins}


def probabilities(ours, theirs):
    return same_person(ours, theirs, theirs.mass, np.zeros((0, DIMENSIONS)), 0.5, CURVE, LibraryParameters())


def test_loose_matches_vouch_for_each_other():
    cast = film(*map(person, range(6)))
    older = [like(person(number), 0.65 * QUALITY**2, person(10 + number)) for number in range(6)]
    alone, together = (
        probabilities(film(*faces), cast)[0, 0] for faces in ([older[0], *map(person, range(20, 25))], older)
    )
    assert alone < 0.9 < together


@pytest.mark.parametrize("extras", [5, 60, 700])
def test_features_that_share_only_their_lead_join_in_a_large_library(extras):
    rng = np.random.default_rng(0)

    def feature():
        others = film(*unit(rng.normal(size=(extras, DIMENSIONS))), tracks=2)
        return Galleries(np.vstack([film(person(0), tracks=200).sums, others.sums]))

    ours, theirs = feature(), feature()
    table = same_person(ours, theirs, theirs.mass, np.zeros((0, DIMENSIONS)), 30 / 2000, CURVE, LibraryParameters())
    assert np.argwhere(table > 0.9).tolist() == [[0, 0]]


def test_a_crowd_is_found_again_without_a_table_of_all_its_pairs_with_the_library():
    rng, crowd = np.random.default_rng(0), 100
    films = [
        (
            [str(number * crowd + row) for row in range(crowd)],
            film(*unit(rng.normal(size=(crowd, DIMENSIONS))), tracks=2),
        )
        for number in range(600)
    ]
    new = Galleries(np.vstack([films[0][1].sums, films[-1][1].sums]))
    with library_of(films) as database:
        tracemalloc.start()
        found = matches(database, "space", new, dict.fromkeys(range(2 * crowd), frozenset()), (), CURVE)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert [int(found[row].face) for row in (0, crowd - 1, 2 * crowd - 1)] == [0, crowd - 1, len(films) * crowd - 1]
    assert peak_bytes < 0.5 * len(new.sums) * len(films) * crowd * np.float32().itemsize


def test_only_the_closer_of_two_look_alikes_joins():
    new = film(like(person(0), 0.8, person(1)), like(person(0), 0.97, person(2)))
    assert joins([(["1"], film(person(0)))], new) == {1: "1"}


@pytest.mark.parametrize(("name", "expected"), [("ann", {0: "1"}), (None, {0: "1"}), ("bo", {})])
def test_nobody_joins_a_cluster_of_another_name(name, expected):
    assert joins([(["1"], film(person(0)))], film(person(0)), name, {"1": "ann"}) == expected


def test_a_face_that_fits_two_names_gets_neither():
    twins = [(["1"], film(person(0))), (["2"], film(person(0)))]
    assert joins(twins, film(person(0)), names={"1": "ann", "2": "bo"}) == {}


@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 6))
def test_each_person_is_at_most_one_other(seed, our_count, their_count):
    rng = np.random.default_rng(seed)
    ours, theirs = (
        film(*unit(np.eye(DIMENSIONS)[rng.integers(0, 4, count)] + rng.normal(0, 0.05, (count, DIMENSIONS))))
        for count in (our_count, their_count)
    )
    table = probabilities(ours, theirs)
    assert table.min() >= 0
    assert max(table.sum(axis=0).max(), table.sum(axis=1).max()) <= 1 + 1e-9
