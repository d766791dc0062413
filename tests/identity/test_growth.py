"""Long films. The bounds on the work are made small, so that a short film passes them."""

import tracemalloc

import numpy as np
import pytest

from calibration.signatures import unit
from pipeline import api
from pipeline.identity import clustering, matching, membership, model
from pipeline.identity.constraints import Constraints
from pipeline.identity.faces import Sighting
from pipeline.identity.likeness import FilmLikeness
from pipeline.records.parameters import Parameters
from pipeline.records.scan import HISTOGRAM_BINS
from tests.outs import synthetic_out
from tests.synthetic import CALIBRATION, DIMENSIONS, QUALITY, actor, close_ups, person, scan


def two_shots(tracks, actors=3):
    """A third of the faces are extras, who are never seen again."""
    rng = np.random.default_rng(0)
    who = np.where(rng.random(tracks) < 1 / 3, -1, rng.integers(0, 12, tracks))
    faces = unit(rng.normal(0, 0.08, (tracks, DIMENSIONS)) + (who[:, None] == np.arange(DIMENSIONS)))
    clothes = np.zeros(HISTOGRAM_BINS, np.float32)
    sightings = [
        Sighting(row // 2 * 4, row // 2 * 4 + 3, QUALITY * face[None].astype(np.float32), clothes)
        for row, face in enumerate(faces)
    ]
    return model.IdentityModel(sightings, [actor(f"A{n}", person(n)) for n in range(actors)], CALIBRATION, Parameters())


def posterior_of(film):
    return film.posterior(Constraints.none(len(film.faces.spans_s)))


@pytest.fixture
def small_bounds(monkeypatch):
    for module in (clustering, membership):
        monkeypatch.setattr(module, "MAX_OPEN_CLUSTERS", 24)
    monkeypatch.setattr(clustering, "_BATCH", 16)
    monkeypatch.setattr(membership, "_BLOCK", 16)
    monkeypatch.setattr(matching, "_BLOCK", 32)
    monkeypatch.setattr(model, "_STRETCH_TRACKS", 32)


@pytest.mark.usefixtures("small_bounds")
def test_comparisons_grow_with_the_tracks(monkeypatch):
    films, counts, log_ratio = [two_shots(200), two_shots(800)], [], FilmLikeness.log_ratio

    def counting(self, cosine, *others):
        counts[-1] += cosine.size
        return log_ratio(self, cosine, *others)

    monkeypatch.setattr(FilmLikeness, "log_ratio", counting)
    for film in films:
        counts.append(0)
        posterior_of(film)
    assert counts[1] < 4.5 * counts[0]


@pytest.mark.usefixtures("small_bounds")
def test_memory_grows_no_faster_than_the_tracks():
    peaks = []
    for film in (two_shots(100), two_shots(400)):
        tracemalloc.start()
        try:
            posterior_of(film)
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert peaks[1] < 4 * peaks[0]


def test_solving_a_stretch_at_a_time_changes_nothing(monkeypatch):
    film = two_shots(120)
    whole = posterior_of(film)
    monkeypatch.setattr(model, "_STRETCH_TRACKS", 7)
    monkeypatch.setattr(matching, "_BLOCK", 7)
    for name, values in vars(posterior_of(film)).items():
        assert values == pytest.approx(getattr(whole, name), abs=1e-9)


def test_a_shared_frame_counts_across_batches(monkeypatch):
    monkeypatch.setattr(clustering, "_BATCH", 1)
    face, clothes = QUALITY * person(0)[None].astype(np.float32), np.zeros(HISTOGRAM_BINS, np.float32)
    strict = Parameters(shared_frame_log_ratio=-100, adaptation_prior_pairs=1e9)
    film = model.IdentityModel([Sighting(t, t + 1, face, clothes) for t in (0, 5, 5)], [], CALIBRATION, strict)
    assert posterior_of(film).clusters.tolist() == [0, 0, 1]


def test_a_film_past_the_limit_is_refused_and_loses_nothing(tmp_path, monkeypatch):
    out = synthetic_out(tmp_path / "long", scan(*close_ups([person(0), person(1), person(0)])))
    api.name(out, "track:2", "Bo")
    before = {path: path.read_bytes() for path in out.iterdir()}
    monkeypatch.setattr("pipeline.film.resolving.MAX_TRACKLETS", 2)
    with pytest.raises(api.SceneActorsError, match=r"long\.mp4: has more .* limit of 2 .* Cut it into parts"):
        api.name(out, "track:1", "Cy")
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    monkeypatch.setattr("pipeline.film.resolving.MAX_TRACKLETS", 3)
    assert [track.actor for track in api.name(out).tracks] == ["Ann", "Bo", "Ann"]
