"""A finished OUT for a hand-made scan, with no film or model."""

from dataclasses import asdict
from pathlib import Path

from pipeline import api
from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs, StoredActor
from pipeline.records.settings import Settings
from pipeline.scanning.scan_file import open_scan
from tests.synthetic import ANN, CALIBRATION


def corrections_text(corrections):
    """A file that names no film, and has no history."""
    return CorrectionsFile.of_text(Path()).with_entries(list(map(Entry, corrections))).content().decode()


def read_corrections(path):
    return CorrectionsFile.read(path).in_force()


def synthetic_out(path, film, sha256="a" * 64, cast=(ANN,)):
    path.mkdir()
    out = OutFolder(path)
    with open_scan(out.scan_file("key"), create=True) as stored:
        for segment in film.segments:
            seen = {observation: b"" for each in segment.tracklets for observation in each.observations}
            seen |= dict.fromkeys(segment.bodies, b"")
            stored.append(segment, b"", seen, {"complete": True, "film": asdict(film.film), "warnings": []})
    inputs = Inputs(
        film_path=f"/films/{path.name}.mp4",
        film_sha256=sha256,
        scan_key="key",
        settings=Settings(),
        calibration=CALIBRATION,
        cast=list(map(StoredActor.of, cast)),
        warnings=[],
        provenance={model: {"name": "", "kind": ""} for model in ("detector", "embedder", "calibration")},
    )
    if any(segment.bodies for segment in film.segments):
        inputs.provenance["body_detector"] = {"name": "made"}
    out.inputs_file.write_text(inputs.model_dump_json())
    api.name(path)
    return path


def with_doubts(out):
    """The demo's faces are too plain to be asked about, so each counts for less."""
    inputs = OutFolder(out).inputs()
    weaker = inputs.model_copy(update={"settings": inputs.settings.model_copy(update={"evidence_scale": 0.2})})
    OutFolder(out).inputs_file.write_text(weaker.model_dump_json())
    api.name(out)
    return out
