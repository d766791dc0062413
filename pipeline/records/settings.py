"""Every setting, its default and its range. A config file is flat TOML with any of these keys."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic_core import PydanticKnownError

MODEL_ROLES = ("detector", "embedder", "body_detector")  # the settings that name a model or its file
NO_BODY_DETECTOR = "none"


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _no_switch_for_a_number(cls, value: object, info: ValidationInfo) -> object:
        """Parsing is lax so that --set can give strings, and would take false for 0."""
        kind = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and {kind, *get_args(kind)} & {int, float}:
            raise PydanticKnownError("float_type")
        return value


class ScanSettings(_Strict):
    """Changing one of these means decoding the film again."""

    sample_interval_s: float = Field(default=0.25, ge=0, le=10)  # 0 samples every frame
    embed_interval_s: float = Field(default=1.0, ge=0, le=60)  # 0 embeds every sampled face
    detect_width_px: int = Field(default=640, ge=160, le=1920)
    max_zoom: float = Field(default=2.0, ge=1, le=3)
    skip_loop_filter: bool | Literal["auto"] = "auto"
    quick: bool = False  # decodes only a few pictures, whatever `sample_interval_s` is


class ResolveSettings(_Strict):
    """These act on the stored scan, so changing one costs seconds."""

    rho_max: float = Field(default=0.5, ge=0, lt=1)  # 1 would freeze belief after one frame
    admit_below: float = Field(default=0.6, gt=0, le=1)
    max_views: int = Field(default=8, ge=1, le=64)
    min_p_same_view: float = Field(default=0.25, ge=0, le=1)  # bounds n_eff once the views are full
    evidence_scale: float = Field(default=0.45, gt=0, le=10)
    film_weight: float = Field(default=1.5, ge=0, le=10)  # 0 names each track from the photos alone
    clothes_weight: float = Field(default=1.0, ge=0, le=10)
    stranger_prior: float = Field(default=0.5, gt=0, lt=1)
    min_probability: float = Field(default=0.6, ge=0, lt=1)
    max_gap_s: float = Field(default=1.5, ge=0, le=30)
    joint_naming: bool = True
    test_exchanges: bool = False


class Settings(ScanSettings, ResolveSettings):
    detector: str = Field(default="yunet", min_length=1)
    embedder: str = Field(default="sface", min_length=1)
    body_detector: str = Field(default="yolox", min_length=1)
    # The embedder's preprocessing. Left unset, it comes from the calibration.
    embedder_mean: float | None = None
    embedder_std: float | None = Field(default=None, gt=0)
    embedder_channels: Literal["rgb", "bgr"] | None = None
    threads: int = Field(default=0, ge=0, le=256)  # 0 uses every core

    def scan_values(self) -> dict[str, object]:
        """For a scan's key. `quick` is there only when it is set, so that earlier scans keep their keys."""
        return self.model_dump(include=set(ScanSettings.model_fields), exclude=set() if self.quick else {"quick"})
