"""HDR and wide gamuts must reach the levels that the standards give, worked out here in floats."""

import av
import numpy as np
import pytest

from pipeline.video import display
from pipeline.video.convert import Converter
from tests.video.test_colour import BT709_TO_BT2020, HLG, LIGHT_2020, PATCHES, PQ, coded, hlg, limited, pq, ycbcr

BT2020_WEIGHTS = np.array([0.2627, 0.6780, 0.0593])


def signal(nits, transfer):
    """For HLG, by BT.2100's inverse OOTF for a display of 1,000 nits."""
    if transfer == PQ:
        return pq(nits / 10_000)
    luminance = np.maximum(nits @ BT2020_WEIGHTS / 1000, 1e-12)[:, None]
    return hlg(nits / 1000 * luminance ** (1 / 1.2 - 1))


def stripes_of(rgb, transfer, full=False):
    values = ycbcr(rgb, 0.2627, 0.0593)
    codes = values * 1023 + [0, 512, 512] if full else limited(values)
    return coded(codes, 9, transfer, 9, full, size=(4 * len(rgb), 4))


def shown(frame):
    return Converter().bgr(frame, (frame.width, frame.height))[2, 2::4, ::-1].astype(int)


def greys(values):
    return np.repeat(np.asarray(values, float)[:, None], 3, axis=1)


def eetf(nits):
    """BT.2390, from a peak of 1,000 nits to one of 203."""
    peak = pq(0.1)
    level, most = np.minimum(pq(nits / 10_000) / peak, 1), pq(0.0203) / peak
    knee = 1.5 * most - 0.5
    t = (level - knee) / (1 - knee)
    spline = (2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee) + (3 * t**2 - 2 * t**3) * most
    scale = np.linspace(0, 203**0.25, 5000) ** 4
    return np.interp(np.where(level < knee, level, spline) * peak, pq(scale / 10_000), scale)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_greys_follow_bt2390(transfer, full):
    nits = greys([0, 0.05, 1, 5, 26, 50, 88, 120, 203, 400, 1000])
    expected = 255 * (eetf(nits) / 203) ** (1 / 2.4)
    assert shown(stripes_of(signal(nits, transfer), transfer, full)) == pytest.approx(expected, abs=1.2)


@pytest.mark.parametrize(("transfer", "levels"), [(PQ, [0, 0.38, 0.58, 1]), (HLG, [0, 0.38, 0.75, 1])])
def test_bt2408s_black_grey_card_white_and_peak(transfer, levels):
    assert shown(stripes_of(greys(levels), transfer)) == pytest.approx(greys([0, 108, 230, 255]), abs=1)


@pytest.mark.parametrize("transfer", [PQ, HLG, 14, 8, 9, 10, 17])
def test_every_grey_stays_grey_and_in_order(transfer):
    levels = shown(stripes_of(greys((np.arange(1024) - 64) / 876), transfer))  # with those beyond black and white
    assert np.ptp(levels, axis=1).max() <= 1
    assert (np.diff(levels, axis=0) >= 0).all()
    assert (levels[0].max(), levels[-1].min()) == (0, 255)


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_highlights_roll_off(transfer):
    steps = np.diff(shown(stripes_of(signal(greys([100, 200, 400, 800]), transfer), transfer))[:, 1])
    assert steps[0] > steps[1] > steps[2] > 0


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_skin_and_colours_below_the_knee_are_kept(transfer):
    frame = stripes_of(signal(LIGHT_2020[:5] * 203, transfer), transfer)
    assert shown(frame) == pytest.approx(PATCHES[:5], abs=2)


@pytest.mark.parametrize("transfer", [PQ, HLG, 14])
def test_colours_beyond_the_gamut_clip_and_do_not_wrap(transfer):
    levels = shown(stripes_of(np.eye(3), transfer))
    assert levels.diagonal().min() == 255
    assert levels[~np.eye(3, dtype=bool)].max() == 0


def test_cinemas_light_beyond_white_is_not_dimmed():
    assert shown(stripes_of(greys([(0.18 * 48 / 52.37) ** (1 / 2.6)]), 17)) == pytest.approx(greys([125]), abs=1)


@pytest.mark.parametrize("format", ["yuv420p10le", "p010le", "yuv422p12le", "yuva444p10le", "gbrp16le", "rgb48le"])
def test_any_pixel_format_and_odd_size(format):
    skin = stripes_of(signal(LIGHT_2020[:1] * 203, PQ).repeat(9, axis=0), PQ)
    frame = Converter().resized(skin, (36, 4), format)
    for size in [(36, 4), (17, 3)]:
        assert Converter().bgr(frame, size)[..., ::-1] == pytest.approx(np.tile(PATCHES[0], (*size[::-1], 1)), abs=3)


def noise(shape):
    return np.random.default_rng(0).integers(0, 65536, shape, np.uint16)


def test_a_large_wide_gamut_picture_is_right_in_every_row():
    codes = noise((301, 700, 3))
    frame = av.VideoFrame.from_ndarray(codes, "rgb48le")
    frame.color_primaries = 9
    expected = ((codes / 65535) ** 2.4 @ np.linalg.inv(BT709_TO_BT2020).T).clip(0, 1)
    assert np.abs((Converter().bgr(frame, (700, 301))[..., ::-1] / 255) ** 2.4 - expected).max() < 0.006


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_an_older_opencv_gives_the_same_picture(transfer, monkeypatch):
    planes = list(noise((3, 20, 30)))
    expected = display.as_bt709(planes, transfer, 9)
    monkeypatch.setattr(display, "_opencv_looks_up_16_bits", lambda: False)
    assert np.array_equal(display.as_bt709(planes, transfer, 9), expected)
