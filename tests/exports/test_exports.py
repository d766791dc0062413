import csv
import html
import json
import re

import av
import numpy as np
import pytest
import webvtt

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.support import AWKWARD_NAME, DEMO_NAMES, ffmpeg, names_by_shot, read_timeline


def markers(path):
    return re.findall(r"C +(\S+) .*\n \|C:\w+ \|M:([^|]*) \|D:(\d+)\n", path.read_text())


def test_vtt(awkward_out, tmp_path):
    cues = webvtt.read(str(api.export(awkward_out, "vtt", tmp_path / "a.vtt")))
    assert (cues[0].start, cues[0].end) == ("00:00:00.000", "00:00:02.000")
    assert sorted(cues[0].text.split(", ")) == ["Actor A", "Actor B"]
    assert AWKWARD_NAME in html.unescape(cues[-1].text)


def test_appearances_hold_no_formula(awkward_out):
    rows = list(csv.DictReader((awkward_out / "appearances.csv").read_text().splitlines()))
    assert [(row["start"], row["end"]) for row in rows if row["name"] == f"'{AWKWARD_NAME}"] == [
        ("8.0", "10.0"),
        ("12.0", "14.0"),
    ]


def test_edl_merges_markers_on_one_frame(awkward_out, tmp_path):
    found = markers(api.export(awkward_out, "edl", tmp_path / "a.edl"))
    assert [(timecode, frames) for timecode, _, frames in found] == [
        (f"01:00:{s:02}:00", "48") for s in range(0, 14, 2)
    ]
    assert sorted(found[0][1].split(", ")) == DEMO_NAMES[0]
    assert found[4][1] == AWKWARD_NAME.replace("|", "¦")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "own", "given", "at_the_cut"),
    [
        ("24000/1001", "10:00:00:00", None, "10:00:02:00"),
        ("30000/1001", "00:00:59;00", None, "00:01:00;20"),
        ("30000/1001", "00:00:59;00", "00:00:59:00", "00:01:00:18"),
    ],
)
def test_edl_is_right_to_the_frame(rate, own, given, at_the_cut, clip, cast, tmp_path):
    film = ffmpeg(f"-r {rate} -i", clip, f"-timecode {own}", tmp_path / "timed.mov")  # the cut stays on frame 48
    api.process(film, cast, tmp_path / "out")
    assert markers(api.export(tmp_path / "out", "edl", tmp_path / "a.edl", start_timecode=given))[1][0] == at_the_cut


def test_otio(awkward_out, tmp_path):
    timeline = read_timeline(path := api.export(awkward_out, "otio", tmp_path / "a.otio"))
    assert json.loads(path.read_bytes()) == json.loads(timeline.to_json_string())  # as its makers would write it
    clips = list(timeline.find_clips())
    assert (len(clips), timeline.duration().to_seconds()) == (7, 14)
    assert [(m.name, m.marked_range.start_time.value) for m in clips[4].markers] == [(AWKWARD_NAME, 192)]


def test_mot_has_every_frame_and_counts_from_one(out, tmp_path):
    rows = np.loadtxt(api.export(out, "mot", tmp_path / "a.txt"), delimiter=",")
    assert rows[rows[:, 1] == 1, 0].tolist() == list(range(1, 49))
    assert rows[rows[:, 1] == 3, 0].tolist() == list(range(49, 97))
    _, left, top, width, height = OutFolder(out).result().tracks[0].boxes[0]
    assert rows[0].tolist() == [1, 1, left + 1, top + 1, width, height, 1, -1, -1, -1]


@pytest.mark.slow
def test_video_keeps_its_sound_and_gains_boxes(clip, cast, tmp_path):
    film = ffmpeg("-i", clip, "-f lavfi -i sine=d=4 -vf scale=639:359,setsar=1 -c:v ffv1 -c:a flac", tmp_path / "f.mkv")
    track = api.process(film, cast, tmp_path / "out").tracks[0]
    copy = str(api.export(tmp_path / "out", "video", tmp_path / "copy.mp4"))
    with av.open(copy) as pictures, av.open(copy) as sounds:
        frames = list(pictures.decode(video=0))
        sound = np.hstack([frame.to_ndarray() for frame in sounds.decode(audio=0)])
    assert (len(frames), frames[-1].time) == (96, pytest.approx(95 / 24, abs=0.002))
    assert sound.shape[1] / 48_000 == pytest.approx(4, abs=0.1)
    assert sound.std() > 0.03
    _, left, top, width, _ = track.boxes[0]
    assert frames[0].to_ndarray(format="gray")[top - 3, left : left + width // 3].mean() > 100  # the name's label


def test_an_exported_cast_names_the_next_film(awkward_out, film, tmp_path):
    folder = api.export(awkward_out, "cast", tmp_path / "deep" / "cast")
    assert {path.parent.parent for path in (tmp_path / "deep").rglob("*.jpg")} == {folder}
    names = names_by_shot(api.process(film, folder, tmp_path / "next"))
    assert names[:5] == [*DEMO_NAMES[:4], [AWKWARD_NAME]]


def test_an_export_never_replaces_the_film_or_a_result(out, film):
    for target in (film, out / "actors.json"):
        with pytest.raises(api.SceneActorsError, match="would be lost"):
            api.export(out, "vtt", target)
    with pytest.raises(api.SceneActorsError, match="Kodi"):
        api.export(out, "edl", film.with_suffix(".edl"))
