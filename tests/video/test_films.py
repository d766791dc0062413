"""Films as people really have them. Each must give the clean clip's names at the clean clip's times."""

from contextlib import closing

import av
import numpy as np
import pytest

from pipeline import api
from pipeline.cli.terminal import summary
from pipeline.video.decode import DecodeOptions, Decoder, probe
from pipeline.video.render import Renderer, quarter_turns
from tests.support import DEMO_NAMES, ffmpeg, first_frame, names_by_shot

FAST = "-preset ultrafast"
PQ = "zscale=tin=bt709:min=bt709:pin=bt709:rin=tv:t=smpte2084:m=bt2020nc:p=bt2020:npl=203,format=yuv420p10le"
HDR = f"-vf {PQ} -color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc -c:v ffv1"
FORMS = {
    "Amélie: 송강호.mkv": "-c copy",
    "anamorphic.mp4": f"-vf scale=320:360,setsar=2 {FAST}",
    "prores.mov": "-c:v prores_ks -profile:v 0",
    "broadcast.mxf": "-c:v mpeg2video -q:v 3",
    "ten-bit.mkv": f"-c:v libx265 -pix_fmt yuv420p10le -x265-params log-level=none {FAST}",
    "av1.mkv": "-c:v libaom-av1 -cpu-used 8 -usage realtime",
    "monochrome.mkv": "-pix_fmt gray -c:v ffv1",
    "odd-size.mkv": f"-vf scale=639:359,setsar=1 -pix_fmt yuv444p {FAST}",
    "interlaced.mpg": "-vf fps=50,tinterlace=interleave_top,setfield=tff -flags +ilme+ildct -c:v mpeg2video -q:v 3",
    "hdr10.mkv": HDR,
    "variable-rate.mkv": "-vf select=lt(t\\,1)+not(mod(n\\,4)) -vsync vfr",
    "late-start.ts": "-c:v mpeg2video -q:v 3 -bf 2 -output_ts_offset 600",
    "b-frames.avi": "-c:v libx264",
    "raw.h264": "-c copy",
}


def assert_like_the_clip(path, cast, size=(640, 360)):
    result = api.process(path, cast, path.parent / "out")
    assert names_by_shot(result) == DEMO_NAMES[:2]
    assert [time_s for shot in result.shots for time_s in (shot.start, shot.end)] == pytest.approx(
        [0, 2, 2, 4], abs=0.13
    )
    assert (result.film.width, result.film.height) == pytest.approx(size, abs=1)
    assert result.warnings == []
    return result


def first_picture(path):
    frame = first_frame(path)
    return Renderer(probe(path)).pixels(frame, quarter_turns(frame)).astype(float)


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
def test_forms(name, clip, cast, tmp_path):
    assert_like_the_clip(ffmpeg("-i", clip, FORMS[name], tmp_path / name), cast)


def test_a_tag_that_is_not_utf_8_is_read_alike_by_every_pyav(clip, cast, tmp_path):
    film = ffmpeg("-i", clip, "-c copy -metadata title=AmXlie -metadata timecode=AmXlie", tmp_path / "a.mkv")
    film.write_bytes(film.read_bytes().replace(b"AmXlie", b"Am\xe9lie"))
    assert assert_like_the_clip(film, cast).film.timecode == r"Am\xe9lie"


