import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
from insightface.data import get_image

from pipeline import api
from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT
from pipeline.faces import cuda_faults, cuda_sessions, runtime
from pipeline.faces.align import aligned_crop
from pipeline.faces.cuda_sessions import EMBEDDER_BATCH
from pipeline.faces.engine import Engine
from pipeline.records.options import RunOptions
from pipeline.records.settings import Settings
from pipeline.video.container import open_film
from pipeline.video.decode import DecodeOptions, Decoder
from tests.faces.fake_cuda import NO_CUDNN, cuda_failure
from tests.support import DEMO_NAMES, names_by_shot

OUT_OF_MEMORY = "bfc_arena.cc:376 AllocateRawInternal Failed to allocate memory for requested buffer of size 25690112"


def start(models, device, **names):
    if not all((models / name).exists() for name in names.values()):
        pytest.skip("needs the models in ../shared")
    return Engine.start(RunOptions(Settings(**names), models, device=device), SILENT)


class TestChoosingTheDevice:
    def test_a_working_gpu_is_chosen(self, cuda):
        assert [runtime.choose_device(asked).name for asked in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]

    @pytest.mark.parametrize(
        ("when", "said", "cause", "remedy"),
        [
            ("conv_error", NO_CUDNN, "cuDNN 9 is missing", "[cuda,cudnn]"),
            ("conv_error", "CUDA error cudaErrorNoKernelImageForDevice:no kernel image is", "this card", "models.md"),
            ("conv_error", cuda_failure("CUDNN failure 5000: CUDNN_STATUS_EXECUTION_FAILED"), "5000", "nvidia-smi"),
            ("open_error", cuda_failure("CUDA failure 35: CUDA driver version is insufficient"), "too old", "Update"),
            ("open_error", cuda_failure("CUDA failure 100: no CUDA-capable device is detected"), "no GPU", "VISIBLE"),
            ("open_error", cuda_failure("CUDA failure 2: out of memory"), "out of memory", "Close"),
        ],
    )
    def test_a_gpu_that_cannot_convolve_gives_the_cpu_or_a_remedy(self, cuda, when, said, cause, remedy):
        setattr(cuda, when, said)
        device = runtime.choose_device("auto")
        assert device.name == "cpu" and cause in device.reason and remedy in device.remedy
        with pytest.raises(SceneActorsError, match="--device cpu") as raised:
            runtime.choose_device("cuda")
        assert cause in str(raised.value) and remedy in str(raised.value) and len(str(raised.value)) < 250

    def test_a_wrong_answer_is_noticed(self, cuda):
        cuda.distort = np.zeros_like
        assert "wrong answer" in runtime.choose_device("auto").reason

    @pytest.mark.parametrize(
        ("has_driver", "loader_says", "cause"),
        [
            (False, "", "no NVIDIA driver"),
            (True, "Failed to load libcublas.so.13: libcublas.so.13: cannot open", "libcublas.so.13 is missing"),
            (True, "", "no CUDA session would start"),
        ],
    )
    def test_a_silent_fall_back_is_explained(self, cuda, monkeypatch, capsys, has_driver, loader_says, cause):
        cuda.falls_back = True
        monkeypatch.setattr(cuda_faults, "_has_driver", lambda: has_driver)
        monkeypatch.setattr(runtime.onnxruntime, "preload_dlls", lambda: print(loader_says))
        assert runtime.choose_device("auto").name == "cpu"
        with pytest.raises(SceneActorsError, match=cause):
            runtime.choose_device("cuda")
        assert capsys.readouterr().out == ""

    def test_two_runtimes_are_a_clash(self, cuda, monkeypatch):
        monkeypatch.setattr(runtime, "_installed_runtimes", lambda: ["onnxruntime", "onnxruntime-gpu"])
        assert "both installed" in runtime.choose_device("auto").reason
        with pytest.raises(SceneActorsError, match="pip uninstall"):
            runtime.choose_device("cuda")


