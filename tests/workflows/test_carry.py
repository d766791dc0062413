"""A correction keeps covering its face when another scan divides the track."""

from dataclasses import asdict, replace

import pytest

from pipeline import api
from pipeline.film.carry import pieces_for
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs, StoredActor
from pipeline.records.settings import Settings
from pipeline.scanning.scan_file import open_scan
from tests.synthetic import ANN, CALIBRATION, person, scan, tracklet

NEIGHBOUR = tracklet(person(1), left=600)
WHOLE = [[tracklet(person(0)), NEIGHBOUR]]
DIVIDED = [[tracklet(person(0), samples=slice(2)), tracklet(person(0), samples=slice(10, None)), NEIGHBOUR]]


def published(out, key, film):
    """As `process` does after a new scan."""
    with open_scan(out.scan_file(key), create=True) as stored:
        for segment in film.segments:
            seen = {observation: b"" for each in segment.tracklets for observation in each.observations}
            stored.append(segment, b"", seen, {"complete": True, "film": asdict(film.film), "warnings": []})
    named = {"name": "", "kind": ""}
    inputs = Inputs(
        film_path=str(out.path / "film.mp4"),
        film_sha256="",
        scan_key=key,
        settings=Settings(),
        calibration=CALIBRATION,
        cast=[StoredActor.of(ANN)],
        warnings=[],
        provenance=dict.fromkeys(("detector", "embedder", "calibration"), named),
    )
    inputs.pieces = pieces_for(out, inputs)
    out.inputs_file.write_text(inputs.model_dump_json())
    return api.name(out.path)


def on_the_left(result):
    return [track.actor for track in result.tracks if track.boxes[0][1] == 100]


@pytest.mark.parametrize(("answer", "names"), [({"reject": True}, []), ({"new_name": "Zed"}, ["Zed", "Zed"])])
def test_every_piece_keeps_the_answer_until_its_row_is_deleted(answer, names, tmp_path):
    out = OutFolder(tmp_path)
    published(out, "old", scan(*WHOLE))
    api.name(out.path, "track:1", **answer)
    typed = out.corrections_file.read_bytes()
    for key in ("new", "newer"):
        result = published(out, key, scan(*DIVIDED))
        assert (on_the_left(result), result.warnings) == (names, [])
        assert [track.corrected for track in result.tracks if track.boxes[0][1] == 600] == [False]
    assert out.corrections_file.read_bytes() == typed
    out.corrections_file.unlink()
    assert on_the_left(api.name(out.path)) == ["Ann", "Ann"]


def test_a_piece_beyond_a_new_boundary_is_reported_until_it_is_answered(tmp_path):
    out, two_shots = OutFolder(tmp_path), scan([tracklet(person(0))], [tracklet(person(0))])
    first, second = two_shots.segments
    published(out, "old", replace(two_shots, segments=(first, replace(second, opens_shot=False))))
    api.name(out.path, "track:1", reject=True)
    result = published(out, "new", two_shots)
    assert on_the_left(result) == ["Ann"]
    assert "Check the faces on the far side, at 0:00:02.0" in result.warnings[0]
    assert api.name(out.path, "track:1", "Ann").warnings == []
