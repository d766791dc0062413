"""A stereoscopic film is read through one eye, and published in the whole frame's pixels."""

import shutil
import struct
from dataclasses import replace

import av
import numpy as np
import pytest

from pipeline import api
from pipeline.identity.pins import in_scanned_eye, pin
from pipeline.records.annotations import Correction
from pipeline.records.parameters import Parameters
from pipeline.tracking.timeline import build_timeline
from pipeline.video.decode import probe
from pipeline.video.render import Renderer, quarter_turns
from tests.support import DEMO_NAMES, ffmpeg, first_frame, names_by_shot
from tests.synthetic import CALIBRATION, person, scan, tracklet

BESIDE, ABOVE = "side by side", "top and bottom"
MODE = "-metadata:s:v stereo_mode="


def packed(source, path, eye="320:360", stack="hstack", options="", sar="1", second="scroll=hpos=0.015"):
    graph = f"scale={eye},split[a][b];[b]{second}[c];[a][c]{stack},setsar={sar}"
    return ffmpeg("-i", source, f"-vf {graph} -preset ultrafast -crf 15 -threads 1 {options}", path)


def first_picture(path):
    renderer, frame = Renderer(probe(path)), first_frame(path)
    return renderer.pixels(renderer.shrunk(frame), quarter_turns(frame)).astype(float), renderer.thumbnail(frame)


@pytest.fixture(scope="module")
def still(clip, tmp_path_factory):
    return ffmpeg("-i", clip, "-frames:v 3 -crf 10", tmp_path_factory.mktemp("still") / "still.mp4")


def assert_one_eye(path, still, layout):
    film, (picture, thumbnail), flat = probe(path), first_picture(path), first_picture(still)
    assert (film.stereo, film.width_px, film.height_px) == (layout, 640, 360)
    assert np.abs(picture - flat[0]).mean() < 4
    assert np.abs(thumbnail.astype(float) - flat[1]).mean() < 6


FORMS = {
    "half.mkv": ("320:360", "hstack", f"{MODE}left_right"),
    "right first.mkv": ("320:360", "hstack", f"{MODE}right_left"),
    "full.mkv": ("640:360", "hstack", f"{MODE}left_right"),
    "unsqueezed.mkv": ("320:360", "hstack", f"{MODE}left_right", "2"),
    "full, shown at 16 by 9.mkv": ("640:360", "hstack", f"{MODE}left_right", "1/2"),
    "full, doubled.mkv": ("640:360", "hstack", f"{MODE}left_right", "2"),
    "half above.mkv": ("640:180", "vstack", f"{MODE}top_bottom"),
    "full above.mkv": ("640:360", "vstack", f"{MODE}bottom_top"),
    "unsqueezed above.mkv": ("640:180", "vstack", f"{MODE}top_bottom", "1/2"),
    "anamorphic.mkv": ("240:360", "hstack", f"{MODE}left_right", "4/3"),
    "sei.mp4": ("320:360", "hstack", "-x264-params frame-packing=3"),
    "sei.ts": ("640:180", "vstack", "-c:v libx264 -x264-params frame-packing=4"),
    "flag over name.3D.HTAB.mkv": ("320:360", "hstack", f"{MODE}left_right"),
    "a.3D.HSBS.mp4": ("320:360", "hstack"),
    "unsqueezed.3D.HSBS.mp4": ("320:360", "hstack", "", "2"),
    "mislabelled.3D.HSBS.mp4": ("640:360", "hstack"),
    "a.3D.SBS.mp4": ("640:360", "hstack"),
    "a.3D.FTAB.mp4": ("640:360", "vstack"),
    "a.3D.1080p.OU.mp4": ("640:180", "vstack"),
    "a (2010) - sbs.mp4": ("320:360", "hstack"),
    "a.tab.mp4": ("640:180", "vstack"),
    "A 3D HSBS/movie.mp4": ("320:360", "hstack"),
}


@pytest.mark.parametrize("name", FORMS)
def test_one_eye_at_its_true_shape(name, still, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    assert_one_eye(packed(still, tmp_path / name, *FORMS[name]), still, BESIDE if "hstack" in FORMS[name] else ABOVE)


def test_mp4s_own_box(still, tmp_path):
    path = packed(still, tmp_path / "f.mp4")
    data = bytearray(path.read_bytes())
    at = data.rindex(b"avcC") - 4
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = data.rindex(parent, 0, at) - 4
        struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + 13)
    data[at:at] = struct.pack(">I4sIB", 13, b"st3d", 0, 2)
    path.write_bytes(data)
    assert_one_eye(path, still, BESIDE)


