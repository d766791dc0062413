"""A disc's title is one film, however many files hold it."""

import struct
from contextlib import closing
from itertools import pairwise

import pytest

from pipeline.files.discs import main_titles, parts_of
from pipeline.files.reading import ReadFault, SteadyFile
from pipeline.video.decode import DecodeOptions, Decoder, probe
from pipeline.video.shots import RUN_UP_S
from tests.library.test_films import surveyed
from tests.support import ffmpeg

H264, MPEG2 = 0x1B, 0x02
PICTURES = "-f lavfi -i testsrc2=s=160x120:r=25 -threads 1 -g 12 -bf 2"
LEFT_OUT = "not in a disc's main title"


def sized(folder, sizes):
    for name, size in sizes.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            file.truncate(size)


def playlist(path, *items):
    """Each item is a clip's number, its seconds and perhaps its codec."""
    body = b""
    for clip, seconds, *codec in items:
        streams = bytes(16) + bytes([3, 1, 0x10, 0x11, 2, *(codec or [H264]), 0x61])
        item = struct.pack(">5s4s3xII12x", b"%05d" % clip, b"M2TS", 900, 900 + seconds * 45_000) + streams
        body += struct.pack(">H", len(item)) + item
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(struct.pack(">8sI46xI2xH2x", b"MPLS0200", 58, len(body) + 6, len(items)) + body)


def decoded(film, from_keyframe_s=-1.0):
    with closing(Decoder(film, DecodeOptions(threads=1))) as decoder:
        frames = [(time_s, frame.to_ndarray().tobytes()) for time_s, frame in decoder.frames(from_keyframe_s)]
        assert decoder.damage.stretches == []
        return frames, decoder.restart_point(5 + RUN_UP_S)


@pytest.mark.parametrize(
    ("index", "film"),
    [("VTS_02_0.IFO", "VIDEO_TS/VTS_02_0.IFO"), ("VIDEO_TS.IFO", "VIDEO_TS/VIDEO_TS.IFO"), ("x", "VIDEO_TS")],
)
def test_a_dvd_is_its_longest_title(index, film, tmp_path):
    vobs = {"VIDEO_TS.VOB": 99, "VTS_02_0.VOB": 99, "VTS_01_1.VOB": 11, "VTS_02_1.VOB": 10, "vts_02_2.vob": 9}
    sized(tmp_path / "VIDEO_TS", vobs | {index: 1})
    skipped = {"VIDEO_TS.VOB": "disc menu", "VTS_02_0.VOB": "disc menu", "VTS_01_1.VOB": LEFT_OUT}
    assert surveyed(tmp_path) == ([film], {f"VIDEO_TS/{name}": reason for name, reason in skipped.items()})
    assert surveyed(tmp_path, extras=True)[0] == sorted([film, "VIDEO_TS/VTS_01_1.VOB"])
    parts = parts_of(tmp_path / film)
    assert [part.name for part in parts] == ["VTS_02_1.VOB", "vts_02_2.vob"]
    assert (parts_of(tmp_path), parts_of(parts[0]), main_titles(tmp_path)) == (parts, parts[:1], [tmp_path / film])


def test_a_dvd_of_episodes_keeps_each_and_tells_of_a_missing_file(tmp_path):
    gb = 10**9
    sized(tmp_path, {"VTS_01_0.IFO": 1, "VTS_01_1.VOB": gb, "VTS_01_3.VOB": gb, "VTS_02_1.VOB": gb, "VTS_03_1.VOB": 9})
    skipped = {"VTS_01_2.VOB": "missing from its disc", "VTS_03_1.VOB": LEFT_OUT}
    assert surveyed(tmp_path) == (["VTS_01_0.IFO", "VTS_02_1.VOB"], skipped)


def test_a_blu_ray_is_its_longest_playlist_or_else_its_largest_clip(tmp_path):
    sized(tmp_path / "BDMV/STREAM", {f"0000{clip}.m2ts": 10**clip for clip in range(1, 6)})
    assert surveyed(tmp_path)[0] == ["BDMV/STREAM/00005.m2ts"]
    lists = tmp_path / "BDMV/PLAYLIST"
    playlist(lists / "00001.mpls", *[(5, 60)] * 500)  # a menu's loop
    playlist(lists / "00002.mpls", (4, 10, MPEG2), (3, 3000), (1, 3000))
    playlist(lists / "00003.mpls", (3, 3000), (2, 100))  # another ending
    playlist(lists / "00004.mpls", (9, 9000))
    (lists / "00005.mpls").write_bytes((lists / "00002.mpls").read_bytes()[:70])
    left_out = {f"BDMV/STREAM/0000{clip}.m2ts": LEFT_OUT for clip in (2, 4, 5)}
    assert surveyed(tmp_path) == (["BDMV/PLAYLIST/00002.mpls"], left_out)
    assert [part.stem for part in parts_of(lists / "00002.mpls")] == ["00003", "00001"]


def test_a_blu_ray_of_episodes_keeps_each(tmp_path):
    sized(tmp_path / "BDMV/STREAM", {f"0000{clip}.m2ts": 9 for clip in range(4)})
    for clip, seconds in ((1, 5000), (2, 2500), (3, 2400)):
        playlist(tmp_path / f"BDMV/PLAYLIST/0000{clip}.mpls", (0, 20), (clip, seconds))
    assert surveyed(tmp_path) == ([f"BDMV/PLAYLIST/0000{clip}.mpls" for clip in (1, 2, 3)], {})


def test_vobs_read_as_the_stream_that_they_were_cut_from(tmp_path):
    whole = ffmpeg(PICTURES, "-t 6 -c:v mpeg2video -q:v 3 -f dvd", tmp_path / "whole.mpg")
    content, film = whole.read_bytes(), tmp_path / "VTS_01_0.IFO"
    size = (len(content) // 3 // 2048 + 1) * 2048
    for number in range(3):
        (tmp_path / f"VTS_01_{number + 1}.VOB").write_bytes(content[number * size :][:size])
    film.touch()
    frames, restart_s = decoded(film)
    assert (len(frames), frames, probe(film)) == (150, decoded(whole)[0], probe(whole))
    assert restart_s > 2
    assert decoded(film, restart_s)[0][-20:] == frames[-20:]
    source = SteadyFile.of(film)
    (tmp_path / "VTS_01_3.VOB").write_bytes(b"")
    with pytest.raises(ReadFault, match="changed while"):
        source.check_unchanged()


@pytest.mark.parametrize("second_starts_s", [0, 1.8, 2, 5, 600])
def test_a_playlists_clips_follow_each_other_whatever_their_clocks(second_starts_s, tmp_path):
    (streams := tmp_path / "BDMV/STREAM").mkdir(parents=True)
    for clip, start_s in ((2, 0), (1, second_starts_s)):
        ffmpeg(PICTURES, f"-t 2 -c:v libx264 -output_ts_offset {start_s + 1}", streams / f"0000{clip}.m2ts")
    playlist(film := tmp_path / "BDMV/PLAYLIST/00001.mpls", (2, 2), (1, 2))
    times_s = [time_s for time_s, _ in decoded(film)[0]]
    assert [later - earlier for earlier, later in pairwise(times_s)] == pytest.approx([0.04] * 99)
