"""Find model files by name or path, downloading the named ones once against pinned hashes."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from calibration.model import Preprocessing
from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.base.progress import SILENT, Progress
from pipeline.faces.sources import HEAD_BYTES, Source, SourceError, impostor, without_password
from pipeline.files.reading import content_hash
from pipeline.files.writing import cache_folder, write_all
from pipeline.records.settings import NO_BODY_DETECTOR

Role = Literal["detector", "embedder"]
_HUB_URL = "https://huggingface.co"
_ZOO_URL = "https://media.githubusercontent.com/media/opencv/opencv_zoo/main/models"  # "raw." gives Git LFS pointers
_PACKS_URL = "https://github.com/deepinsight/insightface/releases/download/model-zoo"
_YOLOX_URL = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0"
YOLOX_FILE, _YOLOX_BYTES = "yolox_nano.onnx", 3_659_407
YOLOX_SHA256 = "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"


@dataclass(frozen=True)
class HubFile:
    repository: str
    file_name: str
    sha256: str
    size_bytes: int | None = None
    zoo_folder: str | None = None  # if the OpenCV Zoo has the same file

    @property
    def sources(self) -> list[Source]:
        """In the order that they are tried."""
        on_hub, in_zoo = f"{self.repository}/resolve/main/{self.file_name}", f"{self.zoo_folder}/{self.file_name}"
        hub = Source.unless_mirrored("Hugging Face", _HUB_URL, on_hub, "HF_ENDPOINT")
        zoo = Source.unless_mirrored("the OpenCV Zoo", _ZOO_URL, in_zoo, "SCENE_ACTORS_ZOO")
        return [hub, zoo] if self.zoo_folder and zoo.base.lower() != "off" else [hub]

    @property
    def published_urls(self) -> list[str]:
        """For a download by hand, which a mirror that has just failed is no use for."""
        in_zoo = [f"{_ZOO_URL}/{self.zoo_folder}/{self.file_name}"] if self.zoo_folder else []
        return [f"{_HUB_URL}/{self.sources[0].path}", *in_zoo]


@dataclass(frozen=True)
class Pack:
    detector: str
    embedder: str
    sha256: str


YUNET = HubFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    122_489,
    "face_detection_yunet",
)
SFACE = HubFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    10_667_852,
    "face_recognition_sface",
)
DEFAULTS: dict[Role, dict[str, HubFile]] = {"detector": {"yunet": YUNET}, "embedder": {"sface": SFACE}}
PACKS = {
    "buffalo_l": Pack(
        "det_10g.onnx", "w600k_r50.onnx", "80ffe37d8a5940d59a7384c201a2a38d4741f2f3c51eef46ebb28218a7b0ca2f"
    ),
    "buffalo_sc": Pack(
        "det_500m.onnx", "w600k_mbf.onnx", "57d31b56b6ffa911c8a73cfc1707c73cab76efe7f13b675a05223bf42de47c72"
    ),
}


@dataclass(frozen=True)
class Model:
    name: str
    path: Path
    sha256: str

    @property
    def identity(self) -> dict[str, str]:
        return {"name": self.name, "sha256": self.sha256}

    @property
    def known_preprocessing(self) -> Preprocessing | None:
        if self.sha256 == SFACE.sha256:
            return Preprocessing(mean=0, std=1)
        return Preprocessing(mean=127.5, std=127.5) if self.name in PACKS else None


def locate_pair(detector: str, embedder: str, folder: Path | None, progress: Progress) -> tuple[Model, Model]:
    """Both models, or one message that says everything that is missing."""
    found = locate({"detector": detector, "embedder": embedder}, folder, progress)
    return found["detector"], found["embedder"]


def locate(names: Mapping[Role, str], folder: Path | None, progress: Progress) -> dict[Role, Model]:
    folder = folder or cache_folder() / "models"
    known = {*DEFAULTS["detector"], *DEFAULTS["embedder"], *PACKS}
    wanted = {role: name.lower() if name.lower() in known else name for role, name in names.items()}
    for name in sorted(set(wanted.values()) & set(PACKS)):
        progress.note(f"{name}: InsightFace's weights are licensed for non-commercial research only.")
    try:
        return {role: _locate(name, role, folder, progress) for role, name in wanted.items()}
    except _DownloadError as error:
        missing = dict.fromkeys(_by_hand(name, role, folder) for role, name in wanted.items())
        raise SceneActorsError(
            f"Could not download a model.\n{error}\nOr put these in {folder}, or name their folder with --models:\n"
            + "\n".join(f"  {line}" for line in missing if line)
        ) from error


def locate_body_detector(name: str, folder: Path | None, progress: Progress) -> Model | None:
    """None if none is wanted. Raises `NoBodyDetector` if the default one cannot be had, which need not end a run."""
    folder = folder or cache_folder() / "models"
    if name.lower() == NO_BODY_DETECTOR:
        return None
    if name.lower() != "yolox":
        return _from_file(name, "body detector", ["yolox", NO_BODY_DETECTOR], folder)
    path = folder / YOLOX_FILE
    if not path.exists():
        source = Source.unless_mirrored("YOLOX's releases", _YOLOX_URL, YOLOX_FILE, "SCENE_ACTORS_YOLOX")
        missing = NoBodyDetector(
            f"Finding faces alone, since the body detector is not here and cannot be downloaded. "
            f"Put {_YOLOX_URL}/{YOLOX_FILE} in {folder}, or give --body-detector."
        )
        if source.base.lower() == "off":
            raise missing
        try:
            _download([source], YOLOX_SHA256, _YOLOX_BYTES, path, SILENT)
        except (_DownloadError, SceneActorsError) as error:
            raise missing from error
        progress.note(f"Downloaded {without_password(source.url)}")
    return _checked("yolox", path, YOLOX_SHA256)


class NoBodyDetector(Exception):
    """The text is one line for the user."""


class _DownloadError(Exception):
    """Every source failed. The text has a line for each."""


def _locate(name: str, role: Role, folder: Path, progress: Progress) -> Model:
    if hub_file := DEFAULTS[role].get(name):
        path = folder / hub_file.file_name
        if not path.exists():
            _download(hub_file.sources, hub_file.sha256, hub_file.size_bytes, path, progress)
        return _checked(name, path, hub_file.sha256)
    if name in PACKS:
        path = folder / name / getattr(PACKS[name], role)
        if not path.exists():
            _unpack(name, folder, progress)
        return Model(name, path, content_hash(path))
    return _from_file(name, role, [*DEFAULTS[role], *PACKS], folder)


def _checked(name: str, path: Path, sha256: str) -> Model:
    if content_hash(path) != sha256:
        raise SceneActorsError(f"{path}: {_what_it_is(path)}. Delete it to download it again.")
    return Model(name, path, sha256)


def _from_file(name: str, role: str, names: list[str], folder: Path) -> Model:
    for path in (Path(name), folder / name):
        if path.is_file():
            return Model(path.name, path.absolute(), content_hash(path))
    raise SceneActorsError(
        f"{name}: no such {role}.{suggestion(name, names)} Give an ONNX file, or one of {', '.join(names)}."
    )


def _what_it_is(wrong: Path) -> str:
    with wrong.open("rb") as file:
        kind = impostor(file.read(HEAD_BYTES))
    return f"{kind}, not the published file" if kind else "damaged, or not the published file"


def _by_hand(name: str, role: Role, folder: Path) -> str | None:
    if (hub_file := DEFAULTS[role].get(name)) and not (folder / hub_file.file_name).exists():
        return f"{hub_file.file_name} from " + "\n    or ".join(hub_file.published_urls)
    if name in PACKS and not (folder / name / getattr(PACKS[name], role)).exists():
        return f"{name}.zip from {_PACKS_URL}/{name}.zip"
    return None


def _unpack(name: str, folder: Path, progress: Progress) -> None:
    pack, archive = PACKS[name], folder / f"{name}.zip"
    is_there = archive.exists()
    if not is_there or content_hash(archive) != pack.sha256:
        if is_there:
            progress.note(f"{archive}: {_what_it_is(archive)}.")
        _download([Source("InsightFace's releases", _PACKS_URL, archive.name)], pack.sha256, None, archive, progress)
    with zipfile.ZipFile(archive) as contents:
        for member in contents.namelist():
            if Path(member).name in (pack.detector, pack.embedder):
                write_all({folder / name / Path(member).name: contents.read(member)})


def _download(sources: list[Source], sha256: str, size_bytes: int | None, target: Path, progress: Progress) -> None:
    from pipeline.faces.download import fetch  # its HTTP library is slow to import

    failures: list[str] = []
    for source in sources:
        url = without_password(source.url)
        progress.note(f"{failures[-1]}\nTrying {source.name}: {url}" if failures else f"Downloading {url}")
        try:
            return fetch(source, sha256, size_bytes, target, progress)
        except SourceError as error:
            failures.append(f"From {source.name}: {error}")
    raise _DownloadError("\n".join(f"  {failure}" for failure in failures))