def test_a_trimmed_film_keeps_its_sei(clip, tmp_path):
    whole = packed(clip, tmp_path / "whole.mp4", options="-t 1 -x264-params frame-packing=3")
    assert probe(ffmpeg("-ss 0.5 -i", whole, "-c copy", tmp_path / "trimmed.mp4")).stereo == BESIDE


@pytest.mark.parametrize(
    ("filter", "mode", "layout"),
    [("irl", "row_interleaved_lr", "alternate rows"), ("icl", "col_interleaved_lr", "alternate columns")],
)
def test_interleaved_eyes_are_not_blended(filter, mode, layout, still, tmp_path):
    eye, stack = ("640:180", "vstack,stereo3d=abl") if filter == "irl" else ("320:360", "hstack,stereo3d=sbsl")
    path = packed(
        still, tmp_path / "f.mkv", f"{eye},format=yuv444p", f"{stack}:{filter}", f"{MODE}{mode}", second="negate"
    )
    assert probe(path).stereo == layout
    assert np.abs(first_picture(path)[0] - first_picture(still)[0]).mean() < 5


@pytest.mark.slow
def test_a_rotated_film(still, tmp_path):
    sideways = packed(still, tmp_path / "s.mp4", "320:360", "hstack,transpose=1", "-x264-params frame-packing=4")
    with av.open(str(sideways)) as source, av.open(str(tmp_path / "f.mp4"), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90)
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            target.mux(packet)
    assert first_picture(tmp_path / "f.mp4")[0] == pytest.approx(first_picture(still)[0], abs=90)
    assert probe(tmp_path / "f.mp4").stereo == BESIDE


@pytest.mark.parametrize("eye", [(480, 360), (864, 360), (360, 640)], ids=["4:3", "scope", "upright"])
@pytest.mark.parametrize("squeeze", [1, 2])
def test_other_shapes(eye, squeeze, still, tmp_path):
    beside = probe(packed(still, tmp_path / "a.3D.SBS.mp4", f"{eye[0] // squeeze}:{eye[1]}"))
    above = probe(packed(still, tmp_path / "a.3D.TAB.mp4", f"{eye[0]}:{eye[1] // squeeze}", "vstack"))
    assert (beside.width_px, beside.height_px) == (above.width_px, above.height_px) == eye


NAMES = {
    BESIDE: "a.3d.sbs|a_3D_HSBS_x264|a (2009) [3D] [H-SBS]|a.3D.1080p.Half-SBS|a.FSBS|a-hsbs|a.SBS3D|a.SBS.3D"
    "|a.HalfSBS",
    ABOVE: "a.3D.TAB|a 3d htab|a.FTAB|a.3D.OU|a.3D.BluRay.HOU|a.Half-OU|a.3D.Over-Under|a.3D.Half.TAB",
    None: "Piranha 3D|Tab Hunter Confidential|SBS News|SBS 3D special|Pierrot le Fou|Tout ou rien 3D|Side by Side"
    "|Galaxy Tab 3D review|Stable 3D|a.3D.MVC|Full Tab lesson|3D printing a tab|3D HSBS/extra",
}


