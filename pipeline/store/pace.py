"""pace.json: how this DIR's runs have compared with their estimates. It is only advice, so a bad one is made again."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from pipeline.base.errors import SceneActorsError
from pipeline.store.files import read_versioned, write_all

FILE_NAME, FORMAT_VERSION = "pace.json", 1


class Pace(BaseModel):
    """Sums over the films that were scanned from start to end. The expected ones are at the default rates."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    films: int = 0
    expected_s: NonNegativeFloat = 0
    taken_s: NonNegativeFloat = 0
    expected_bytes: NonNegativeFloat = 0
    taken_bytes: NonNegativeFloat = 0

    def __add__(self, other: "Pace") -> "Pace":
        return Pace(**{name: value + getattr(other, name) for name, value in self})


class _File(BaseModel):
    format_version: int = FORMAT_VERSION
    paces: dict[str, Pace]  # by a hash of the models, the scan's settings and where it ran


def read_paces(folder: Path) -> dict[str, Pace]:
    with suppress(SceneActorsError, OSError):
        return read_versioned(folder / FILE_NAME, _File, FORMAT_VERSION, "record of speed", "").paces
    return {}


def add_pace(folder: Path, key: str, pace: Pace) -> None:
    paces = read_paces(folder)
    write_all({folder / FILE_NAME: _File(paces=paces | {key: paces.get(key, Pace()) + pace}).model_dump_json()})
