"""Find model files by name or path, downloading the named ones once against pinned hashes."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs

from calibration.model import Preprocessing
from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.base.progress import Progress
from pipeline.store.files import write_all
from pipeline.store.hashing import content_hash

Role = Literal["detector", "embedder"]
_CONNECT_AND_READ_TIMEOUT_S = (5, 30)
_PACKS_URL = "https://github.com/deepinsight/insightface/releases/download/model-zoo"


@dataclass(frozen=True)
class HubFile:
    repository: str
    file_name: str
    sha256: str

    @property
    def url(self) -> str:
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        return f"{hub}/{self.repository}/resolve/main/{self.file_name}"


@dataclass(frozen=True)
class Pack:
    detector: str
    embedder: str
    sha256: str


YUNET = HubFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
)
SFACE = HubFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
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
    def known_preprocessing(self) -> Preprocessing | None:
        if self.sha256 == SFACE.sha256:
            return Preprocessing(mean=0, std=1)
        return Preprocessing(mean=127.5, std=127.5) if self.name in PACKS else None


def cache_folder() -> Path:
    return Path(os.environ.get("SCENE_ACTORS_CACHE") or platformdirs.user_cache_path("scene-actors"))


def locate_pair(detector: str, embedder: str, folder: Path | None, progress: Progress) -> tuple[Model, Model]:
    """Both models, or one message that says everything that is missing."""
    folder = folder or cache_folder() / "models"
    known = {*DEFAULTS["detector"], *DEFAULTS["embedder"], *PACKS}
    detector, embedder = (name.lower() if name.lower() in known else name for name in (detector, embedder))
    for name in sorted({detector, embedder} & set(PACKS)):
        progress.note(f"{name}: InsightFace's weights are licensed for non-commercial research only.")
    wanted: dict[Role, str] = {"detector": detector, "embedder": embedder}
    try:
        return _locate(detector, "detector", folder, progress), _locate(embedder, "embedder", folder, progress)
    except _DownloadError as error:
        missing = dict.fromkeys(_by_hand(name, role, folder) for role, name in wanted.items())
        raise SceneActorsError(
            f"Could not download a model ({error}). Put these in {folder}, or name their folder with --models:\n"
            + "\n".join(f"  {line}" for line in missing if line)
        ) from error


class _DownloadError(Exception):
    pass


def _locate(name: str, role: Role, folder: Path, progress: Progress) -> Model:
    if hub_file := DEFAULTS[role].get(name):
        path = folder / hub_file.file_name
        if not path.exists():
            _download(hub_file.url, hub_file.sha256, path, progress)
        if content_hash(path) != hub_file.sha256:
            raise SceneActorsError(f"{path}: damaged, or not the published file. Delete it to download it again.")
        return Model(name, path, hub_file.sha256)
    if name in PACKS:
        path = folder / name / getattr(PACKS[name], role)
        if not path.exists():
            _unpack(name, folder, progress)
        return Model(name, path, content_hash(path))
    for path in (Path(name), folder / name):
        if path.is_file():
            return Model(path.name, path.absolute(), content_hash(path))
    names = [*DEFAULTS[role], *PACKS]
    raise SceneActorsError(
        f"{name}: no such {role}.{suggestion(name, names)} Give an ONNX file, or one of {', '.join(names)}."
    )


def _by_hand(name: str, role: Role, folder: Path) -> str | None:
    if (hub_file := DEFAULTS[role].get(name)) and not (folder / hub_file.file_name).exists():
        return f"{hub_file.file_name} from {hub_file.url}"
    if name in PACKS and not (folder / name / getattr(PACKS[name], role)).exists():
        return f"{name}.zip from {_PACKS_URL}/{name}.zip"
    return None


def _unpack(name: str, folder: Path, progress: Progress) -> None:
    pack, archive = PACKS[name], folder / f"{name}.zip"
    _download(f"{_PACKS_URL}/{name}.zip", pack.sha256, archive, progress)
    with zipfile.ZipFile(archive) as contents:
        for member in contents.namelist():
            if Path(member).name in (pack.detector, pack.embedder):
                write_all({folder / name / Path(member).name: contents.read(member)})


def _download(url: str, sha256: str, target: Path, progress: Progress) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    if not target.exists():
        progress.note(f"Downloading {url}")
    downloader = pooch.HTTPDownloader(timeout=_CONNECT_AND_READ_TIMEOUT_S, progressbar=progress.visible)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=downloader)
    except ValueError as error:
        raise _DownloadError("its checksum was wrong") from error
    except OSError as error:
        raise _DownloadError(error.strerror or f"{type(error).__name__} from the server") from error
