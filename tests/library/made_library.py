"""Libraries of made-up films, written as `batch` leaves them but with no picture and no model."""

import hashlib
from dataclasses import asdict
from pathlib import Path

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs, StoredActor
from pipeline.film.publishing import publish
from pipeline.film.resolving import LoadedFilm
from pipeline.records.settings import Settings
from pipeline.scanning.scan_file import open_scan
from tests import synthetic
from tests.synthetic import CALIBRATION, close_ups, person, two_shots, views_of

_FIRST_SPARE, _SPARES = 20, 100


def add_film(top, title, people, cast=(), shots_each=3, calibration=CALIBRATION, together=False, ids=None):
    """`people` are numbers or directions. Each has close-ups of their own, and the first is seen longest."""
    seed = int(hashlib.sha256(title.encode()).hexdigest()[:8], 16)
    shots = []
    for place, who in enumerate(people):
        count, direction = shots_each + len(people) - place - 1, person(who) if isinstance(who, int) else who
        shots += close_ups(views_of(direction, count, _FIRST_SPARE + (seed + len(shots)) % (_SPARES - count)))
    if together:
        shots += two_shots([person(who) for who in people], len(people))
    scan, out = synthetic.scan(*shots or [[]]), OutFolder(top / f"{title}-actors")
    out.path.mkdir(parents=True, exist_ok=True)
    key = f"{len(out.scan_keys()):x}"
    with open_scan(out.scan_file(key), create=True) as stored:
        for segment in scan.segments:
            thumbnails = {seen: b"" for tracklet in segment.tracklets for seen in tracklet.observations}
            stored.append(segment, b"", thumbnails, {"complete": True, "film": asdict(scan.film), "warnings": []})
    inputs = Inputs(
        film_path=str(top.parent / "films" / title),
        film_sha256=hashlib.sha256(title.encode()).hexdigest(),
        scan_key=key,
        settings=Settings(),
        calibration=calibration,
        cast=[StoredActor.of(actor) for actor in cast],
        outside_ids=ids or {},
        warnings=[],
        provenance={"detector": {"name": "none"}, "embedder": {"name": "none"}, "calibration": {"kind": "photos"}},
    )
    with out.locked():
        publish(LoadedFilm(out, inputs), out.links(), also={out.inputs_file: inputs.model_dump_json()})
    return out.path


def names(top):
    """By film: its people's names, longest seen first."""
    outs = sorted(path.parent for path in top.rglob("actors.json"))
    return {out.name.removesuffix("-actors"): [p.name for p in OutFolder(out).result().people] for out in outs}


def lead(top):
    return {title: people[0] if people else "nobody" for title, people in names(top).items()}


def listed(top):
    """By id: the name, and the films' titles as one string."""
    return {p.id: (p.name, "".join(sorted(Path(film).name for film in p.films))) for p in api.people(top)}


def files(out):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in out.glob("[!.]*")}
