"""0.1.0/ holds a test pattern, and the first release's scan of it with each preset. They are never edited."""

import shutil
from pathlib import Path

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder

STORED = Path(__file__).with_name("0.1.0")


@pytest.mark.parametrize("config", ["default", "fast", "thorough"])
def test_a_released_scan_is_still_found_by_its_key(config, models, tmp_path, no_decoding):
    """A new scan setting, or a new default, changes the key. Keep it out of the first scanner's."""
    out = OutFolder(shutil.copytree(STORED, tmp_path / "out"))
    assert api.process(STORED / "film.mkv", out=out.path, config=config).film.duration == pytest.approx(2, abs=0.01)
    assert all(path.read_bytes() == (out.path / path.name).read_bytes() for path in STORED.iterdir())


def test_a_rescan_removes_only_the_scan_that_it_replaces(models, tmp_path):
    out = OutFolder(shutil.copytree(STORED, tmp_path / "out"))
    backups = [shutil.copy(path, f"{path}.bak") for path in out.path.glob("scan-*.sqlite")]
    api.process(STORED / "film.mkv", out=out.path, rescan=True)
    assert sorted(map(str, out.path.glob("*.bak"))) == sorted(backups)
    kept = set(out.scan_keys()) & set(OutFolder(STORED).scan_keys())
    assert (len(kept), set(out.scan_keys()) - kept) == (2, {out.inputs().scan_key})
