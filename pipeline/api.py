"""The public Python API: a function for each command, and the core in memory. See docs/api.md."""

from calibration.model import Calibration
from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress, TerminalProgress
from pipeline.identity.discounter import EvidenceDiscounter
from pipeline.identity.in_memory import TrackedFace, resolve_tracks
from pipeline.identity.registry import TrackRegistry
from pipeline.processing.embedding import FaceEmbedder, load_calibration
from pipeline.records.cast import Actor
from pipeline.records.parameters import Parameters
from pipeline.records.results import Evidence, Identity, Result
from pipeline.records.scan import Face, Traits
from pipeline.workflows.batch import batch
from pipeline.workflows.calibrate import calibrate
from pipeline.workflows.correct import name
from pipeline.workflows.demo import demo
from pipeline.workflows.evaluate import evaluate
from pipeline.workflows.export import export
from pipeline.workflows.find import find
from pipeline.workflows.process import process
from pipeline.workflows.sweep import sweep

__all__ = [
    "Actor",
    "Calibration",
    "Evidence",
    "EvidenceDiscounter",
    "Face",
    "FaceEmbedder",
    "Identity",
    "Parameters",
    "Progress",
    "Result",
    "SceneActorsError",
    "TerminalProgress",
    "TrackRegistry",
    "TrackedFace",
    "Traits",
    "batch",
    "calibrate",
    "demo",
    "evaluate",
    "export",
    "find",
    "load_calibration",
    "name",
    "process",
    "resolve_tracks",
    "sweep",
]
