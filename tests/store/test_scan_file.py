"""What is put into a scan comes out again, in little room."""

import io
import sqlite3
from contextlib import closing
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from calibration.signatures import unit
from pipeline.exports import cast
from pipeline.faces.detect import Detection
from pipeline.faces.pictures import jpeg
from pipeline.files.writing import DamagedFile
from pipeline.records.scan import MINIATURE_SHAPE, Face, Film, Observation, Segment, Tracklet, Traits
from pipeline.scanning import picture_rows
from pipeline.scanning.packing import Series, Table, UnitVectors
from pipeline.scanning.scan_file import open_scan
from pipeline.scanning.stills import face_still, keyframe_still
from pipeline.video.shots import SampledSegment

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
FACTS = {"complete": True, "film": asdict(Film(12, 1280, 720, "24")), "warnings": []}


def picture(random):
    """Shapes at several scales, which compress about as footage does."""
    layers = [cv2.resize(random.normal(0, 60 / n**0.5, (n, 2 * n, 3)), (1280, 720)) for n in (4, 16, 64)]
    colours = sum(layers)
    return (110 + 0.7 * colours[..., :1] + 0.3 * colours).clip(0, 255).astype(np.uint8)


def miniature(image):
    return cv2.resize(image, MINIATURE_SHAPE[1::-1], interpolation=cv2.INTER_AREA)


def segment_of(random, index, faces):
    """Four seconds, with two embeddings of each face."""
    times_s = (4 * index + np.arange(16) * 1001 / 4004 + 1 / 24).round(6)

    def observation(row):
        face = Face(unit(random.normal(size=128)).astype(np.float32), Traits(*random.random(5) * [200, 1, 0.2, 50, 12]))
        clothes = unit(random.random(256) * (random.random(256) < 0.06)).astype(np.float32)
        return Observation(times_s[row], face, random.random(), clothes, is_portrait=row == 0)

    def tracklet():
        boxes = random.uniform(50, 600, 4) + random.normal(0, 3, (16, 4)).cumsum(axis=0)
        return Tracklet(times_s, boxes, random.uniform(0.8, 1, 16), (observation(0), observation(9)))

    gists = unit(random.normal(size=144) + random.normal(0, 0.1, (16, 144)).cumsum(axis=0))
    tracklets = tuple(tracklet() for _ in range(faces))
    return Segment(4 * index, 4 * index + 4, True, times_s, np.zeros((17, 2)), tracklets, gists=gists)


def observations(segment):
    return [seen for tracklet in segment.tracklets for seen in tracklet.observations]


def store(path, segments, image):
    face = Detection(np.array([500.0, 300, 80, 100]), np.zeros((5, 2)), 1.0)
    with open_scan(path, create=True) as stored:
        for segment in segments:
            sampled = SampledSegment(segment.start_s, segment.opens_shot, end_s=segment.end_s)
            faces = {o: face_still(image, face, is_portrait=o.is_portrait) for o in observations(segment)}
            stored.append(segment, keyframe_still(sampled, image), faces, FACTS)
    return path


@pytest.fixture(scope="module")
def image():
    return picture(np.random.default_rng(0))


def made(count, faces):
    random = np.random.default_rng(1)
    return [segment_of(random, index, faces) for index in range(count)]


def test_a_segment_and_a_face_each_take_little_room(image, tmp_path):
    empty, peopled = (store(tmp_path / f"{faces}.sqlite", made(15, faces), image).stat().st_size for faces in (0, 3))
    assert empty / 15 < 5500
    assert (peopled - empty) / (15 * 3 * 2) < 900


@pytest.mark.parametrize("faces", [0, 3])
def test_segments_come_back_to_within_their_steps(faces, image, tmp_path):
    segments = made(3, faces)
    with open_scan(store(tmp_path / "scan.sqlite", segments, image)) as stored:
        loaded = stored.load().segments
    for back, put in zip(loaded, segments, strict=True):
        assert back.sample_times_s.tolist() == put.sample_times_s.tolist()
        assert back.gists == pytest.approx(put.gists, abs=0.004)
        assert cv2.absdiff(back.miniature, miniature(image)).mean() < 2
        for one, other in zip(back.tracklets, put.tracklets, strict=True):
            assert one.times_s.tolist() == other.times_s.tolist()
            assert one.boxes == pytest.approx(other.boxes, abs=1 / 32)
            assert one.confidences == pytest.approx(other.confidences, abs=1e-4)
        for one, other in zip(observations(back), observations(put), strict=True):
            assert (one.time_s, one.is_portrait) == (other.time_s, other.is_portrait)
            assert one.face.embedding.dtype == np.float32
            assert one.face.embedding == pytest.approx(other.face.embedding, abs=1e-4)
            assert one.face.traits == pytest.approx(other.face.traits, abs=1e-3)
            assert one.clothes == pytest.approx(other.clothes, abs=1e-3)


