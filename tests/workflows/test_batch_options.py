"""What a DIR remembers, dry runs, and the summary."""

import json
import shutil
from pathlib import Path

import pytest

from pipeline import api
from pipeline.batch.estimate import read_paces
from pipeline.batch.remembered import recall
from pipeline.cli.batch_summary import run_lines
from pipeline.files.batch_options import BatchOptions, read_batch_options
from pipeline.film.folder import OutFolder
from tests.support import cli, needs_linux

pytestmark = pytest.mark.usefixtures("made_scans")


@pytest.fixture
def library(clip, tmp_path):
    (tmp_path / "library").mkdir()
    shutil.copy(clip, tmp_path / "library/a.mp4")
    return tmp_path / "library"


@pytest.fixture
def remember(tmp_path):
    """The options of a run that is given these, which are then remembered."""

    def remember(*forget, **given):
        recalled = recall(tmp_path / "out", given, forget)
        recalled.remember(tmp_path / "out")
        return recalled.options

    return remember


def state(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in [folder, *folder.rglob("*")]}


def test_a_second_run_needs_no_flags(library, cast, tmp_path):
    shutil.copytree(cast, tmp_path / "cast")
    flags = ["--cast", "cast", "--config", "fast", "--set", "max-views=6", "--set", "threads=1", "--subtitles"]
    assert cli("batch", "library", "--out", "out", *flags, "--device", "cpu", cwd=tmp_path).returncode == 0
    (subtitles := library / "a.Actors.und.vtt").unlink()
    again = cli("batch", "--out", tmp_path / "out")
    assert "0 processed, 1 skipped as finished, 0 failed" in again.stdout
    assert f"{library} --cast {tmp_path / 'cast'} --config fast --set max_views=6 --subtitles\n" in again.stderr
    subtitles.unlink()

    assert api.batch(library, tmp_path / "out").skipped == ["a.mp4"]  # its subtitles=False writes none
    assert not subtitles.exists() and read_batch_options(tmp_path / "out")[0].subtitles
    assert "1 skipped" in cli("batch", library, "--out", tmp_path / "out", "--no-subtitles").stdout
    assert not subtitles.exists() and not read_batch_options(tmp_path / "out")[0].subtitles


def test_what_is_given_replaces_what_is_remembered(remember, tmp_path):
    remember(library=tmp_path, config="fast", extras=True, settings={"max_views": "6", "rho_max": 0.4})
    options = remember(config="thorough", extras=False, settings={"max_views": 7, "threads": 1})
    assert options == BatchOptions(library=str(tmp_path), config="thorough", settings={"max_views": 7, "rho_max": 0.4})


def test_each_option_can_be_forgotten(remember, tmp_path):
    everything = {
        **dict.fromkeys(("library", "cast", "models"), tmp_path),
        **{"jellyfin": "http://server.invalid", "path_maps": {"/a": tmp_path}, "config": "fast", "calibration": "film"},
        **{"settings": {"detector": "buffalo_l", "max_views": 6}, "subtitles": True, "extras": True},
    }
    for name, flag in {**{name: name for name in everything}, "path_maps": "--map-path", "settings": "set"}.items():
        before = remember(**everything).model_dump(exclude_defaults=True)
        assert before.keys() - remember(flag).model_dump(exclude_defaults=True).keys() - {"subtitles"} <= {name}
        assert not getattr(read_batch_options(tmp_path / "out")[-1], name)
    remember(**everything)
    assert remember("detector").settings == {"max_views": 6}
    assert remember("all", config="fast") == BatchOptions(library=str(tmp_path), config="fast")
    with pytest.raises(api.SceneActorsError, match='Did you mean "cast"'):
        remember("casts")


