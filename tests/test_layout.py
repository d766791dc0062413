"""Imports go one way, and the manual lists what the code has."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter

import pytest

from pipeline.records.settings import Settings
from tests.weights import ROOT

# A place may import only from the rows below its own.
LAYERS = [
    {"__main__"},
    {"cli", "api"},
    {"app"},
    {"commands"},
    {"batch", "exports"},
    {"measure"},
    {"changes"},
    {"people"},
    {"upgrade"},
    {"film"},
    {"outputs", "sources"},
    {"scanning", "players"},
    {"video"},
    {"faces", "identity"},
    {"tracking", "files"},
    {"records"},
    {"text", "base"},
]
DEPTHS = {place: depth for depth, layer in enumerate(LAYERS) for place in layer}
PACKAGE = ROOT / "pipeline"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which this check cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_go_one_way():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).with_suffix("").parts[0]
        assert own in DEPTHS, f"{path} needs a place in LAYERS"
        for other in {name.split(".")[1] for name in imports(path) if name.startswith("pipeline.")} - {own}:
            assert DEPTHS[other] > DEPTHS[own], f"{path} imports {other}"


def test_calibration_never_imports_pipeline():
    used = {name.split(".")[0] for path in (ROOT / "calibration").rglob("*.py") for name in imports(path)}
    assert "pipeline" not in used


@pytest.mark.parametrize("folder", ["identity", "tracking"])
def test_decisions_see_no_files_pictures_or_models(folder):
    used = {name for path in (PACKAGE / folder).rglob("*.py") for name in imports(path)}
    assert used
    outside = {"pathlib", "os", "sqlite3", "cv2", "av", "onnx", "onnxruntime", "PIL"}
    assert not [name for name in used if name.split(".")[0] in outside or name.startswith("pipeline.files")]


def test_every_folder_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert {".".join(path.parent.relative_to(ROOT).parts) for path in PACKAGE.rglob("*.py")} <= set(listed)


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def test_every_setting_is_in_the_manual():
    documented = set(re.findall(r"^\| `(\w+)`", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE))
    assert set(Settings.model_fields) <= documented


def test_no_module_imports_itself_through_others():
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    used = {
        own: {each for name in imports(path) for each in (name, name.rpartition(".")[0])} for own, path in paths.items()
    }
    assert set(TopologicalSorter({own: used[own] & paths.keys() for own in paths}).static_order()) == set(paths)


def test_the_api_loads_no_slow_library_until_it_is_needed():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, pipeline.api; print(*sys.modules)"], text=True)
    assert not {"sklearn", "matplotlib", "flask", "scipy.optimize", "scipy.spatial", "onnx"} & set(loaded.split())
