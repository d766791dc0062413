"""The public Python API: a function for each command, taking the same options. See docs/api.md."""

from pipeline.errors import SceneActorsError
from pipeline.progress import Progress, TerminalProgress
from pipeline.results import Result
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
    "Progress",
    "Result",
    "SceneActorsError",
    "TerminalProgress",
    "batch",
    "calibrate",
    "demo",
    "evaluate",
    "export",
    "find",
    "name",
    "process",
    "sweep",
]
