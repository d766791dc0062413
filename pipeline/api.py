"""The public Python API: a function for each command, and the core in memory. See docs/api.md."""

from typing import TYPE_CHECKING

from calibration.curves import Curve
from calibration.model import Calibration, EmbedderIdentity, HeldOutReport, Preprocessing
from calibration.signatures import SignatureModel
from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress, TerminalProgress
from pipeline.batch.command import BatchOutcome, batch
from pipeline.changes.command import history, name
from pipeline.changes.erasing import erase
from pipeline.commands.demo import demo
from pipeline.commands.doctor import doctor
from pipeline.commands.embedding import FaceEmbedder, load_calibration, traits
from pipeline.commands.find import SharedAppearance, SharedScene, find, find_appearances
from pipeline.commands.people import people
from pipeline.commands.player import player
from pipeline.commands.process import process
from pipeline.commands.saving import save_tracks
from pipeline.exports.command import export
from pipeline.identity.discounter import EvidenceDiscounter, Verdict
from pipeline.identity.in_memory import TrackedFace, resolve_tracks
from pipeline.identity.registry import TrackRegistry, TrackState, View
from pipeline.measure.calibrate import calibrate
from pipeline.measure.compare import compare
from pipeline.measure.evaluate import evaluate
from pipeline.measure.sweep import sweep
from pipeline.records.annotations import Boundary, Change, Correction, Label
from pipeline.records.calibration_report import CalibrationReport, TradeOff
from pipeline.records.cast import Actor
from pipeline.records.checkup import Check, Checkup
from pipeline.records.comparison import Comparison
from pipeline.records.library import LibraryChange, LibraryPerson, NameChange, Naming
from pipeline.records.parameters import BodyCues, Parameters
from pipeline.records.results import (
    Appearance,
    BodyEvidence,
    BodyTrack,
    Candidate,
    CastMember,
    Evidence,
    FilmInfo,
    Identity,
    Person,
    Result,
    Scene,
    Shot,
    StereoInfo,
    Track,
)
from pipeline.records.scan import Face, Traits
from pipeline.records.scores import BoundaryScore, Counts, Evaluation, InFrameScore, ShotScore, Sweep, SweepRow
from pipeline.records.verdicts import Corrected, Difference, Sample

if TYPE_CHECKING:
    from pipeline.app.server import serve
else:

    def __getattr__(name: str) -> object:
        """The web app is slow to import, and few programs need it."""
        if name != "serve":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pipeline.app.server import serve

        return serve


__all__ = [
    "Actor",
    "Appearance",
    "BatchOutcome",
    "BodyCues",
    "BodyEvidence",
    "BodyTrack",
    "Boundary",
    "BoundaryScore",
    "Calibration",
    "CalibrationReport",
    "Candidate",
    "CastMember",
    "Change",
    "Check",
    "Checkup",
    "Comparison",
    "Corrected",
    "Correction",
    "Counts",
    "Curve",
    "Difference",
    "EmbedderIdentity",
    "Evaluation",
    "Evidence",
    "EvidenceDiscounter",
    "Face",
    "FaceEmbedder",
    "FilmInfo",
    "HeldOutReport",
    "Identity",
    "InFrameScore",
    "Label",
    "LibraryChange",
    "LibraryPerson",
    "NameChange",
    "Naming",
    "Parameters",
    "Person",
    "Preprocessing",
    "Progress",
    "Result",
    "Sample",
    "Scene",
    "SceneActorsError",
    "SharedAppearance",
    "SharedScene",
    "Shot",
    "ShotScore",
    "SignatureModel",
    "StereoInfo",
    "Sweep",
    "SweepRow",
    "TerminalProgress",
    "Track",
    "TrackRegistry",
    "TrackState",
    "TrackedFace",
    "TradeOff",
    "Traits",
    "Verdict",
    "View",
    "batch",
    "calibrate",
    "compare",
    "demo",
    "doctor",
    "erase",
    "evaluate",
    "export",
    "find",
    "find_appearances",
    "history",
    "load_calibration",
    "name",
    "people",
    "player",
    "process",
    "resolve_tracks",
    "save_tracks",
    "serve",
    "sweep",
    "traits",
]