class TestTheDetector:
    @pytest.fixture
    def run(self, cuda, engine):
        session = runtime.open_session(engine.detector_model, runtime.Device("cuda", ""), is_detector=True)
        return lambda height, width: session.run(None, {"input": np.zeros((1, 3, 32 * height, 32 * width), np.float32)})

    @pytest.mark.parametrize("names", [{}, {"detector": "scrfd_2.5g_bnkps.onnx"}])
    def test_threads_get_the_cpus_faces_and_plan_no_shape_again(self, cuda, models, names):
        on_cpu, on_gpu = (start(models, device, **names).detector for device in ("cpu", "cuda"))
        image, scales = get_image("t1"), [0.25, 0.2, 0.15]

        def faces(detector, scale):
            return np.array([[*face.box, *face.landmarks.ravel()] for face in detector.detect(image, scale)])

        expected = [faces(on_cpu, scale) for scale in scales]
        assert len(expected[0]) == 6
        for scale in 2 * scales:
            faces(on_gpu, scale)
        plans = sum(session.plans for session in cuda.sessions)
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda scale: faces(on_gpu, scale), 4 * scales))
        assert all(ours == pytest.approx(cpus, abs=0.01) for ours, cpus in zip(found, 4 * expected, strict=True))
        assert sum(session.plans for session in cuda.sessions) == plans

    def test_photos_of_every_shape_share_a_session_and_leave_the_films_alone(self, cuda, run):
        for width in range(1, 30):
            run(2, 2), run(2, 2), run(2, 3), run(2, 3), run(1, width)
        assert sorted(session.plans for session in cuda.sessions) == [1, 1, 29]
        assert all(session.frees == session.plans for session in cuda.sessions)

    def test_sessions_and_their_pixels_are_bounded(self, cuda, run, monkeypatch):
        monkeypatch.setattr(cuda_sessions, "MAX_SESSIONS", 5)
        monkeypatch.setattr(cuda_sessions, "MAX_PIXELS", 20 * 32**2)
        for height, width in np.random.default_rng(0).integers(1, 5, (150, 2)):
            run(height, width)
            pixels = sorted(math.prod(session.shapes[-1][2:]) for session in cuda.sessions)
            assert sum(pixels[:-1]) <= cuda_sessions.MAX_PIXELS
        assert len(cuda.sessions) == 5

    def test_the_next_film_takes_over_the_last_ones_sessions(self, cuda, run, monkeypatch):
        monkeypatch.setattr(cuda_sessions, "MAX_SESSIONS", 3)
        monkeypatch.setattr(cuda_sessions, "_REMEMBERED_RUNS", 30)
        for height, rounds in ((1, 40), (2, 10)):
            for width in rounds * [1, 2, 3]:
                run(height, width)
        assert {session.shapes[-1][2:] for session in cuda.sessions} == {(64, 32), (64, 64), (64, 96)}


@pytest.mark.parametrize("names", [{}, {"embedder": "mobilefacenet.onnx"}])
def test_the_embedder_sees_one_batch_size_and_gives_the_cpus_vectors(cuda, models, engine, names):
    on_cpu, on_gpu = (start(models, device, **names).embedder for device in ("cpu", "cuda"))
    image = get_image("t1")
    found = engine.detector.detect(image, 0.5)
    crops = [aligned_crop(image, face.landmarks) for face in found]
    expected = np.array([face.embedding for face in on_cpu.faces(crops, found)])
    for count in (1, EMBEDDER_BATCH + 1):
        picks = [index % len(found) for index in range(count)]
        faces = on_gpu.faces([crops[index] for index in picks], [found[index] for index in picks])
        assert np.array([face.embedding for face in faces]) == pytest.approx(expected[picks], abs=1e-4)
    assert on_gpu.faces([], []) == []
    assert cuda.sessions[-1].plans == 1


def test_a_film_gets_the_cpus_names(cuda, clip, cast, tmp_path):
    result = api.process(clip, cast, tmp_path / "out", device="cuda")
    assert names_by_shot(result) == DEMO_NAMES[:2]
    assert sum(len(session.shapes) for session in cuda.sessions) > 3 * sum(session.plans for session in cuda.sessions)


def test_the_embedders_batches_are_filled_from_several_segments(cuda, film, tmp_path):
    faces = sum(track.observations for track in api.process(film, out=tmp_path / "out", device="cuda").tracks)
    batches = [shape for session in cuda.sessions for shape in session.shapes if shape[0] == EMBEDDER_BATCH]
    assert len(batches) == -(-faces // EMBEDDER_BATCH)


def test_a_stream_that_nvdec_refuses_is_opened_again_with_all_its_threads(clip, monkeypatch):
    asked = []

    def opening(path, hardware=None, file=None):
        asked.append(hardware and hardware.allow_software_fallback)
        return open_film(path, None, file)

    monkeypatch.setattr("pipeline.video.decode.open_film", opening)
    with closing(Decoder(clip, DecodeOptions(use_cuda=True, threads=5))) as decoder:
        assert (asked, decoder.stream.codec_context.thread_count) == ([False, None], 5)


@pytest.mark.parametrize("when", ["conv_error", "open_error"])
def test_running_out_of_memory_in_mid_run_is_a_short_error(cuda, models, when):
    detector, image = start(models, "cuda").detector, cv2.resize(get_image("t1"), (128, 96))
    detector.detect(image), detector.detect(image)
    setattr(cuda, when, OUT_OF_MEMORY)
    with pytest.raises(SceneActorsError, match=r"(?s)^CUDA failed: the GPU is out of memory.*--device cpu\.$"):
        detector.detect(image, 0.5)
    setattr(cuda, when, None)
    detector.detect(image, 0.5)
    assert cuda.sessions[-1].shapes == [(1, 3, 64, 64)]


def test_no_room_for_a_model_is_not_blamed_on_its_file(cuda, models):
    engine = start(models, "cuda")
    cuda.open_error = OUT_OF_MEMORY
    with pytest.raises(SceneActorsError, match=r"out of memory\). Close"):
        engine.embedder  # noqa: B018
