"""The accuracy gate, and whatever else needs real footage. Scored by the shared, independent score.py."""

import os
import runpy
import shutil
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from pipeline import api
from tests.support import FILMS, ffmpeg, needs_shared
from tests.weights import SHARED

pytestmark = [needs_shared, pytest.mark.slow, pytest.mark.timeout(900)]
NAMES = ("apartment", "poker", "bridge", "bow")


@pytest.fixture(scope="module")
def scorer():
    return runpy.run_path(str(SHARED / "tools" / "score.py"))


@pytest.fixture(scope="module")
def work(models, tmp_path_factory):
    return tmp_path_factory.mktemp("footage")


@pytest.fixture(scope="module")
def counts(work, scorer):
    def run(name, cast=None, only=None, **options):
        api.process(FILMS / name / "film.mp4", cast or FILMS / name / "cast", work / name, **options)
        return scorer["count"](work / name / "actors.json", FILMS / name / "labels.csv", only)

    return run


@pytest.fixture(scope="module")
def few_faces(work):
    for person in sorted((SHARED / "data" / "faces").iterdir())[:50]:
        for photo in person.iterdir():
            (work / "faces" / person.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, work / "faces" / person.name / photo.name)
    return work / "faces"


def test_whole_casts(counts, scorer, work):
    by_film = {name: counts(name) for name in NAMES}
    total = sum(by_film.values(), Counter())
    precision, _, f1 = scorer["rates"](total)
    assert precision >= 0.98
    assert f1 >= 0.96
    assert by_film["poker"]["hit"] == 12
    assert by_film["poker"]["false"] <= 1
    ours = api.evaluate([work / name for name in NAMES], [FILMS / name / "labels.csv" for name in NAMES])
    assert (ours.total.hit, ours.total.false, ours.total.missed) == (total["hit"], total["false"], total["miss"])
    assert ours.log_loss < 0.15


def test_half_casts(counts, scorer, tmp_path):
    total = Counter()
    for name, first in product(NAMES, (0, 1)):
        cast, half = tmp_path / f"{name}-{first}", sorted((FILMS / name / "cast").iterdir())[first::2]
        cast.mkdir()
        for member in half:
            (cast / member.name).symlink_to(member)
        total += counts(name, cast, {scorer["key"](member.stem) for member in half})
    precision, _, f1 = scorer["rates"](total)
    assert precision >= 0.98
    assert f1 >= 0.96


def test_another_films_cast_names_nobody(counts):
    assert counts("apartment", FILMS / "bridge" / "cast")["false"] == 0


def test_an_untidy_cast(counts, scorer):
    precision, _, f1 = scorer["rates"](counts("apartment", FILMS / "apartment" / "cast-web"))
    assert precision >= 0.95
    assert f1 >= 0.9


def test_no_cast(work):
    assert 6 <= len(api.process(FILMS / "poker" / "film.mp4", None, work / "poker").people) <= 8
    assert len(api.process(FILMS / "apartment" / "film.mp4", None, work / "apartment").scenes) == 1


def test_scrfd(counts, models):
    assert counts("poker", detector=models / "scrfd_2.5g_bnkps.onnx")["hit"] == 12


def test_an_unknown_embedder_from_file_to_names(counts, models, few_faces, work):
    embedder, calibration = models / "mobilefacenet.onnx", work / "mobile.json"
    preprocessing = api.calibrate(few_faces, embedder, calibration).embedder.preprocessing
    assert (preprocessing.mean, preprocessing.channels) == (127.5, "rgb")
    assert (work / "mobile-reliability.png").exists()
    found = counts("poker", embedder=embedder, calibration=calibration)
    assert found["hit"] >= 10
    assert found["false"] == 0
    counts("apartment", embedder=embedder, calibration=calibration)
    with_scan = api.calibrate(
        few_faces, embedder, work / "b.json", scans=[work / "apartment"], labels=[FILMS / "apartment" / "labels.csv"]
    )
    assert with_scan.kind == "photos+scans"
    assert with_scan.people > 50


def test_wrong_preprocessing_is_doubted(models, few_faces, work):
    calibration = api.calibrate(few_faces, models / "mobilefacenet.onnx", work / "wrong.json", mean=0, std=1)
    assert "looks wrongly preprocessed" in calibration.warnings[0]


def test_a_calibration_from_the_film_itself(work):
    result = api.process(FILMS / "poker" / "film.mp4", FILMS / "poker" / "cast", work / "poker", calibration="film")
    assert result.provenance["calibration"]["kind"] == "film"
    assert api.evaluate(work / "poker", FILMS / "poker" / "labels.csv").total.f1 >= 0.9


def test_joined_films_break_at_the_joins(work):
    fit = "setpts=PTS-STARTPTS,fps=24,scale=640:360:force_original_aspect_ratio=decrease,pad=640:360:-1:-1,setsar=1"
    graph = "".join(f"[{i}:v]{fit}[v{i}];" for i in range(4)) + "[v0][v1][v2][v3]concat=4"
    inputs = [part for name in NAMES for part in ("-i", FILMS / name / "film.mp4")]
    joined = ffmpeg(*inputs, f"-filter_complex {graph} -an -preset veryfast", work / "joined.mp4")
    starts = [scene.start for scene in api.process(joined, out=work / "joined").scenes]
    assert 127.3 < starts[1] < 130.4  # the first film dissolves to an end card, which can go with either side
    assert starts[2] == pytest.approx(156.7, abs=0.1)
    assert any(abs(start - 216.7) < 0.1 for start in starts)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_awkward_files(models):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        [sys.executable, SHARED / "tools" / "awkward.py"],
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
    )
    assert "17 of 17 right" in run.stdout
