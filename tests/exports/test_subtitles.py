import shutil
from dataclasses import replace

import av
import pytest
import webvtt

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.outputs import vtt
from pipeline.outputs.captions import captions
from tests.outs import synthetic_out
from tests.support import cli, ffmpeg
from tests.synthetic import ANN, BOB, person, scan, tracklet


def sized(face, scale):
    return replace(face, boxes=face.boxes * [1, 1, scale, scale])


def texts(result):
    return [(caption.start, caption.end, caption.text) for caption in captions(result)]


def test_a_cue_is_true_of_its_shot_and_begins_with_the_face_that_fills_it(tmp_path):
    film = scan(
        [tracklet(person(0)), sized(tracklet(person(1), 500), 2)],
        [sized(tracklet(person(5), 500), 4), tracklet(person(0))],
        [],
        [tracklet(person(5)), tracklet(person(6), 500)],
    )
    assert texts(OutFolder(synthetic_out(tmp_path / "out", film, cast=(ANN, BOB))).result()) == [
        (0, 4, "Bob, Ann"),
        (4, 8, "someone unidentified, Ann"),
        (12, 16, "2 unidentified people"),
    ]
    assert texts(OutFolder(synthetic_out(tmp_path / "bare", film, cast=())).result())[0][2].endswith(" (unidentified)")


def test_a_face_of_nobody_counts_if_it_is_large_and_a_doubtful_name_says_so(tmp_path):
    film = scan(*([tracklet(person(0)), sized(tracklet(person(5), 500), scale)] for scale in (3, 0.4)))
    result = OutFolder(synthetic_out(tmp_path / "out", film)).result()
    changed = [
        track.model_copy(update={"probability": 0.7} if track.actor else {"person": None}) for track in result.tracks
    ]
    assert [text for *_, text in texts(result.model_copy(update={"tracks": changed}))] == [
        "someone unidentified, probably Ann",
        "probably Ann",
    ]


def test_ass_is_read_by_ffmpeg_with_names_as_text(out, tmp_path):
    api.name(out, 6, r"{\an2}Jo\Ne, Jr")
    with av.open(api.export(out, "ass", tmp_path / "a.ass")) as file:
        lines = {
            float(packet.pts * packet.time_base): cue.dialogue.decode()
            for packet in file.demux()
            for cue in packet.decode()
        }
    assert list(lines) == [0, 2, 4, 6, 8, 10, 12]
    assert lines[8] == "｛＼an2｝Jo＼Ne, Jr"


@pytest.fixture
def library(clip, cast, tmp_path, made_scans):
    (films := tmp_path / "films").mkdir()
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nHello\n")
    ffmpeg("-i", clip, "-i", tmp_path / "a.srt", "-c copy", films / "a.mkv")
    return films, tmp_path / "top"


def test_batch_warns_of_what_it_displaces_and_keeps_one_format_up_to_date(library, cast):
    films, top = library
    assert "displaces" in "".join(api.batch(films, top, subtitles=True, dry_run=True).notes)
    assert "These have their own: a.mkv." in "".join(api.batch(films, top, cast=cast, subtitles=True).notes)
    assert len(webvtt.read(str(films / "a.Actors.und.vtt"))) == 2

    # A file with a cue for each scene, from an earlier release, still follows a correction.
    (films / "a.Actors.und.vtt").write_bytes(vtt.by_scene(OutFolder(top / "a.mkv-actors").summary()).encode())
    api.name(top / "a.mkv-actors", "Actor A", "Ann")
    assert ["Ann" in cue.text for cue in webvtt.read(str(films / "a.Actors.und.vtt"))] == [True, False]

    api.batch(films, top, subtitles=None, subtitle_format="ASS")
    assert sorted(path.name for path in films.iterdir()) == ["a.Actors.und.ass", "a.mkv"]
    api.name(top / "a.mkv-actors", "Ann", "Anne")
    shutil.move(films / "a.mkv", films / "b.mkv")
    api.batch(films, top, subtitles=None)
    assert sorted(path.name for path in films.iterdir()) == ["b.Actors.und.ass", "b.mkv"]
    assert "Anne" in (films / "b.Actors.und.ass").read_text()
    with pytest.raises(api.SceneActorsError, match="Add --subtitles"):
        api.batch(films, top, subtitle_format="vtt")


def test_batch_keeps_a_copy_of_an_edited_file_and_removes_an_outdated_one(library, cast):
    films, top = library
    api.batch(films, top, subtitles=True)
    path = films / "a.Actors.und.vtt"
    ours = path.read_text()
    for number in (1, 2):
        path.write_text(edited := f"{ours}\nNOTE edit {number}\n")
        assert f"kept as a.Actors.und.{number}.bak" in cli("batch", "--out", top).stderr
        assert (path.read_text(), (films / f"a.Actors.und.{number}.bak").read_text()) == (ours, edited)

    api.batch(films, top, cast=cast, subtitles=None, subtitle_format="ass")  # the names change in the same run
    assert sorted(path.suffix for path in films.iterdir()) == [".ass", ".bak", ".bak", ".mkv"]
