"""cast-photos.json: a small picture of each actor's face from their photos, to show beside a doubtful track."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from pipeline.files.writing import DamagedFile, read_versioned

FORMAT_VERSION = 1


class _File(BaseModel):
    format_version: int = FORMAT_VERSION
    photos: dict[str, str]  # JPEGs in base 64, by name


def cast_photos_text(photos: Mapping[str, bytes]) -> str:
    return _File(photos={name: base64.b64encode(jpeg).decode() for name, jpeg in photos.items()}).model_dump_json()


def read_cast_photos(path: Path) -> dict[str, bytes]:
    """Empty if it is missing or damaged. No result depends on it, and `process` writes it again."""
    with suppress(DamagedFile, ValueError):
        stored = read_versioned(path, _File, FORMAT_VERSION, "set of cast photos", "")
        return {name: base64.b64decode(text) for name, text in stored.photos.items()}
    return {}
