"""The clone's set-up, short of installing, which .ci/run does."""

import ast
import re
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from scripts import environment
from tests.weights import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def test_the_scripts_and_the_package_ask_for_the_same_pythons():
    allowed = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30)))
    assert environment.PYTHONS in (allowed, allowed[:-1])  # an Intel Mac lacks the last
    for page in ("README.md", "scripts/run.sh", "scripts/test.sh"):
        assert f"Python {allowed[0]} to {allowed[-1]}" in (ROOT / page).read_text("utf-8")


def test_another_python_is_told_what_to_install_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "PYTHONS", ["3.98", "3.99"])
    monkeypatch.setattr(environment, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(environment, "PROGRAMS", tmp_path / ".venv" / "bin")
    with pytest.raises(
        SystemExit, match=r"needs a 64-bit Python 3\.98 to 3\.99, and this is 3\.1.*Install Python 3\.99"
    ):
        environment.set_up()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["environment", "run", "test"])
def test_an_old_python_can_read_as_far_as_that_message(name):
    assert ast.parse((ROOT / "scripts" / f"{name}.py").read_bytes(), feature_version=(3, 6)).body


def test_a_failed_install_says_why_and_leaves_no_environment_behind(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(environment, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(environment, "_is_supported", lambda python: python == environment.sys.executable)
    monkeypatch.setattr(environment, "_make_venv", lambda _: environment.VENV.mkdir())
    monkeypatch.setattr(environment, "PROGRAMS", tmp_path / ".venv" / "bin")
    popen = subprocess.Popen
    failing = [environment.sys.executable, "-c", "print('Collecting av\\nDownloading av (9 MB)'); exit('No route')"]
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: popen(failing, **options))
    with pytest.raises(SystemExit, match="the set-up failed"):
        environment.set_up()
    assert re.search(r"about \d+ MB\.\n  Downloading av \(9 MB\)\n.*No route", capsys.readouterr().err, re.DOTALL)
    assert not list(tmp_path.iterdir())


def test_every_requirement_is_pinned_to_a_version_that_it_allows():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [re.match(r"([\w-]+)==(\S+)", line).groups() for line in lines if not line.startswith("#")]
    extras = [each for listed in PROJECT["optional-dependencies"].values() for each in listed]
    assert all(">=" in each for each in PROJECT["dependencies"])  # .ci/run installs these lower bounds
    for wanted in map(Requirement, [*PROJECT["dependencies"], *extras]):
        pinned = [pin for name, pin in pins if name == wanted.name]
        assert pinned and all(pin in wanted.specifier for pin in pinned), f"Run scripts/lock.sh for {wanted}."


def test_the_changelog_opens_with_this_version():
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)[1] == PROJECT["version"]