@needs_linux
def test_files_are_remembered_by_their_full_paths(remember, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("my.toml", "my.onnx", "my.json"):
        Path(name).touch()
    Path(odd := "caf\udce9").mkdir()
    remember(library=odd, config="my.toml", calibration="my.json", settings={"embedder": "my.onnx"})
    monkeypatch.chdir("/")
    options = remember()
    paths = (options.library, options.config, options.calibration, options.settings["embedder"])
    assert paths == tuple(str(tmp_path / name) for name in (odd, "my.toml", "my.json", "my.onnx"))


def test_a_cast_that_is_gone_stops_the_run(remember, tmp_path):
    remember(library=tmp_path, cast=tmp_path / "unmounted")
    with pytest.raises(api.SceneActorsError, match=r"unmounted: is gone.*--forget cast"):
        remember()
    assert remember("cast").cast is None


@pytest.mark.parametrize(
    "bad", [{"cast": "no such folder"}, {"config": "fsat"}, {"embedder": "none"}, {"settings": {"max_views": 0}}]
)
def test_bad_options_are_not_remembered(bad, remember, library, tmp_path):
    good = remember(library=library, config="fast")
    with pytest.raises(api.SceneActorsError):
        api.batch(library, tmp_path / "out", **bad)
    assert read_batch_options(tmp_path / "out") == [good]


@pytest.mark.parametrize(("text", "message"), [("{", "damaged.*--forget all"), ('{"format_version": 99}', "newer")])
def test_a_file_that_cannot_be_read_is_not_passed_over(text, message, remember, tmp_path):
    with pytest.raises(api.SceneActorsError, match="remembers no library"):
        remember()
    remember(library=tmp_path)
    (tmp_path / "out/batch.json").write_text(text)
    with pytest.raises(api.SceneActorsError, match=message):
        remember(library=tmp_path)
    assert remember("all", library=tmp_path) == BatchOptions(library=str(tmp_path))


def test_each_library_has_its_own_options(remember, tmp_path):
    one, two, moved = (tmp_path / name for name in ("one", "two", "moved"))
    one.mkdir()
    two.mkdir()
    first = remember(library=one, config="fast", subtitles=True)
    assert remember(library=two) == BatchOptions(library=str(two), config="fast")
    remember(config="thorough")
    assert remember(library=one) == first
    one.rename(moved)
    assert remember(library=moved) == first.model_copy(update={"library": str(moved)})


def test_libraries_that_share_a_folder_keep_their_own_results(library, tmp_path):
    out, other = tmp_path / "out", shutil.copytree(library, tmp_path / "other")
    with (other / "a.mp4").open("ab") as file:
        file.write(b"\0\0\0\x08free")
    assert api.batch(library, out).processed == ["a.mp4"]
    assert api.batch(other, out).processed == ["other/a.mp4"]
    assert OutFolder(out / "a.mp4-actors").summary().film.path == str(library / "a.mp4")
    assert (api.batch(library, out).skipped, api.batch(other, out).skipped) == (["a.mp4"], ["other/a.mp4"])


def test_a_film_keeps_its_results_when_a_folder_of_the_library_is_run(library, tmp_path):
    (library / "Show").mkdir()
    (library / "a.mp4").rename(library / "Show/a.mp4")
    api.batch(library, tmp_path / "out")
    assert api.batch(library / "Show", tmp_path / "out").skipped == ["Show/a.mp4"]


def test_extras_are_counted_and_can_be_had(library, tmp_path):
    (library / "a.mp4").rename(library / "a-trailer.mp4")
    with pytest.raises(api.SceneActorsError, match=r"(?s)no films were found.*Skipped 1 .*a-trailer.mp4.*--extras"):
        api.batch(library, tmp_path / "out")
    assert api.batch(library, tmp_path / "out", extras=True).processed == ["a-trailer.mp4"]
    assert api.batch(library, tmp_path / "out").skipped == ["a-trailer.mp4"]


def test_a_dry_run_lists_everything_and_writes_nothing(library, tmp_path):
    out = tmp_path / "out"
    first = api.batch(library, out, dry_run=True)
    assert list(first.expected_s) == ["a.mp4"] and "default rates" in first.notes[-1] and not out.exists()

    api.batch(library, out)
    for name in ("b.mp4", "a-trailer.mp4"):
        shutil.copy(library / "a.mp4", library / name)
    (library / "broken.mkv").write_text("not a film")
    before = state(tmp_path)
    run = cli("batch", library, "--out", out, "--dry-run", "--prune", "--rescan", "--subtitles")
    assert state(tmp_path) == before
    for part in ("Would process (1):\n  b.mp4  (", "Finished (1):\n  a.mp4\n", "Skipped (1):\n  a-trailer.mp4  ("):
        assert part in run.stdout
    assert "1 to process, 1 finished, 1 skipped, 1 would fail.\nEstimate: " in run.stdout and "--extras" in run.stdout


def test_the_estimate_learns_from_earlier_runs(library, cast, tmp_path):
    out = tmp_path / "out"
    api.batch(library, out)
    shutil.copy(library / "a.mp4", library / "b.mp4")
    (pace,) = read_paces(out).values()
    outcome = api.batch(library, out, cast=cast, dry_run=True)
    assert outcome.expected_s["b.mp4"] == pytest.approx(pace.taken_s, rel=0.02)
    assert outcome.expected_bytes == {"a.mp4": 0, "b.mp4": pytest.approx(pace.taken_bytes, rel=0.02)}
    other_settings = api.batch(library, out, config="thorough", dry_run=True)
    assert other_settings.expected_bytes["a.mp4"] > 0 and "default rates" in other_settings.notes[-1]


def test_a_dry_run_downloads_no_model(library, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.faces.models._download", lambda *_: pytest.fail("a model was downloaded"))
    outcome = api.batch(library, tmp_path / "out", models=tmp_path / "models", dry_run=True)
    assert "sface and yunet would be downloaded" in outcome.notes[0]
    assert list(tmp_path.iterdir()) == [library]


def test_a_large_library_has_a_short_summary():
    titles = [f"{number}.mkv" for number in range(2000)]
    outcome = api.BatchOutcome(
        Path("index.html"),
        without_photo=dict.fromkeys(titles, titles),
        left_out={"recycle bin": titles},
        failed=dict.fromkeys(titles, "The portrait of Ann could not be fetched."),
        moved=dict(zip(titles, titles, strict=True)),
        gone=titles,
        repaired=titles,
        notes=titles,
    )
    text = "\n".join(run_lines(outcome))
    assert len(text) < 2500
    assert "And 1990 more films that lack a photo" in text and "Skipped 2000 (recycle bin)" in text
    assert "2000 films are gone" in text and "--prune" in text and "--extras" not in text


def test_the_first_stored_formats_open():
    samples = Path(__file__).parent.parent / "fixtures/0.2.2"
    stored = json.loads((samples / "batch.json").read_bytes())["libraries"]
    assert [options.model_dump(include=set(stored[0])) for options in read_batch_options(samples)] == stored
    assert [(pace.films, pace.taken_s) for pace in read_paces(samples).values()] == [(2, 30)]


def test_a_name_with_no_room_for_the_suffix_is_shortened(library, tmp_path):
    (library / "a.mp4").rename(library / f"{'千' * 83}a.mp4")
    (library / f"{'千' * 83}b.mp4").touch()
    first = api.batch(library, tmp_path / "out")
    assert (len(first.processed), len(first.failed)) == (1, 1)
    assert api.batch(library, tmp_path / "out").skipped == first.processed
