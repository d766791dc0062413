"""A supercut holds just the frames that were asked for, with their own sound."""

import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from scipy.signal import correlate

from pipeline import api
from pipeline.video.decode import Decoder
from pipeline.video.excerpts import excerpts
from tests.exports.rushes import Notes, numbered_film, numbers_in, result_for, rotated
from tests.support import ffmpeg, read_timeline

NTSC = Fraction(24000, 1001)
SPANS = [(0, 5), (31, 40), (40, 47), (49, 50), (410, 433), (840, 851)]
H264 = "-c:v libx264 -preset veryfast -g 30 -bf 3"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))


def supercut(source, to, **options):
    return api.export(source, "supercut", to, person="Ann", **options)


def sound_of(path):
    """On the player's clock, as FFmpeg's own program reads it."""
    options = "-vn -af aresample=48000:async=1:min_hard_comp=0.01:first_pts=0 -ac 1 -f f32le -"
    run = subprocess.run(["ffmpeg", "-v", "error", "-i", path, *options.split()], capture_output=True, check=True)
    return np.frombuffer(run.stdout, np.float32)


def lag_ms(cut, cut_s, source, source_s):
    """How far the sound at `cut_s` is from that of the source at `source_s`."""
    heard, first = cut[round(48_000 * cut_s) :][:4800], max(0, round(48_000 * (source_s - 0.2)))
    return (first + correlate(source[first:][:24_000], heard, "valid").argmax()) / 48 - 1000 * source_s


@pytest.mark.parametrize(
    ("name", "options", "before"),
    [
        ("open-gop.mp4", f"{H264} -x264-params open-gop=1", ""),
        ("late-picture.mkv", f"{H264} -c:a flac -fps_mode passthrough", "-itsoffset 1.71"),
        ("broadcast.ts", "-c:v mpeg2video -bf 2 -c:a mp2", ""),
        ("b-frames.avi", "-c:v mpeg4 -bf 2 -c:a pcm_s16le", ""),
    ],
)
def test_every_frame_and_its_sound(name, options, before, tmp_path):
    film = numbered_film(tmp_path / name, NTSC, 38, options, "44100:mono", before=before)
    out = result_for(film, tmp_path / "out", {"Ann": SPANS, "Bob": [(5, 31)]})
    video = supercut(out, tmp_path / "a.mp4")
    wanted = [frame for span in SPANS for frame in range(*span)]
    assert numbers_in(video) == wanted
    start_s = api.Result.model_validate_json((out / "actors.json").read_text()).film.start
    cut, source = sound_of(video), sound_of(film)
    for frame in (1, 32, 411, 845):
        assert abs(lag_ms(cut, float(wanted.index(frame) / NTSC), source, start_s + float(frame / NTSC))) < 3


@pytest.mark.slow
def test_sound_does_not_drift_over_hundreds_of_cuts(tmp_path):
    rate, spans = Fraction(30000, 1001), [(first, first + 4) for first in range(0, 1500, 5)]
    film = numbered_film(tmp_path / "a.mov", rate, 51, H264)
    video = supercut(result_for(film, tmp_path / "out", {"Ann": spans}), tmp_path / "a.mp4")
    assert numbers_in(video) == [frame for span in spans for frame in range(*span)]
    assert abs(lag_ms(sound_of(video), float(1196 / rate), sound_of(film), float(1495 / rate))) < 1


def test_a_variable_rate_keeps_to_its_cuts(tmp_path):
    options = f"{H264} -vf select='lt(n,40)+not(mod(n,5))+gt(n,80)' -fps_mode passthrough"
    film = numbered_film(tmp_path / "a.mp4", 30, 4, options)
    out = result_for(film, tmp_path / "out", {"Ann": [(38, 50), (75, 83)]}, [frame / 30 for frame in range(120)])
    assert numbers_in(supercut(out, tmp_path / "b.mp4")) == [38, 39, *[40] * 5, *[45] * 5, *[75] * 5, 80, 81, 82]


