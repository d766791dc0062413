"""Imports go one way, and the manual lists what the code has."""

import ast
import re

from pipeline.settings import Settings
from tests.weights import ROOT

MIDDLE = {"vision", "identity", "store", "output", "evaluation"}
RANKS = {"__main__": 5, "cli": 4, "api": 4, "workflows": 3} | dict.fromkeys(MIDDLE, 2)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_go_one_way():
    for path in (ROOT / "pipeline").rglob("*.py"):
        own = path.relative_to(ROOT / "pipeline").with_suffix("").parts[0]
        for other in {name.split(".")[1] for name in imports(path) if name.startswith("pipeline.")} - {own}:
            assert RANKS.get(other, 0) < RANKS.get(own, 1), f"{path} imports {other}"
    assert not [
        name for path in (ROOT / "calibration").glob("*.py") for name in imports(path) if name.startswith("pipeline")
    ]


def test_identity_sees_no_files_pictures_or_models():
    used = {name.split(".")[0] for path in (ROOT / "pipeline" / "identity").glob("*.py") for name in imports(path)}
    assert not used & {"pathlib", "os", "sqlite3", "cv2", "av", "onnx", "onnxruntime", "PIL"}


def test_every_setting_is_in_the_manual():
    documented = set(re.findall(r"^\| `(\w+)`", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE))
    assert set(Settings.model_fields) <= documented
