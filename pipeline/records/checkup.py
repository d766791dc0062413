"""What `doctor` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Status = Literal["ok", "warning", "failed", "skipped"]  # only "failed" stops `process`


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    message: str  # what was found and, for a warning or a failure, what to mend


@dataclass
class Checkup:
    checks: list[Check] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    device: str | None = None  # where the models were tried
    detector_ms: float | None = None  # for a frame at the standard size, on one thread
    embedder_ms: float | None = None  # for a face, on one thread
    hardware_decoding: bool | None = None  # None if it was not tried

    @property
    def ok(self) -> bool:
        return all(check.status != "failed" for check in self.checks)

    def as_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}