def test_only_what_is_needed_is_decoded(tmp_path, monkeypatch):
    film = numbered_film(tmp_path / "a.mp4", 25, 80, H264, sound="")
    out, decoded, decode = (
        result_for(film, tmp_path / "out", {"Ann": [(900, 905), (1900, 1905)]}),
        [],
        Decoder._decode_packet,
    )
    monkeypatch.setattr(Decoder, "_decode_packet", lambda self, packet: decoded.append(1) or decode(self, packet))
    with av.open(str(supercut(out, tmp_path / "b.mkv"))) as video:
        assert not video.streams.audio
    assert len(decoded) < 200


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Most of it is wide, at 25 a second."""
    top = tmp_path_factory.mktemp("mixed")
    sideways = ffmpeg(
        "-i", numbered_film(top / "upright.mp4", 50, 2, H264, "", "96x128"), "-vf transpose", top / "s.mp4"
    )
    films = [
        (numbered_film(top / "a.mp4", 25, 4, H264, "48000:5.1", "192x108"), [(2, 30), (36, 50), (90, 99)]),
        (rotated(sideways, top / "b.mp4"), [(21, 41)]),
        (numbered_film(top / "c.mov", NTSC, 2, f"{H264} -aspect 4:3 -timecode 10:00:00:00", "22050:mono"), [(7, 31)]),
    ]
    for film, spans in films:
        result_for(film, top / "out" / f"{film.name}-actors", {"Ann": spans})
    return top / "out"


def test_mixed_sizes_rates_and_sound(mixed, tmp_path):
    video = supercut(mixed, tmp_path / "a.mov")
    numbers = numbers_in(video)
    assert numbers[:51] == [*range(2, 30), *range(36, 50), *range(90, 99)]
    assert (len(numbers), set(numbers[51:61]) <= set(range(21, 41)), set(numbers[61:])) == (86, True, set(range(7, 31)))
    with av.open(str(video)) as container:
        frames = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    assert {frame.shape for frame in frames} == {(108, 192)}
    assert [(frames[place][54] > 25).sum() for place in (0, 55, 70)] == pytest.approx([192, 81, 144], abs=2)
    by_frame = sound_of(video)[: 86 * 1920].reshape(86, -1).std(axis=1)
    assert by_frame[52:60].max() < 0.001 < min(by_frame[:51].min(), by_frame[61:].min())


def test_handles_are_joined_and_clamped_alike_in_a_video_and_in_each_timeline(mixed, tmp_path):
    out, wanted = mixed / "a.mp4-actors", [(0, 55), (85, 100)]
    assert numbers_in(supercut(out, tmp_path / "a.mp4", handles=0.2)) == [f for span in wanted for f in range(*span)]
    for name in ("a.otio", "a.xml", "a.fcpxml"):
        read = read_timeline(supercut(out, tmp_path / name, handles=0.2))
        [timeline] = read if name == "a.fcpxml" else [read]
        ranges = [clip.source_range for clip in timeline.video_tracks()[0].find_clips()]
        assert [(each.start_time.value, each.end_time_exclusive().value) for each in ranges] == wanted


def test_a_timeline_of_mixed_rates_stays_inside_each_appearance(mixed, tmp_path):
    items = etree.parse(supercut(mixed, tmp_path / "a.xml")).findall("sequence/media/video/track/clipitem")
    found = [[int(item.findtext(tag)) for tag in ("start", "end", "in", "out")] for item in items]
    assert found[3:] == [[51, 60, 11, 20], [60, 84, 8, 32]]  # 0.42 to 0.82 s, and 0.292 to 1.293 s, at 25 a second
    last = etree.parse(supercut(mixed, tmp_path / "a.fcpxml")).findall(".//spine/asset-clip")[-1]
    assert [Fraction(last.get(key)[:-1]) for key in ("offset", "start")] == [3600 + Fraction(60, 25), 864_007 / NTSC]
    assert last.find("conform-rate").get("srcFrameRate") == "23.98"


def test_a_changed_film_is_left_out_and_said_to_be(tmp_path):
    for name in "ab":
        result_for(numbered_film(tmp_path / f"{name}.mp4", 25, 1), tmp_path / "out" / name, {"Ann": [(3, 6)]})
    numbered_film(tmp_path / "a.mp4", 30, 1)
    assert numbers_in(supercut(tmp_path / "out", tmp_path / "c.mp4", progress=(notes := Notes()))) == [3, 4, 5]
    assert "a.mp4: has moved or changed" in notes.text
    with pytest.raises(api.SceneActorsError, match="has moved or changed"):
        supercut(tmp_path / "out" / "a", tmp_path / "c.mp4")
    with pytest.raises(api.SceneActorsError, match="would be lost"):
        supercut(tmp_path / "out", tmp_path / "b.mp4", overwrite=True)


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("a.mp4", {}, "Add --person"),
        ("a.gif", {"person": "Ann"}, "for a timeline"),
        ("a.mp4", {"person": "Ann", "handles": -1}, "0 or more"),
        ("a.mp4", {"person": "Ann", "handles": float("nan")}, "0 or more"),
    ],
)
def test_what_is_refused(to, options, message, mixed, tmp_path):
    with pytest.raises(api.SceneActorsError, match=message):
        api.export(mixed, "supercut", tmp_path / to, **options)


@given(
    st.lists(st.integers(1, 200), min_size=2, max_size=40),
    st.sets(st.integers(0, 39), min_size=2),
    st.sampled_from([1 / 60, 1 / 25, 1 / 12]),
)
def test_no_frame_comes_from_beyond_a_cut(lengths_ms, cuts, step_s):
    times_s, cuts = np.cumsum(lengths_ms) / 1000, sorted(cut for cut in cuts if cut < len(lengths_ms))
    spans = list(zip(cuts[::2], cuts[1::2], strict=False))
    frames = [(time_s, number) for number, time_s in enumerate(times_s)]
    steps = list(excerpts(frames, [(times_s[a], times_s[b]) for a, b in spans], 1 / 25, step_s))
    assert {place for place, _, _ in steps} == set(range(len(spans)))
    assert all(spans[place][0] <= number < spans[place][1] for place, _, number in steps)
