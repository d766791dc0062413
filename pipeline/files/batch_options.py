"""batch.json: the options with which each library was last run into a DIR. It holds no key."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pipeline.files.writing import read_versioned, write_all

FILE_NAME, FORMAT_VERSION = "batch.json", 2


class BatchOptions(BaseModel):
    """What decides the results. Paths are absolute, and how the work is run (device, threads, jobs, Ray) is not."""

    model_config = ConfigDict(frozen=True)

    library: str | None = None  # None is all of the server's films
    jellyfin: str | None = None
    path_maps: dict[str, str] = {}
    cast: str | None = None
    config: str | None = None
    settings: dict[str, bool | int | float | str] = {}  # the detector and the embedder among them
    models: str | None = None
    calibration: str | None = None
    subtitles: bool = False
    subtitle_format: Literal["vtt", "ass"] = "vtt"
    extras: bool = False
    fetch_photos: list[str] = []  # hosts

    @property
    def subtitles_as(self) -> str | None:
        return self.subtitle_format if self.subtitles else None


class _File(BaseModel):
    format_version: int = FORMAT_VERSION
    libraries: list[BatchOptions]  # the latest last


def read_batch_options(folder: Path) -> list[BatchOptions]:
    if not (folder / FILE_NAME).exists():
        return []
    remedy = "Give all the options again, with --forget all."
    return read_versioned(folder / FILE_NAME, _File, FORMAT_VERSION, "record of options", remedy).libraries


def write_batch_options(folder: Path, libraries: list[BatchOptions]) -> None:
    # The json module's escapes can hold a file name that is not UTF-8.
    write_all({folder / FILE_NAME: json.dumps(_File(libraries=libraries).model_dump(), indent=1) + "\n"})
