"""Bodies from a film's pictures: made films, the model's download, and when a film is scanned again."""

import hashlib
import shutil
from unittest.mock import patch

import pytest

from pipeline import api
from pipeline.commands import demo
from pipeline.faces import models as model_files
from pipeline.film.folder import OutFolder
from pipeline.scanning.scan_file import ScanFile
from tests.support import FILMS, cli, needs_shared
from tests.weights import SHARED
from tests.workflows import figures
from tests.workflows.figures import BLUE, GREEN, RED, YELLOW

YOLOX = SHARED / "models" / "yolox_nano_copy.onnx"


@pytest.fixture
def stand_in(tmp_path):
    (path := tmp_path / "bodies.onnx").write_bytes(b"a stand-in")
    with patch("pipeline.faces.bodies.open_session", return_value=figures.ColourFinder()):
        yield path


@pytest.fixture(scope="module")
def made(engine, tmp_path_factory):
    faces = demo.portraits(engine.detector)
    return lambda *shots: figures.write(tmp_path_factory.mktemp("made") / "film.mp4", faces, shots)


def scene(first, second, *backs):
    """Actors A and B, each alone, then a shot of each of `backs`, then both again."""
    one, other = (1, [(220, 110, first, 0)]), (2, [(420, 110, second, 1)])
    return [one, other, *((3 + n, back) for n, back in enumerate(backs)), one, other]


@pytest.fixture(scope="module")
def dressed_apart(made):
    return made(*scene(RED, BLUE, *([(320, 80, clothes, None)] for clothes in (RED, GREEN, BLUE))))


def named(result):
    return [(body.shot, body.actor) for body in result.body_tracks]


def test_people_are_named_from_behind_and_a_stranger_is_not(dressed_apart, cast, stand_in, tmp_path):
    result = api.process(dressed_apart, cast, tmp_path / "out", body_detector=stand_in)
    assert named(result) == [(3, "Actor A"), (4, None), (5, "Actor B")]
    assert [(person.screen_time, person.time_in_frame) for person in result.people] == [(6, 9), (6, 9)]
    assert result.body_tracks[0].boxes[0][1:] == pytest.approx((236, 25, 165, 335), abs=12)
    assert [shot.head_count for shot in result.shots] == [1] * 7


def test_in_a_film_of_people_in_uniform_no_body_is_named(made, cast, stand_in, tmp_path):
    over_a_shoulder = [(220, 110, BLUE, 0), (580, 150, BLUE, None)]
    shots = scene(BLUE, BLUE, [(320, 80, BLUE, None)], over_a_shoulder)
    result = api.process(made(*shots, (1, [(220, 110, BLUE, None)])), cast, tmp_path / "out", body_detector=stand_in)
    assert named(result) == [(3, None), (4, None), (7, None)]


def test_in_a_crowd_nobody_is_named_for_wearing_a_lead_s_colour(made, cast, stand_in, tmp_path):
    crowd = [(30 + 48 * place, 17, (RED, GREEN, BLUE, YELLOW)[place % 4], None) for place in range(13)]
    result = api.process(made(*scene(RED, BLUE, crowd)), cast, tmp_path / "out", body_detector=stand_in)
    assert named(result) == [(3, None)] * 13
    assert (result.shots[2].scale, result.shots[2].head_count) == ("wide", 13)


def test_without_the_model_one_line_says_so_and_a_rescan_adds_the_bodies(dressed_apart, cast, stand_in, tmp_path):
    run = "process", dressed_apart, "--cast", cast, "--out", (out := tmp_path / "out")
    first = cli(*run)
    assert first.returncode == 0 and len([line for line in first.stderr.splitlines() if "body" in line]) == 1
    assert "In frame" not in first.stdout and not OutFolder(out).result().body_tracks
    api.name(out, "track:1", "Cy")

    assert "Add --rescan" in cli(*run, "--body-detector", stand_in).stderr
    assert not OutFolder(out).result().body_tracks
    assert "In frame" in cli(*run, "--body-detector", stand_in, "--rescan").stdout
    result = OutFolder(out).result()
    assert result.tracks[0].actor == "Cy" and len(result.body_tracks) == 3 and len(OutFolder(out).scan_keys()) == 1

    with patch("pipeline.film.processor.scan_film", side_effect=AssertionError("the film was decoded")):
        assert "body" not in cli(*run, "--rescan").stderr
    assert OutFolder(out).result().body_tracks == result.body_tracks


