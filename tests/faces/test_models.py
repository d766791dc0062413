import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cv2
import numpy as np
import pytest
from insightface.data import get_image
from insightface.utils.face_align import norm_crop
from onnx.reference import ReferenceEvaluator

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.faces import models as catalogue
from pipeline.faces import runtime
from pipeline.faces.align import aligned_crop
from pipeline.faces.graph import prepare
from pipeline.faces.models import SFACE, YUNET, locate_pair

USES_NORM_CROP = pytest.mark.filterwarnings("ignore:`estimate` is deprecated")  # by insightface, of scikit-image


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A folder served on loopback in place of the model hosts."""
    (folder := tmp_path / "hub").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(catalogue, "_PACKS_URL", f"http://127.0.0.1:{server.server_port}")
    yield folder
    server.shutdown()
    server.server_close()


def publish(hub, model, content):
    (folder := hub / model.repository / "resolve" / "main").mkdir(parents=True, exist_ok=True)
    (folder / model.file_name).write_bytes(content)


def test_defaults_download_once(hub, models, tmp_path):
    for model in (YUNET, SFACE):
        publish(hub, model, (models / model.file_name).read_bytes())
    first = locate_pair("yunet", "sface", tmp_path / "m", SILENT)
    hub.rename(tmp_path / "gone")
    assert locate_pair("yunet", "sface", tmp_path / "m", SILENT) == first
    assert first[1].path.read_bytes() == (models / SFACE.file_name).read_bytes()


def test_a_wrong_download_is_not_kept(hub, tmp_path):
    publish(hub, YUNET, b"something else")
    with pytest.raises(SceneActorsError, match="14 bytes in place of"):
        locate_pair("yunet", "sface", tmp_path / "m", SILENT)
    assert list((tmp_path / "m").iterdir()) == []


def test_with_no_hub_it_says_which_files_go_where(hub, tmp_path):
    with pytest.raises(SceneActorsError) as raised:
        locate_pair("yunet", "sface", tmp_path / "m", SILENT)
    assert all(part in str(raised.value) for part in (YUNET.file_name, SFACE.file_name, str(tmp_path / "m")))


def test_a_pack_is_checked_unpacked_and_shows_its_licence(hub, tmp_path, monkeypatch):
    with zipfile.ZipFile(hub / "buffalo_sc.zip", "w") as pack:
        pack.writestr("buffalo_sc/det.onnx", "detector")
        pack.writestr("rec.onnx", "embedder")
    sha256 = hashlib.sha256((hub / "buffalo_sc.zip").read_bytes()).hexdigest()
    monkeypatch.setitem(catalogue.PACKS, "buffalo_sc", catalogue.Pack("det.onnx", "rec.onnx", sha256))
    progress, notes = Progress(), []
    progress.note = notes.append
    pair = locate_pair("buffalo_sc", "buffalo_sc", tmp_path / "m", progress)
    assert [model.path.read_text() for model in pair] == ["detector", "embedder"]
    assert "non-commercial" in notes[0]


@pytest.mark.skipif(cv2.__version__.startswith("4.10."), reason="OpenCV 4.10 cannot read block-quantised weights")
def test_yunet_agrees_with_opencv_on_the_published_file(engine):
    image = cv2.resize(get_image("t1"), (640, 640))
    reference = cv2.FaceDetectorYN.create(str(engine.detector_model.path), "", (640, 640), 0.5).detect(image)[1]
    ours = np.array([[*face.box, *face.landmarks.ravel()] for face in engine.detector.detect(image)])
    assert len(ours) == 6
    assert ours == pytest.approx(reference[:, :14], abs=0.1)


@USES_NORM_CROP
def test_alignment_agrees_with_insightface(engine):
    image = get_image("t1")
    landmarks = engine.detector.detect(image)[-1].landmarks
    assert np.abs(aligned_crop(image, landmarks).astype(int) - norm_crop(image, landmarks)).mean() < 2


@USES_NORM_CROP
@pytest.mark.parametrize("for_cpu", [False, True])
def test_the_rewritten_embedder_agrees_with_onnxs_reference_on_the_published_file(for_cpu, engine):
    image, published = get_image("t1"), engine.embedder_model.path
    crops = [norm_crop(image, face.landmarks) for face in engine.detector.detect(image)[:2]]
    batch = np.array(crops, np.float32).transpose(0, 3, 1, 2)
    reference = ReferenceEvaluator(str(published))
    one_by_one = np.vstack([reference.run(None, {"data": crop[None]})[0] for crop in batch])
    rewritten = runtime.onnxruntime.InferenceSession(prepare(published, is_detector=False, for_cpu=for_cpu))
    assert rewritten.run(None, {"data": batch})[0] == pytest.approx(one_by_one, abs=1e-4)