@pytest.mark.slow
@pytest.mark.parametrize(("degrees", "turn"), [(90, "transpose=1"), (180, "hflip,vflip"), (270, "transpose=2")])
def test_rotation(degrees, turn, clip, cast, tmp_path):
    sideways, flagged = ffmpeg("-i", clip, f"-vf {turn} {FAST}", tmp_path / "sideways.mp4"), tmp_path / "flagged.mp4"
    with av.open(str(sideways)) as source, av.open(str(flagged), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            target.mux(packet)
    assert_like_the_clip(flagged, cast)


def test_aspect_ratio_set_in_the_container(clip, cast, tmp_path):
    squeezed = ffmpeg("-i", clip, f"-vf scale=360:360,setsar=1 {FAST}", tmp_path / "squeezed.mp4")
    assert_like_the_clip(ffmpeg("-i", squeezed, "-c copy -aspect 16:9", tmp_path / "wide.mkv"), cast)


def test_hdr_is_not_washed_out(clip, tmp_path):
    hdr = first_picture(ffmpeg("-i", clip, f"-t 0.2 {HDR}", tmp_path / "hdr.mkv"))
    assert np.abs(hdr - first_picture(clip)).mean() < 15


@pytest.mark.slow
def test_letterbox_boxes_are_in_display_pixels(clip, cast, tmp_path):
    plain = api.process(clip, cast, tmp_path / "plain")
    boxed = assert_like_the_clip(ffmpeg("-i", clip, "-vf pad=720:600:40:120", tmp_path / "boxed.mp4"), cast, (720, 600))
    before, after = (next(t.anchor for t in result.tracks if t.actor == "Actor A") for result in (plain, boxed))
    assert np.subtract(after, before)[1:] == pytest.approx([40, 120], abs=8)


def test_cover_art_is_not_the_film(clip, cast, tmp_path):
    cover = ["-i", cast / "Actor E.jpg"]
    assert_like_the_clip(
        ffmpeg(*cover, "-i", clip, "-map 0 -map 1 -c copy -disposition:0 attached_pic", tmp_path / "a.mp4"), cast
    )
    song = ffmpeg(
        *cover, "-f lavfi -i sine=d=1 -map 0 -map 1 -c:v copy -disposition:0 attached_pic", tmp_path / "song.mp4"
    )
    with pytest.raises(api.SceneActorsError, match="no video stream"):
        probe(song)


@pytest.mark.slow
@pytest.mark.parametrize(
    "second_part", ["", "-output_ts_offset 5000", "-vf scale=960:540"], ids=["back", "forward", "size"]
)
def test_joined_recordings(second_part, clip, cast, tmp_path):
    parts = ffmpeg("-i", clip, "-t 2", tmp_path / "1.ts"), ffmpeg("-ss 2 -i", clip, second_part, tmp_path / "2.ts")
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    result = assert_like_the_clip(tmp_path / "joined.ts", cast)
    assert result.film.duration == pytest.approx(4, abs=0.1)


def test_a_late_picture_keeps_the_players_clock(clip, cast, tmp_path):
    late = ffmpeg("-f lavfi -i sine=d=8 -itsoffset 1.5 -i", clip, "-c:v copy -c:a flac", tmp_path / "late.mkv")
    result = api.process(late, cast, tmp_path / "out")
    assert [shot.start for shot in result.shots] == pytest.approx([1.5, 3.5], abs=0.01)
    assert result.warnings == []  # the sound merely outlasts the picture


@pytest.mark.slow
def test_a_cut_between_skipped_frames_stays_on_its_frame(film, tmp_path):
    fixed_pattern = (
        "-vf trim=start_frame=2,setpts=PTS-STARTPTS -x264-params scenecut=0:b-adapt=0:bframes=4:b-pyramid=none"
    )
    result = api.process(ffmpeg("-i", film, fixed_pattern, tmp_path / "f.mp4"), out=tmp_path / "out")
    assert [round(shot.start * 24) for shot in result.shots] == [0, *range(46, 300, 48)]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_a_hole_keeps_both_sides_and_is_reported(suffix, film, cast, tmp_path):
    path = ffmpeg("-i", film, "-c:v libx264 -preset veryfast -g 12", tmp_path / f"holed.{suffix}")
    data = bytearray(path.read_bytes())
    data[len(data) * 4 // 10 : len(data) // 2] = bytes(len(data) // 2 - len(data) * 4 // 10)
    path.write_bytes(data)
    result = api.process(path, cast, tmp_path / "out")
    assert names_by_shot(result)[:2] + names_by_shot(result)[-2:] == DEMO_NAMES[:2] + DEMO_NAMES[-2:]
    assert "damaged or missing from 0:00:" in result.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cut.mkv", "cut.mp4", "cut.avi"])
def test_truncation_says_what_was_lost(name, film, cast, tmp_path):
    path = ffmpeg("-i", film, "-c:v libx264 -preset veryfast -movflags +faststart", tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = api.process(path, cast, tmp_path / "out")
    assert names_by_shot(result)[:2] == DEMO_NAMES[:2]
    assert "to 0:00:14.0" in result.warnings[-1]


@pytest.mark.parametrize(
    "text", ["", "hello\n" * 99, "#EXTM3U\n#EXTINF:4,\nclip.mp4\n", "ffconcat version 1.0\nfile clip.mp4\n"]
)
def test_what_is_no_film_is_refused(text, clip, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(clip.read_bytes())
    (tmp_path / "list.m3u8").write_text(text)
    with pytest.raises(api.SceneActorsError, match=r"list\.m3u8: not a video"):
        api.process(tmp_path / "list.m3u8", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_frame_past_the_limit_is_refused(tmp_path):
    huge = ffmpeg("-f lavfi -i color=s=8200x4800 -frames:v 1 -c:v mjpeg", tmp_path / "huge.mkv")
    with pytest.raises(api.SceneActorsError, match="8200x4800 are past the limit"):
        probe(huge)


def test_asking_for_hardware_decode_works_with_or_without_a_gpu(clip):
    with closing(Decoder(clip, DecodeOptions(use_cuda=True))) as decoder:
        assert sum(1 for _ in decoder.frames()) == 96


def test_a_film_with_no_faces_says_so(cast, tmp_path):
    result = api.process(ffmpeg("-f lavfi -i color=black:d=1", tmp_path / "black.mp4"), cast, tmp_path / "out")
    assert (result.tracks, result.people, len(result.scenes)) == ([], [], 1)
    assert "No faces were found" in summary(result, tmp_path)
