"""Each frame of these films carries its number in its brightness, and the sound beeps 8 s in."""

import io

import av
import numpy as np
import pytest

from pipeline.app.converting import CODECS, converted
from pipeline.app.playing import Conversions, ways_to_play
from pipeline.records.results import FilmInfo
from pipeline.video.decode import DecodeOptions, Decoder, probe
from tests.support import ffmpeg

PICTURES = "-f lavfi -i color=s=128x72:r=25:d=10,geq=lum=20+mod(N\\,27)*8:cb=128:cr=128"
SOUND = "-f lavfi -i aevalsrc=sin(3000*t)*between(t\\,8\\,8.5):d=10:s=48000"
H264 = "-c:v libx264 -preset veryfast -g 60"
FILMS = {
    "plain.mp4": H264,
    "hevc-ac3.mkv": "-c:v libx265 -pix_fmt yuv420p10le -x265-params log-level=none:keyint=60 -c:a ac3 -ac 6",
    "late-start.ts": "-c:v mpeg2video -q:v 2 -bf 2 -output_ts_offset 600",
    "long-gop.ts": "-c:v libx264 -g 125 -sc_threshold 0",
    "b-frames.avi": f"{H264} -c:a pcm_s16le",
    "interlaced.mpg": "-flags +ilme+ildct -top 1 -c:v mpeg2video -q:v 2",
    "vp9.webm": "-deadline realtime -g 60",
    "raw.h264": f"{H264} -an",
    "silent.mov": "-c:v prores -an",
}


def made(folder, name, arguments=None, before=""):
    return ffmpeg(SOUND, before, PICTURES, arguments or FILMS[name], folder / name)


def brightness(frame):
    return float(frame.to_ndarray(format="rgb24").mean())


def source(path):
    """As the scan sees it."""
    film, decoder = probe(path), Decoder(path, DecodeOptions())
    frames = [(time_s, brightness(frame)) for time_s, frame in decoder.frames()]
    size = {"width": film.width_px, "height": film.height_px, "fps": 25, "rate": film.rate, "timecode": None}
    decoder.close()
    return film, FilmInfo(path="", sha256="", duration=decoder.clock.end_s, start=film.start_s, **size), frames


def played(path, from_s, codecs="h264"):
    """The pictures' times and brightness on the film's clock, the sound's start, beep and end, and the size."""
    film, shown, _ = source(path)
    content = b"".join(converted(path, film, shown, from_s, CODECS[codecs]))
    with av.open(io.BytesIO(content)) as container:
        frames = list(container.decode())
    pictures = [frame for frame in frames if isinstance(frame, av.VideoFrame)]
    sounds = [frame for frame in frames if isinstance(frame, av.AudioFrame)]
    loud = [frame.time for frame in sounds if np.abs(frame.to_ndarray()).max() > 0.1]
    heard = [from_s + each for each in (sounds[0].time, *loud[:1], sounds[-1].time)] if sounds else None
    return [(from_s + frame.time, brightness(frame)) for frame in pictures], heard, pictures[0]


def assert_in_step(pictures, frames, from_s):
    for time_s, level in pictures:
        shown = [each for at_s, each in frames if at_s <= time_s + 0.002]
        assert level == pytest.approx(shown[-1] if shown else 0, abs=4.5), f"at {time_s}"
    assert pictures[0][0] == pytest.approx(from_s, abs=0.001)
    assert len(pictures) >= sum(at_s > from_s for at_s, _ in frames)
    assert np.diff([time_s for time_s, _ in pictures]).max() <= 0.76


@pytest.mark.slow
@pytest.mark.parametrize("name", FILMS)
def test_it_starts_anywhere_on_the_scans_clock_with_its_sound(name, tmp_path):
    path = made(tmp_path, name)
    _, shown, frames = source(path)
    for from_s in (0, 2.43, 7.025):
        pictures, heard, _ = played(path, from_s)
        assert_in_step(pictures, frames, from_s)
        if "-an" not in FILMS[name]:
            beep_s = 8 if name.endswith("avi") else shown.start + 8  # its pictures are late by their reordering
            assert heard == pytest.approx([from_s, beep_s, shown.duration], abs=0.07)


def test_vp9_for_a_browser_without_h264(tmp_path):
    path = made(tmp_path, "plain.mp4")
    pictures, heard, _ = played(path, 6.5, "vp9")
    assert_in_step(pictures, source(path)[2], 6.5)
    assert heard == pytest.approx([6.5, 8, 10], abs=0.07)


def test_a_late_picture_and_a_pause_leave_no_gap_to_stall_at(tmp_path):
    pause = "-vf select=not(between(t\\,4\\,7)) -fps_mode vfr"
    path = made(tmp_path, "late.mkv", f"{H264} {pause} -c:a flac", "-itsoffset 1.7")
    for from_s in (0, 5):
        pictures, heard, _ = played(path, from_s)
        assert_in_step(pictures, source(path)[2], from_s)
        assert heard == pytest.approx([from_s, 8, 11.7], abs=0.07)


def test_joined_recordings_are_played_on_one_clock(tmp_path):
    joined = tmp_path / "joined.ts"
    joined.write_bytes(2 * made(tmp_path, "late-start.ts").read_bytes())
    pictures, heard, _ = played(joined, 13.3)
    assert_in_step(pictures, frames := source(joined)[2], 13.3)
    assert heard[1] == pytest.approx(frames[450][0], abs=0.07)


@pytest.mark.parametrize(
    ("name", "arguments", "size"),
    [
        ("wide.mkv", "-vf setsar=2", (256, 72)),
        ("3d.mkv", "-metadata:s:v stereo_mode=left_right -vf scale=256:72", (128, 72)),
    ],
)
def test_it_has_the_shape_that_the_boxes_are_for(name, arguments, size, tmp_path):
    path = made(tmp_path, name, f"{H264} {arguments}")
    picture, film = played(path, 9)[2], probe(path)
    assert (picture.width, picture.height) == (film.width_px, film.height_px)
    assert picture.width / picture.height >= size[0] / size[1]


def test_only_a_file_on_which_browsers_agree_is_sent_as_it_is(tmp_path):
    others = {"ac3.mp4": f"{H264} -c:a ac3", "late.mp4": f"{H264} -output_ts_offset 2", "h264.mkv": H264}
    paths = [made(tmp_path, "plain.mp4"), *(made(tmp_path, *each) for each in others.items())]
    assert [ways_to_play(path, probe(path))["direct"] for path in paths] == [True, False, False, False]


def test_forgotten_conversions_are_closed(tmp_path):
    path, conversions = made(tmp_path, "plain.mp4"), Conversions()
    film, shown, _ = source(path)
    keys = [conversions.start(path, film, shown, 9, "h264") for _ in range(5)]
    assert conversions.next_piece(keys[0]) is None
    assert len(list(iter(lambda: conversions.next_piece(keys[-1]), b""))) >= 2
