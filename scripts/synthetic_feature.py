"""Write the stored scan of an imaginary feature film, for timing the resolve stage and the report.

python scripts/synthetic_feature.py OUT TRACKS && scene-actors name OUT

Faces are random vectors: a cast of 50 with a few leads, 100 recurring strangers, and a fifth one-off extras.
5,000 tracks make about two hours.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from calibration.signatures import unit
from pipeline.faces.models import SFACE
from pipeline.faces.pictures import jpeg
from pipeline.files.config import shipped_calibration
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs, StoredActor
from pipeline.records.cast import Actor
from pipeline.records.scan import HISTOGRAM_BINS, Face, Film, Observation, Segment, Tracklet, Traits
from pipeline.records.settings import Settings
from pipeline.scanning.scan_file import open_scan

CAST, STRANGERS, DIMENSIONS = 50, 100, 128
SHOT_S, SHOTS_IN_A_SCENE, FACES_IN_A_TRACK = 3.5, 20, 4
RNG = np.random.default_rng(0)


def directions(*shape: int) -> np.ndarray:
    return unit(RNG.normal(size=(*shape, DIMENSIONS)))


def faces_of(identity: np.ndarray, count: int, clarity: float) -> list[Face]:
    """`clarity` runs from 0 for a tiny face to 1 for a close-up."""
    likeness = 0.35 + 0.5 * clarity
    noise = unit(directions(1) + directions(count))  # part of it is shared by the whole shot
    traits = Traits(20 * 7**clarity, 0.3, 0.06 + 0.1 * clarity, 25, 7.5 + 4.5 * clarity)
    return [Face(vector, traits) for vector in unit(likeness * identity + np.sqrt(1 - likeness**2) * noise)]


def picture(side_px: int) -> bytes:
    return jpeg(
        cv2.resize(RNG.integers(0, 255, (side_px // 12, side_px // 12, 3), np.uint8), (side_px, side_px)), side_px
    )


def shot(start_s: float, identities: list[np.ndarray]) -> Segment:
    times_s = start_s + np.arange(0, SHOT_S, 0.25)
    tracklets = []
    for place, identity in enumerate(identities):
        faces = faces_of(identity, FACES_IN_A_TRACK, RNG.random())
        clothes = unit(np.tile(identity.clip(min=0), HISTOGRAM_BINS // DIMENSIONS))
        seen = tuple(Observation(times_s[3 * index], face, 1.0, clothes) for index, face in enumerate(faces))
        boxes = np.array([100 + 400 * place, 300, 120, 160]) + RNG.normal(0, 3, (len(times_s), 4))
        tracklets.append(Tracklet(times_s, boxes, np.ones(len(times_s)), seen))
    return Segment(start_s, start_s + SHOT_S, True, times_s, np.zeros((len(times_s) + 1, 2)), tuple(tracklets))


def write_feature(out: OutFolder, tracks: int, lead: np.ndarray | None = None, first_actor: int = 1) -> None:
    """A `lead` takes the largest part, and has no photo."""
    people = directions(CAST + STRANGERS)
    cast_faces = people[:CAST]
    if lead is not None:
        people = np.vstack([lead, people])
    fame = 1 / np.arange(1, len(people) + 1)
    out.path.mkdir(parents=True)
    with open_scan(out.scan_file("synthetic"), create=True) as stored:
        start_s = 0.0
        while tracks > 0:
            present = RNG.choice(people, 5, replace=False, p=fame / fame.sum())
            keyframe = picture(240)
            for _ in range(SHOTS_IN_A_SCENE):
                chosen = RNG.choice(present, RNG.integers(1, 5), replace=False)
                segment = shot(start_s, [directions(1)[0] if RNG.random() < 0.2 else each for each in chosen])
                start_s, tracks = segment.end_s, tracks - len(chosen)
                facts = {"complete": True, "film": asdict(Film(start_s, 1920, 1080, "24")), "warnings": []}
                seen = [observation for tracklet in segment.tracklets for observation in tracklet.observations]
                stored.append(segment, keyframe, {observation: picture(64) for observation in seen}, facts)
    calibration = shipped_calibration(SFACE.sha256)
    assert calibration
    cast = [Actor(f"Actor {n}", tuple(faces_of(face, 1, 1.0))) for n, face in enumerate(cast_faces, first_actor)]
    inputs = Inputs(
        film_path=str(out.path.absolute() / "synthetic.mp4"),
        film_sha256="",
        scan_key="synthetic",
        settings=Settings(),
        calibration=calibration,
        cast=[StoredActor.of(actor) for actor in cast],
        warnings=[],
        provenance={
            "detector": {"name": "none"},
            "embedder": {"name": "none"},
            "calibration": {"kind": calibration.kind},
        },
    )
    out.inputs_file.write_text(inputs.model_dump_json())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("tracks", type=int)
    arguments = parser.parse_args()
    write_feature(OutFolder(arguments.out), arguments.tracks)