@pytest.mark.parametrize(("layout", "name"), [(layout, name) for layout in NAMES for name in NAMES[layout].split("|")])
def test_names_of_a_flat_picture(layout, name, still, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    assert probe(shutil.copy(still, tmp_path / f"{name}.mp4")).stereo == layout


@pytest.mark.slow
@pytest.mark.parametrize(("stack", "name"), [("hstack", "FSBS"), ("vstack", "FTAB")])
def test_renaming_rescans_and_keeps_the_corrections(stack, name, clip, cast, tmp_path):
    out, unflagged = tmp_path / "out", packed(clip, tmp_path / "film.mp4", "640:360", stack)
    whole = api.process(unflagged, cast, out)
    axis, half_px = (1, 640) if stack == "hstack" else (2, 360)
    last = max(whole.tracks, key=lambda track: (track.shot, track.anchor[axis], track.anchor[1]))
    assert last.anchor[axis] > half_px
    api.name(out, f"track:{last.id}", "Zed")
    flagged = unflagged.rename(tmp_path / f"film.3D.{name}.mp4")
    one_eye = api.process(flagged, cast, out)
    (zed,) = [track for track in one_eye.tracks if track.corrected]
    assert (zed.actor, zed.shot, len(one_eye.warnings)) == ("Zed", last.shot, 1)
    assert zed.anchor[1:] == pytest.approx((last.anchor[1] % 640, last.anchor[2] % 360), abs=20)
    assert api.process(flagged.rename(unflagged), cast, out).film.stereo is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("eye", "stack", "scales"), [("320:360", "hstack", (0.5, 1)), ("640:180", "vstack", (1, 0.5))], ids=[BESIDE, ABOVE]
)
def test_names_boxes_corrections_and_video(eye, stack, scales, clip, cast, tmp_path):
    name = "f.3D.HSBS.mp4" if stack == "hstack" else "f.3D.HTAB.mp4"
    flat = next(track for track in api.process(clip, cast, tmp_path / "flat").tracks if track.actor == "Actor A")
    result = api.process(packed(clip, tmp_path / name, eye, stack), cast, tmp_path / "out")
    assert names_by_shot(result) == DEMO_NAMES[:2]
    assert (result.film.width, result.film.height, result.film.stereo.eye_width) == (640, 360, 640)
    assert "one eye was read" in result.warnings[0]
    track = next(track for track in result.tracks if track.actor == "Actor A")
    assert track.boxes[0][1:] == pytest.approx(flat.boxes[0][1:] * np.tile(scales, 2), abs=6)
    with av.open(str(api.export(tmp_path / "out", "video", tmp_path / "copy.mp4"))) as copy:
        picture = next(copy.decode(video=0)).to_ndarray(format="bgr24")
    rows, columns = np.nonzero(np.abs(picture - first_picture(clip)[0]).max(axis=2)[:, :320] > 90)
    _, left, top, _, height = flat.boxes[0]
    assert (columns.min(), rows.max()) == pytest.approx((left, top + height), abs=8)
    assert names_by_shot(api.name(tmp_path / "out", f"track:{track.id}", "Zed"))[0] == ["Actor B", "Zed"]


def test_a_scan_of_the_whole_frame_still_exports_whole(still, cast, tmp_path, monkeypatch):
    film = packed(still, tmp_path / "f.3D.FSBS.mp4", "640:360")
    with monkeypatch.context() as earlier:
        earlier.setattr("pipeline.video.decode.through_one_eye", lambda whole, *_: whole)
        api.process(film, cast, tmp_path / "out")
    with av.open(str(api.export(tmp_path / "out", "video", tmp_path / "copy.mp4"))) as copy:
        assert copy.streams.video[0].codec_context.width == 1280


def pinned(tracklets, *corrections):
    """Each correction is (how far right of the first face, in the eye's pixels; the action; the name)."""
    scanned = scan(tracklets)
    film = replace(scanned.film, stereo=BESIDE, frame_width_px=1280, frame_height_px=720)
    tracks = build_timeline(scanned, CALIBRATION, Parameters()).tracks
    left, top, width, height = tracks[0].tracklet.boxes[0]
    given = [Correction(0.1, (left + width / 2 + dx) / 2, top + height / 2, *what) for dx, *what in corrections]
    moved, warnings = in_scanned_eye(tracks, given, film)
    return {track: each.name or each.action for track, each in pin(tracks, moved)[0].items()}, " ".join(warnings)


def test_the_other_eyes_corrections():
    one, two = [tracklet(person(0), 100)], [tracklet(person(0), 100), tracklet(person(1), 220)]
    assert pinned(one, (1280 + 110, "name", "Ann")) == ({1: "Ann"}, "")
    assert pinned(one, (0, "name", "Ann"), (1280, "name", "Ann")) == ({1: "Ann"}, "")
    assert pinned(one, (1280, "name", "Bob"), (0, "name", "Ann")) == ({1: "Ann"}, "")
    pins, warning = pinned(one, (0, "name", "Ann"), (1280, "reject", ""))
    assert (pins, "overrule" in warning) == ({1: "Ann"}, True)
    pins, warning = pinned(two, (1280 + 60, "name", "Ann"))
    assert (pins, "No single face" in warning) == ({}, True)
