from pathlib import Path

import pytest

from pipeline import api
from pipeline.files.writing import write_all


@pytest.mark.parametrize(("refusals", "content"), [(3, "new"), (99, "old")])
def test_a_file_that_windows_will_not_replace_while_it_is_open_is_waited_for(refusals, content, tmp_path, monkeypatch):
    replace, waits_s = Path.replace, []

    def as_on_windows(partial, path):
        if len(waits_s) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(partial, path)

    (path := tmp_path / "actors.json").write_text("old")
    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("pipeline.files.writing.time.sleep", waits_s.append)
    if content == "new":
        write_all({path: "new"})
    else:
        with pytest.raises(api.SceneActorsError, match=r"actors\.json: cannot be written.*Close any program"):
            write_all({path: "new"})
    assert (path.read_text(), list(tmp_path.iterdir())) == (content, [path])
