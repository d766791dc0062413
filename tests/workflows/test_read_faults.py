"""A fault of reading stops the run and leaves no trace in the result. Damage in the data is finished with."""

import errno
import hashlib
import os
import shutil
import signal
from contextlib import closing
from dataclasses import replace

import pytest

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.files.reading import content_hash
from pipeline.film.claims import claim
from pipeline.film.folder import OutFolder
from pipeline.scanning.film import crowd_warnings
from pipeline.scanning.scan_file import ScanFile
from pipeline.scanning.segment import SegmentScanner
from pipeline.video.decode import DecodeOptions, Decoder, probe
from pipeline.video.film_file import FilmFile
from pipeline.video.shots import segments
from tests.support import ffmpeg

LASTING = 10**9


@pytest.fixture(scope="module")
def films(film, tmp_path_factory):
    """Large enough that opening one does not read it all."""
    folder = tmp_path_factory.mktemp("films")
    steady_rate = "-b:v 1M -minrate 1M -maxrate 1M -bufsize 100k -x264-params nal-hrd=cbr"
    mkv = ffmpeg("-i", film, f"-vf scale=320:180 -preset ultrafast -g 12 {steady_rate}", folder / "film.mkv")
    return {
        "mkv": mkv,
        "mp4": ffmpeg("-i", mkv, "-c copy -movflags +faststart", folder / "film.mp4"),
        "ts": ffmpeg("-i", mkv, "-c copy", folder / "film.ts"),
    }


def after_each_segment(monkeypatch, act):
    append = ScanFile.append
    monkeypatch.setattr(ScanFile, "append", lambda *arguments: (append(*arguments), act()))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("error", [errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, None])
@pytest.mark.parametrize("failures", [1, LASTING])
def test_no_demuxer_hides_a_fault(suffix, error, failures, films, share, capfd):
    decoder = Decoder(films[suffix], DecodeOptions(threads=1))
    share.error, share.failures = error, failures
    cause = os.strerror(error) if error else "it ends before its stated size"
    with pytest.raises(api.SceneActorsError, match=rf"film\.{suffix}: cannot be read \({cause}\)"):
        list(decoder.clock)
    assert (decoder.damage.stretches, capfd.readouterr().err) == ([], "")


def test_a_fault_in_the_header_is_not_called_damage(films, share):
    share.from_share, share.failures = 0, 1
    with pytest.raises(api.SceneActorsError, match="cannot be read"):
        probe(films["mp4"])


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_the_next_run_carries_on_to_the_unbroken_result(suffix, films, cast, share, notes, tmp_path, monkeypatch):
    unbroken, out = api.process(films[suffix], cast, tmp_path / "whole"), tmp_path / "out"
    share.from_share = 0.92
    with monkeypatch.context() as patch:
        # Once the film is open, since opening it reads its end.
        patch.setattr("pipeline.scanning.film.segments", lambda *a: setattr(share, "failures", LASTING) or segments(*a))
        with pytest.raises(api.SceneActorsError, match="cannot be read"):
            api.process(films[suffix], cast, out, settings={"threads": 1})
    assert not (out / "actors.json").exists()
    share.failures = 0
    assert api.process(films[suffix], cast, out, progress=notes) == unbroken
    assert "Resuming the scan at 0:00:02." in notes


def test_batch_fails_the_film_and_tries_it_again(films, share, tmp_path):
    (library := tmp_path / "library").mkdir()
    shutil.copy(films["mkv"], library)
    share.failures = 1
    assert "cannot be read" in api.batch(library, tmp_path / "out").failed["film.mkv"]
    again = api.batch(library, tmp_path / "out")
    assert (again.processed, again.failed, again.damaged_scans) == (["film.mkv"], {}, [])


def test_a_film_still_being_copied_is_not_stored_as_truncated(films, tmp_path, monkeypatch):
    whole, copy = films["mkv"].read_bytes(), tmp_path / "copy.mkv"
    copy.write_bytes(whole[: len(whole) // 2])
    with monkeypatch.context() as patch:
        after_each_segment(patch, lambda: copy.write_bytes(whole))
        with pytest.raises(api.SceneActorsError, match=r"copy\.mkv: changed while it was read"):
            api.process(copy, out=tmp_path / "out")
    result = api.process(copy, out=tmp_path / "out")
    assert (result.warnings, len(result.shots), len(OutFolder(tmp_path / "out").scan_keys())) == ([], 7, 1)


def test_a_short_read_is_not_taken_for_another_film(film, out, tmp_path, share, monkeypatch):
    before = {path: path.read_bytes() for path in out.glob("[a-z]*")}
    share.failures, share.error = 1, None
    with pytest.raises(api.SceneActorsError, match="ends before its stated size"):
        claim(OutFolder(out), shutil.copy(film, tmp_path / "film.mp4"), True, SILENT)
    assert {path: path.read_bytes() for path in out.glob("[a-z]*")} == before
    monkeypatch.setattr(hashlib, "file_digest", lambda file, name: hashlib.new(name, file.read(999)))
    with pytest.raises(OSError, match="ends before its stated size"):
        content_hash(film)


def test_corrections_come_back_with_their_film(film, clip, out):
    api.name(out, 6, "Kept")
    claim(OutFolder(out), clip, True, SILENT)
    assert OutFolder(out).corrections() == []
    claim(OutFolder(out), film, True, SILENT)
    assert {correction.name for correction in OutFolder(out).corrections()} == {"Kept"}


def test_ctrl_c_during_a_read_is_not_swallowed(films, monkeypatch):
    decoder, read = Decoder(films["mkv"], DecodeOptions(threads=1)), FilmFile._opened
    signals = [signal.SIGINT]
    monkeypatch.setattr(
        FilmFile, "_opened", lambda file: (signals and signal.raise_signal(signals.pop()), read(file))[1]
    )
    with closing(decoder), pytest.raises(KeyboardInterrupt):
        list(decoder.clock)


def test_crowds_are_warned_of_across_a_resume_and_are_not_damage(clip, notes, tmp_path, monkeypatch):
    scan, skipped = SegmentScanner.__call__, {0: ((0.25, 0.5), (1.75, 2.0)), 2: ((2.0, 2.5),)}
    monkeypatch.setattr(
        SegmentScanner, "__call__", lambda own, part: replace(scan(own, part), crowded=skipped[part.start_s])
    )

    def stop():
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        after_each_segment(patch, stop)
        api.process(clip, out=tmp_path)
    assert api.process(clip, out=tmp_path).warnings == [
        f"The film has more than 500 faces in a frame, the limit, from {times}; that stretch was skipped."
        for times in ("0:00:00.25 to 0:00:00.50", "0:00:01.75 to 0:00:02.50")
    ]
    api.process(clip, out=tmp_path, rescan=True, progress=notes)
    assert "Using the stored scan" in notes
    assert "--rescan" not in notes


def test_many_crowds_make_few_warnings():
    warnings = crowd_warnings([(10 * n, 10 * n + 1) for n in range(50)])
    assert warnings[20:] == [
        "30 more stretches have more than 500 faces in a frame, the limit, between 0:03:20 and 0:08:11."
    ]
