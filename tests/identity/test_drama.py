"""The long films' trials on a made-up one: a common look, look-alike leads, poor faces, costumes and pans."""

from collections import Counter

import numpy as np
import pytest

from calibration.signatures import unit
from tests.synthetic import DIMENSIONS, TIMES_S, actor, like, resolved, scan, tracklet

LEADS, SCENES, SHOTS_PER_SCENE, PAN_PX_PER_S = 6, 8, 10, 60


def drama(seed):
    """The scan, each track's person, and a still of each lead."""
    rng = np.random.default_rng(seed)

    def noise(*shape):
        return unit(rng.normal(size=(*shape, DIMENSIONS)))

    look, faces = noise(), noise(LEADS + SCENES)  # an extra for each scene
    faces[1] = like(faces[0], 0.25, faces[1])

    def seen(who, quality):
        return like(look, 0.3, like(faces[who], quality, noise()))

    shots, truth = [], []
    for scene in range(SCENES):
        present = [*(scene + np.array([0, 1, 3])) % LEADS, LEADS + scene]
        for _ in range(SHOTS_PER_SCENE):
            shots.append([])
            for place, who in enumerate(rng.choice(present, rng.integers(1, 3), replace=False, p=[0.3] * 3 + [0.1])):
                quality = rng.uniform(0.3, 0.7)
                directions = like(seen(who, quality), 0.95, noise(len(TIMES_S)))
                left = 100 + 500 * place + PAN_PX_PER_S * TIMES_S
                costume = who + 20 * (scene >= SCENES // 2)
                shots[-1].append(tracklet(directions, left, quality=quality, clothes=costume))
                truth.append(who)
    cast = [actor(str(who), seen(who, 0.8)) for who in range(LEADS)]
    return scan(*shots, pan_px_per_s=PAN_PX_PER_S), truth, cast


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("part", [slice(None), slice(0, None, 2), slice(1, None, 2)], ids=["whole", "even", "odd"])
def test_names_hold_whoever_has_a_photo(seed, part):
    film, truth, cast = drama(seed)
    names = {each.name for each in cast[part]}
    pairs = list(zip(resolved(film, cast[part]).tracks, map(str, truth), strict=True))
    assert not [track for track, who in pairs if track.actor not in (who, None)]
    assert np.mean([track.actor == who for track, who in pairs if who in names]) >= 0.95


@pytest.mark.parametrize("seed", range(3))
def test_another_films_cast_names_nobody_and_the_leads_are_still_told_apart(seed):
    film, truth, _ = drama(seed)
    tracks = resolved(film, drama(seed + 10)[2]).tracks
    assert {track.actor for track in tracks} == {None}
    found = Counter((who, track.person) for who, track in zip(truth, tracks, strict=True) if who < LEADS)
    main = dict(found.most_common(LEADS))
    assert len({who for who, _ in main}) == len({number for _, number in main}) == LEADS
    assert sum(main.values()) >= 0.95 * found.total()
