"""Where shots begin, on made-up scenery and on the demo's faces."""

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline import api
from pipeline.records.scan import Film
from pipeline.video.render import Renderer
from pipeline.video.shots import RUN_UP_S, segments
from tests.support import DEMO_NAMES, ffmpeg, names_by_shot

RATE, WIDTH, HEIGHT = 24, 256, 144
X, Y = np.meshgrid(np.linspace(0, 1, WIDTH), np.linspace(0, 1, HEIGHT))


def shot(seed, seconds=3.0, camera=lambda time_s: (3 * time_s, 0)):
    """Blotches of every size, seen through a camera whose place is given in pixels."""
    rng = np.random.default_rng(seed)
    layers = [
        cv2.resize(
            rng.normal(size=(9 * k, 32 * k, 1)) + rng.normal(0, 0.4, (9 * k, 32 * k, 3)), (2048, 576), None, 0, 0, 2
        )
        for k in (1, 3, 8)
    ]
    scenery = (120 + 22 * sum(layers)).clip(0, 255).astype(np.float32)
    places = (np.add(camera(index / RATE), (300, 288)) for index in range(round(seconds * RATE)))
    return [cv2.getRectSubPix(scenery, (WIDTH, HEIGHT), tuple(place)) for place in places]


def through(colour):
    return lambda a, b, done: colour + ((a if done < 0.5 else b) - colour) * abs(2 * done - 1)


def wipe(front):
    return lambda a, b, done: np.where(front[..., None] < done, b, a)


BLENDS = {
    "dissolve": lambda a, b, done: a + (b - a) * done,
    "through black": through(0),
    "through white": through(255),
    "through red": through(np.float32([20, 20, 220])),
    "wipe across": wipe(X),
    "wipe up": wipe(1 - Y),
    "iris": wipe(np.hypot(X - 0.5, 0.56 * (Y - 0.5)) / 0.58),
    "clock": wipe(np.arctan2(Y - 0.5, X - 0.5) / 6.3 + 0.5),
    "push": lambda a, b, done: np.hstack([a, b])[:, round(done * WIDTH) :][:, :WIDTH],
}


def joined(first, second, kind, seconds):
    count = round(seconds * RATE)
    mixed = [BLENDS[kind](first[index - count], second[index], (index + 0.5) / count) for index in range(count)]
    return first[:-count] + mixed + second[count:]


def dealt(pictures, resume=None, from_s=0, interval_s=0.25):
    frames = (
        (index / RATE, av.VideoFrame.from_ndarray(picture.clip(0, 255).astype(np.uint8), "bgr24"))
        for index, picture in enumerate(pictures)
        if index / RATE >= from_s
    )
    return list(segments(frames, Renderer(Film(0, *pictures[0].shape[1::-1], "24")), interval_s, resume))


def openings(pictures):
    return [(segment.start_s, segment.is_gradual) for segment, _ in dealt(pictures)[1:] if segment.opens_shot]


def grainy(pictures, levels):
    rng = np.random.default_rng(0)
    return [picture + rng.normal(0, levels, picture.shape) for picture in pictures]


LOOKS = {
    "colour": lambda pictures: pictures,
    "grey with colour noise": lambda pictures: grainy([p.mean(axis=2, keepdims=True) + 0 * p for p in pictures], 6),
    "night": lambda pictures: [picture / 5 for picture in pictures],
    "letterbox": lambda pictures: [np.pad(picture, ((30, 30), (0, 0), (0, 0))) for picture in pictures],
}


@pytest.mark.parametrize("look", LOOKS)
def test_cuts_are_found_on_their_frame(look):
    assert openings(LOOKS[look](shot(1, 2) + shot(2, 0.25) + shot(3, 2))) == [(2, False), (2.25, False)]


