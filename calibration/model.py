"""The calibration file: fitted curves, bound to one embedder's weights and preprocessing."""

from typing import Literal

from pydantic import Field

from calibration.curves import Curve
from calibration.signatures import Fitted, SignatureModel

FORMAT_VERSION = 1
Kind = Literal["photos", "photos+scans", "film"]


class Preprocessing(Fitted):
    """The embedder is given (pixel - mean) / std, with pixels from 0 to 255."""

    mean: float
    std: float = Field(gt=0)
    channels: Literal["rgb", "bgr"] = "rgb"

    def __str__(self) -> str:
        return f"{self.channels.upper()}, (x - {self.mean:g}) / {self.std:g}"


class EmbedderIdentity(Fitted):
    name: str
    sha256: str
    preprocessing: Preprocessing


class HeldOutReport(Fitted):
    """Measured on people who took no part in the fit, with same and different pairs weighted equally."""

    people: int
    same_pairs: int
    different_pairs: int
    log_loss: float
    brier: float
    calibration_error: float
    true_accepts: dict[str, float]  # by false-accept rate
    reliability: list[tuple[float, float, float]]  # (mean stated, share true, weight) for each bin


class Calibration(Fitted):
    format_version: int = FORMAT_VERSION
    embedder: EmbedderIdentity
    kind: Kind
    people: int
    faces: int
    signature: SignatureModel
    same_person: Curve
    same_view: Curve
    held_out: HeldOutReport | None  # a film's own tracks have no labels to measure against
    warnings: list[str] = Field(default_factory=list)