@pytest.mark.parametrize("norm", [1e-6, 3e7])
def test_an_embedder_may_have_output_of_any_length(norm, image, tmp_path):
    [segment] = made(1, 1)
    seen = observations(segment)[0]
    seen = replace(seen, face=Face(seen.face.embedding, Traits(*seen.face.traits[:-1], norm)))
    segment = replace(segment, tracklets=(replace(segment.tracklets[0], observations=(seen,)),))
    with open_scan(store(tmp_path / "scan.sqlite", [segment], image)) as stored:
        assert observations(stored.load().segments[0])[0].face.traits[-1] == norm


def test_a_scan_that_is_carried_on_equals_an_unbroken_one(image, tmp_path):
    segments = made(3, 2)
    store(tmp_path / "resumed.sqlite", segments[:1], image)
    dumps = []
    for name, rest in (("resumed", segments[1:]), ("whole", segments)):
        with closing(sqlite3.connect(store(tmp_path / f"{name}.sqlite", rest, image))) as database:
            dumps.append(list(database.iterdump()))
    assert dumps[0] == dumps[1]


@pytest.mark.parametrize(
    "statement", ["PRAGMA user_version = 3", "DROP TABLE bundles", "UPDATE segments SET gists = 1"]
)
def test_damage_is_noticed(statement, image, tmp_path):
    path = store(tmp_path / "scan.sqlite", made(2, 1), image)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)
    with pytest.raises(DamagedFile), open_scan(path) as stored:
        stored.check()


def test_a_still_is_of_its_own_moment_unless_it_may_be_a_larger_one_nearby(image, tmp_path):
    first, second = made(2, 0)
    path = store(tmp_path / "scan.sqlite", [replace(first, end_s=1), replace(second, start_s=1)], image)
    with open_scan(path) as stored:
        stills = [stored.keyframe_near(*asked) for asked in ((0.5,), (0.5, 0.4), (0.5, 2), (3,))]
        assert stored.keyframe_near(-1) == b""
    assert [Image.open(io.BytesIO(still)).width for still in stills] == [128, 128, 256, 256]


def test_even_a_small_keyframe_keeps_a_hard_edge_between_colours():
    bars = np.random.default_rng(0).choice(np.uint8([30, 220]), (5, 7, 3))
    image = cv2.resize(bars, (1280, 720), interpolation=cv2.INTER_NEAREST)
    kept = cv2.imdecode(np.frombuffer(keyframe_still(SampledSegment(0, True, end_s=1), image), np.uint8), 1)
    assert cv2.absdiff(miniature(image), miniature(kept)).max() <= 24  # by which a film is known again


JPEGS = st.builds(
    lambda image, quality, usual: jpeg(image, 64, quality, usual_codes=usual),
    arrays(np.uint8, st.tuples(st.integers(1, 20), st.integers(1, 20), st.just(3))),
    st.integers(1, 100),
    st.booleans(),
)
SCRAPS = st.lists(st.sampled_from([b"\xff\xc0", b"\xff\xda", b"\0", b"\xfe\xff\x80"]), max_size=12).map(b"".join)


@seeded
@given(st.lists(st.lists(JPEGS | SCRAPS, max_size=6), max_size=4))
def test_pictures_come_back_byte_for_byte_whatever_they_hold(bundles):
    put = {}
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(picture_rows.SCHEMA)
        for pictures in bundles:
            put |= {picture_rows.add_keyframe(database, each): each for each in pictures[:1]}
            put |= zip(picture_rows.add_faces(database, pictures), pictures, strict=True)
        assert dict(database.execute("SELECT id, jpeg FROM pictures")) == put


@seeded
@given(arrays(float, st.tuples(st.integers(0, 300), st.just(3)), elements=st.floats(-1e5, 1e5)))
def test_a_table_keeps_its_times_and_no_error_builds_up(rows):
    packing = Table(16, None, 1000)
    assert (abs(packing.unpack(packing.pack(rows)).reshape(-1, 3) - rows) <= [0.0313, 0, 0.000501]).all()


@seeded
@given(arrays(np.int8, st.tuples(st.integers(1, 17), st.integers(0, 144))))
def test_a_series_is_kept_exactly(rows):
    assert Series().unpack(Series().pack(rows)).tolist() == rows.ravel().tolist()


@seeded
@given(arrays(np.float32, st.tuples(st.integers(0, 4), st.just(128)), elements=st.floats(-1, 1, width=32)))
def test_unit_vectors_are_kept_to_half_a_step(rows):
    packing = UnitVectors(2**13)
    assert packing.unpack(packing.pack(rows)) == pytest.approx(rows.ravel(), abs=2**-14)


@pytest.mark.parametrize(("quality", "is_ours"), [(80, True), (90, False)])
def test_a_cast_photo_from_an_earlier_scan_is_still_known_as_an_export(quality, is_ours, image, tmp_path):
    cv2.imwrite(str(tmp_path / "old.jpg"), image[:192, :192], [cv2.IMWRITE_JPEG_QUALITY, quality])
    assert cast.is_ours(tmp_path / "old.jpg", jpeg(image, 160, usual_codes=True)) == is_ours
