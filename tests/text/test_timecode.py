from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.text.timecode import frames_to_timecode, timecode_to_frames


@pytest.mark.parametrize(
    ("rate", "text", "frames"),
    [
        ("24000/1001", "01:00:00:00", 86_400),
        ("25", "00:01:02:03", 1553),
        ("30000/1001", "00:01:00:00", 1800),
        ("30000/1001", "23:59:59:29", 2_591_999),
        ("30000/1001", "00:00:59;29", 1799),
        ("30000/1001", "00:01:00;02", 1800),
        ("30000/1001", "00:10:00;00", 17_982),
        ("2997/100", "01:00:00;00", 107_892),
        ("60000/1001", "00:01:00;04", 3600),
        ("15", "00:01:00:14", 914),
        ("120", "00:00:01:119", 239),
        ("1/5", "00:00:07:00", 7),
    ],
)
def test_known_timecodes(rate, text, frames):
    assert timecode_to_frames(text, Fraction(rate)) == frames
    assert frames_to_timecode(frames, Fraction(rate), ";" in text) == text


@pytest.mark.parametrize(
    ("rate", "text"),
    [("24", "00:00:00:24"), ("15", "00:00:00:15"), ("25", "00:61:00:00"), ("30000/1001", "00:01:00;01")],
)
def test_a_frame_that_does_not_exist_is_refused(rate, text):
    with pytest.raises(ValueError, match="no such frame"):
        timecode_to_frames(text, Fraction(rate))


@given(
    st.sampled_from([("24000/1001", False), ("12", False), ("30000/1001", True), ("60000/1001", True), ("120", False)]),
    st.integers(0, 1_000_000),
)
def test_a_timecode_reads_back_as_its_frame(numbering, frames):
    rate, drop_frame = Fraction(numbering[0]), numbering[1]
    assert timecode_to_frames(frames_to_timecode(frames, rate, drop_frame), rate) == frames


@given(st.sampled_from([(24, False), (25, False), (30, False), (30, True), (60, True)]), st.integers(0, 6_000_000))
def test_timecodes_are_opentimelineios(numbering, frames):
    opentime, (nominal, drop_frame) = pytest.importorskip("opentimelineio").opentime, numbering
    rate = Fraction(nominal * 1000, 1001 if drop_frame else 1000)
    expected = opentime.to_timecode(opentime.from_frames(frames, float(rate)), float(rate), drop_frame)
    assert frames_to_timecode(frames, rate, drop_frame) == expected


def test_at_119_88_a_minute_drops_eight_numbers():
    rate = Fraction(120000, 1001)
    assert (timecode_to_frames("00:01:00;08", rate), frames_to_timecode(7199, rate, True)) == (7200, "00:00:59;119")