@pytest.mark.parametrize(
    ("kind", "seconds", "look"),
    [(kind, 1, "colour") for kind in BLENDS]
    + [(kind, seconds, "colour") for kind in ("dissolve", "through black", "wipe across") for seconds in (0.3, 2.5)]
    + [(kind, 1, look) for kind in ("dissolve", "through white") for look in list(LOOKS)[1:]],
)
def test_a_gradual_transition_is_one_boundary_inside_it(kind, seconds, look):
    [(start_s, is_gradual)] = openings(LOOKS[look](joined(shot(1, 4), shot(2, 4), kind, seconds)))
    assert 4 - seconds < start_s <= 4
    assert is_gradual


@pytest.mark.parametrize("shares", [[0.5], [0.2], [0.8], [0.3, 0.7]])
def test_a_cut_with_blended_frames_is_a_cut_and_they_are_not_sampled(shares):
    first, second = shot(1, 2), shot(2, 2)
    film = first + [first[-1] + share * (second[0] - first[-1]) for share in shares] + second
    assert openings(film) == [((48 + len(shares)) / RATE, False)]
    assert 2 not in [sample.time_s for segment, _ in dealt(film) for sample in segment.samples]


def test_no_frame_of_a_dissolve_is_sampled():
    film = dealt(joined(shot(1), shot(2), "dissolve", 1))
    times_s = np.array([sample.time_s for segment, _ in film for sample in segment.samples])
    assert not ((times_s > 2.05) & (times_s < 2.95)).any()
    assert len(times_s) >= 13


@pytest.mark.parametrize("interval_s", [0, 0.25, 0.5, 10])
def test_every_shot_has_a_sample_of_its_own_however_little_of_it_is_clear(interval_s):
    film = joined(shot(1, 1.1), shot(2, 2.3), "dissolve", 1)
    film = joined(joined(film, shot(3, 3), "dissolve", 1) + shot(4, 2), shot(5, 1.2), "dissolve", 1)
    firsts_s = [segment.samples[0].time_s for segment, _ in dealt(film, interval_s=interval_s) if segment.opens_shot]
    clear_s = [(0, 0.1), (1, 1.5), (2.3, 4.3), (4.35, 5.4), (6.2, 6.6)]
    assert [start <= at_s <= end for at_s, (start, end) in zip(firsts_s, clear_s, strict=True)] == [True] * 5


@pytest.mark.parametrize("seconds", [0.6, 1.2, 3])
def test_a_dark_shot_between_two_cuts_is_no_fade(seconds):
    film = shot(1, 2) + [picture / 13 for picture in shot(2, seconds)] + shot(3, 2)
    assert openings(film) == [(2, False), (pytest.approx(2 + seconds, abs=0.03), False)]


def test_a_long_blank_is_a_shot_of_its_own():
    black = [0 * picture for picture in shot(1, 5)]
    film = joined(joined(shot(1), black, "dissolve", 1), shot(2), "dissolve", 1)
    assert [start_s for start_s, _ in openings(film)] == pytest.approx([3, 6], abs=0.3)


def shaken(time_s):
    return 25 * np.sin(9 * time_s) + 8 * np.sin(31 * time_s), 15 * np.sin(13 * time_s + 1)


def lit(pictures, gains):
    return [picture * gains(index) for index, picture in enumerate(pictures)]


ONE_SHOT = {
    "flashes": lambda: lit(shot(1), lambda n: 4 if n % 24 == 12 else 1),
    "white-out": lambda: lit(shot(1), lambda n: 99 if 30 <= n < 35 else 1),
    "strobe": lambda: lit(shot(1), lambda n: 0 if 20 < n < 60 and n % 4 < 2 else 1),
    "light switched on": lambda: lit(shot(1), lambda n: 0.2 if n < 36 else 1),
    "light brought up from near dark": lambda: lit(shot(1, 6), lambda n: np.interp(n, [84, 96], [0.08, 1])),
    "light dimmed": lambda: lit(shot(1), lambda n: np.interp(n, [24, 48], [1, 0.3])),
    "fade in and out": lambda: lit(shot(1, 4), lambda n: np.interp(n, [2, 24, 72, 92], [0, 1, 1, 0])),
    "hand-held": lambda: shot(1, camera=shaken),
    "pan": lambda: shot(1, camera=lambda time_s: (150 * time_s, 0)),
    "whip pan": lambda: shot(1, camera=lambda time_s: (700 + 700 * np.tanh(5 * (time_s - 1.5)), 0)),
    "dropped frames": lambda: [p for n, p in enumerate(shot(1, 5, lambda t: (110 * t, 0))) if n % 40 < 30],
    "frozen frames": lambda: np.repeat(shot(1, camera=shaken)[::4], 4, axis=0),
    "heavy grain": lambda: grainy(shot(1), 40),
}


