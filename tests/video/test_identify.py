"""A film is known by its pictures in any container, and no other film passes for it."""

import hashlib

import pytest

from pipeline.video.film_file import FilmFile
from pipeline.video.identify import read_film, read_opening
from tests.support import ffmpeg

SOURCES = "-f lavfi -i testsrc2=s=160x96:r=24000/1001:d=3 -f lavfi -i sine=d=3 -threads 1"
ENCODERS = {
    "h264": "libx264 -g 24",
    "hevc": "libx265 -preset ultrafast -x265-params log-level=none:keyint=24",
    "mpeg2": "mpeg2video -bf 2",
    "mpeg4": "mpeg4 -bf 2",
    "av1": "libaom-av1 -cpu-used 8 -usage realtime",
}


@pytest.fixture(scope="module")
def pattern(tmp_path_factory):
    return ffmpeg(SOURCES, "-c:v", ENCODERS["h264"], tmp_path_factory.mktemp("pattern") / "pattern.mp4")


@pytest.mark.parametrize(
    ("codec", "remuxes"),
    [
        ("h264", ["-an .mkv", "-movflags +faststart .mp4", ".ts", "-an .avi", "-bsf:v h264_metadata=aud=insert .mkv"]),
        ("hevc", [".mkv", ".ts", "-bsf:v hevc_metadata=aud=insert .mov"]),
        ("mpeg2", [".mkv", ".ts", "-an .mpg"]),
        ("mpeg4", [".mkv", "-an .avi", "-bsf:v dump_extra .ts"]),
        ("av1", [".mkv", "-an .ivf"]),
    ],
)
def test_a_remux_has_the_same_pictures(codec, remuxes, tmp_path):
    source = ffmpeg(SOURCES, "-c:v", ENCODERS[codec], tmp_path / "source.mp4")
    first = read_film(source)
    for remux in remuxes:
        *options, suffix = remux.split()
        copy = ffmpeg("-i", source, "-c copy -metadata title=New", *options, tmp_path / f"copy{suffix}")
        found = read_film(copy)
        assert first.pictures.matches(found.pictures), remux
        assert found.sha256 == hashlib.sha256(copy.read_bytes()).hexdigest() != first.sha256
        assert read_opening(copy) == found.pictures.opening == first.pictures.opening


def test_cover_art_and_subtitles_are_not_pictures(pattern, tmp_path):
    cover = ffmpeg("-i", pattern, "-frames:v 1", tmp_path / "cover.jpg")
    (words := tmp_path / "words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    options = "-map 0 -map 1 -map 2 -c copy -c:s mov_text -disposition:v:0 attached_pic"
    dressed = ffmpeg("-i", cover, "-i", pattern, "-i", words, options, tmp_path / "dressed.mp4")
    first, found = read_film(pattern), read_film(dressed)
    assert first.pictures.matches(found.pictures)
    assert first.pictures.ids(first.start_ms)[0] in found.pictures.ids(found.start_ms)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "-c copy -t 2.8"),
        ("-ss 1.1", "-c copy"),
        ("-ss 0.3", "-c copy"),  # every packet is kept, and an edit list hides the first few
        ("-itsscale 1.04", "-c copy"),
        ("", "-c copy -aspect 4:3"),
        ("", "-c copy -bsf:v h264_metadata=crop_right=16"),
    ],
)
def test_a_trimmed_or_reshaped_copy_is_another_film(before, after, pattern, tmp_path):
    other = read_film(ffmpeg(before, "-i", pattern, after, tmp_path / "other.mp4")).pictures
    own = read_film(pattern).pictures
    assert not own.matches(other)
    assert own.ids(0)[0] not in other.ids(-other.hidden_ms)


def test_a_turned_copy_is_another_film(pattern, tmp_path):
    upright, upside_down = (b"".join(n.to_bytes(4, signed=True) for n in (a, 0, 0, 0, a)) for a in (65536, -65536))
    content = pattern.read_bytes()
    at = content.index(upright, content.index(b"tkhd"))
    (turned := tmp_path / "turned.mp4").write_bytes(content[:at] + upside_down + content[at + len(upright) :])
    assert read_film(turned).pictures.quarter_turns == 2
    assert not read_film(pattern).pictures.matches(read_film(turned).pictures)


def test_one_other_picture_in_the_middle_makes_another_film(tmp_path):
    one, other = (
        read_film(ffmpeg(SOURCES, f"-vf negate=enable=eq(n\\,{n}) -c:v mjpeg -q 1", tmp_path / f"{n}.avi")).pictures
        for n in (55, 999)
    )
    assert (one.opening, one.times_ms, one.matches(other)) == (other.opening, other.times_ms, False)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_the_file_is_read_about_once(suffix, tmp_path, monkeypatch):
    noise = "-f lavfi -i testsrc2=s=320x180:d=30,noise=alls=60:allf=t -f lavfi -i sine=d=30"
    film = ffmpeg(noise, "-threads 1 -c:v mpeg2video -q 4", tmp_path / f"film.{suffix}")
    read, sizes = FilmFile.read, []
    monkeypatch.setattr(FilmFile, "read", lambda *arguments: (data := read(*arguments), sizes.append(len(data)))[0])
    read_film(film)
    assert 1 <= sum(sizes) / film.stat().st_size < 1.5