@pytest.mark.parametrize("begins_with_bodies", [True, False])
def test_a_scan_that_was_stopped_ends_with_bodies_throughout(
    begins_with_bodies, dressed_apart, cast, stand_in, tmp_path
):
    append = ScanFile.append

    def until_the_fifth_shot(self, segment, *rest):
        if segment.start_s > 11:
            raise KeyboardInterrupt
        append(self, segment, *rest)

    with patch.object(ScanFile, "append", until_the_fifth_shot), pytest.raises(KeyboardInterrupt):
        api.process(dressed_apart, cast, tmp_path / "out", body_detector=stand_in if begins_with_bodies else "none")
    result = api.process(dressed_apart, cast, tmp_path / "out", body_detector=stand_in)
    assert named(result) == [(3, "Actor A"), (4, None), (5, "Actor B")]


def test_a_library_is_offered_bodies_and_remembers_its_detector(dressed_apart, cast, stand_in, tmp_path):
    (library := tmp_path / "films").mkdir()
    shutil.copy(dressed_apart, library)
    out = tmp_path / "results"
    assert not api.batch(library, out, cast=cast).older_scans
    offered = api.batch(library, out, body_detector=stand_in)
    assert offered.older_scans == offered.skipped == ["film.mp4"]
    assert api.batch(None, out, rescan=True).processed == ["film.mp4"]
    assert [each.without_face for each in api.find_appearances(out, ["Actor B"])] == [[], ["Actor B"], []]
    assert api.batch(None, out, rescan=True).skipped == ["film.mp4"]


def test_the_default_is_downloaded_once_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_YOLOX", "http://127.0.0.1:9/mirror")
    monkeypatch.setattr(model_files, "YOLOX_SHA256", hashlib.sha256(b"weights").hexdigest())
    with patch("pipeline.faces.download.fetch", side_effect=lambda *given: given[3].write_bytes(b"weights")) as fetch:
        [model] = {model_files.locate_body_detector("yolox", tmp_path, api.Progress()) for _ in range(2)}
    assert [call.args[0].url for call in fetch.call_args_list] == ["http://127.0.0.1:9/mirror/yolox_nano.onnx"]
    model.path.write_bytes(b"other")
    with pytest.raises(api.SceneActorsError, match="Delete it to download it again"):
        model_files.locate_body_detector("yolox", tmp_path, api.Progress())


def test_a_download_that_fails_does_not_end_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_YOLOX", "http://127.0.0.1:9/mirror")
    with (
        patch("pipeline.faces.download.fetch", side_effect=model_files.SourceError("no answer")),
        pytest.raises(model_files.NoBodyDetector, match="faces alone"),
    ):
        model_files.locate_body_detector("yolox", tmp_path, api.Progress())


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (model_files.YUNET.file_name, "not a body detector"),
        (model_files.SFACE.file_name, "not a body detector"),
        ("no.onnx", "no such body"),
    ],
)
def test_another_kind_of_file_is_refused(file, message, film, tmp_path):
    refused = cli("process", film, "--out", tmp_path / "out", "--body-detector", file)
    assert refused.returncode == 1 and message in refused.stderr and "Traceback" not in refused.stderr


@needs_shared
@pytest.mark.slow
def test_yolox_finds_who_is_seen_from_behind_in_real_footage(tmp_path):
    result = api.process(FILMS / "apartment/film.mp4", FILMS / "apartment/cast", tmp_path / "out", body_detector=YOLOX)
    there = {
        name: [b.actor for b in result.body_tracks if b.start <= at_s < b.end]
        for name, at_s in (("Ross", 63), ("Phoebe", 98))
    }
    assert all(name in names for name, names in there.items())
    assert [result.shots[index].scale for index in (3, 12)] == ["medium", "close-up"]