@pytest.mark.parametrize("name", ONE_SHOT)
def test_what_is_no_transition(name):
    assert openings(ONE_SHOT[name]()) == []


def test_a_strobe_cuts_only_where_the_shot_changes_however_bright_the_last_was():
    film = lit(shot(1, 2) + [picture / 3 for picture in shot(2, 2)], lambda n: 0 if 8 < n < 90 and n % 8 > 3 else 1)
    assert [start_s for start_s, _ in openings(film)] == [2]


def test_a_cut_under_a_strobe_or_a_flash_is_still_one_cut():
    for gains in (lambda n: 1.8 if n % 4 < 2 else 0.5, lambda n: 99 if 47 <= n <= 48 else 1):
        [(start_s, _)] = openings(lit(shot(1, 2) + shot(2, 2), gains))
        assert start_s == pytest.approx(2, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("interval_s", [0.25, 0.6])
@settings(max_examples=2)
@given(st.lists(st.tuples(st.sampled_from([None, *BLENDS]), st.sampled_from([1.2, 2, 6])), min_size=6, max_size=6))
def test_sampling_resumes_from_any_bookmark_as_if_unbroken(interval_s, edits):
    film = shot(0)
    for seed, (kind, seconds) in enumerate(edits, 1):
        film = joined(film, shot(seed, seconds), kind, 1) if kind else film + shot(seed, seconds)

    def described(dealing):
        return [
            (s.start_s, s.end_s, s.opens_shot, s.is_gradual, [x.time_s for x in s.samples], at) for s, at in dealing
        ]

    whole = described(dealt(film, interval_s=interval_s))
    assert [segment[0] for segment in whole[1:]] == [segment[1] for segment in whole[:-1]]
    for done, (*_, bookmark) in enumerate(whole[:-1], 1):
        assert described(dealt(film, bookmark, bookmark.start_s - RUN_UP_S, interval_s)) == whole[done:]


def blended_clip(clip, kind, path):
    """The demo's first two shots, whose faces lie in the same places, with a second of transition from 2 s."""
    slowed = "setpts=1.5*(PTS-STARTPTS),fps=24"
    graph = f"[0]trim=0:2,{slowed}[a];[0]trim=2:4,{slowed}[b];[a][b]xfade={kind}:duration=1:offset=1.9"
    return ffmpeg("-i", clip, f"-filter_complex {graph} -preset ultrafast -pix_fmt yuv420p", path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["fade", "dissolve", "fadeblack", "wipeleft"])
def test_no_name_crosses_a_transition(kind, clip, cast, tmp_path):
    result = api.process(blended_clip(clip, kind, tmp_path / "film.mp4"), cast, tmp_path / "out")
    assert names_by_shot(result) == DEMO_NAMES[:2]


def test_no_name_crosses_a_transition_that_was_missed(clip, cast, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.video.mixes.MIN_LOG_ODDS", np.inf)
    result = api.process(blended_clip(clip, "fade", tmp_path / "film.mp4"), cast, tmp_path / "out")
    assert len(result.shots) == 1
    for time_s, names in zip((1.8, 3.1), DEMO_NAMES, strict=False):
        assert sorted(track.actor for track in result.tracks if track.start <= time_s < track.end) == names
