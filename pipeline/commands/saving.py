"""Store tracks from someone else's detector as an OUT, so that every command can read them."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from itertools import pairwise, zip_longest
from pathlib import Path

import numpy as np

from calibration.model import Calibration
from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT
from pipeline.faces.pictures import jpeg
from pipeline.film.claims import claim
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs, StoredActor
from pipeline.film.publishing import publish
from pipeline.film.resolving import LoadedFilm
from pipeline.identity.in_memory import TrackedFace, check_tracks
from pipeline.records.cast import Actor
from pipeline.records.parameters import Parameters
from pipeline.records.results import Result
from pipeline.records.scan import Film, Observation, Segment, Tracklet
from pipeline.records.settings import ResolveSettings, Settings
from pipeline.scanning.film import SCANNER_VERSION
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import printable
from pipeline.video.decode import probe

_PICTURE_PX, _PLACE_PX, _FRAME_S = 160, 100, 0.04


@plain_errors()
def save_tracks(
    out: str | Path,
    tracks: Sequence[TrackedFace],
    cast: Sequence[Actor],
    calibration: Calibration,
    parameters: Parameters | None = None,
    *,
    film: str | Path | None = None,
    cuts_s: Sequence[float] | None = None,
) -> Result:
    """Name the tracks as `resolve_tracks` does, and write them to the new folder `out`.

    `film` lets the app play them. Without `cuts_s`, a shot starts wherever a track does while no other is running.
    """
    check_tracks(tracks, cast, calibration)
    folder, settings = OutFolder(Path(out)), _settings(parameters or Parameters())
    if folder.film_record():
        raise SceneActorsError(f"{out}: holds a result already. Give a new folder.")
    last_s = max([0, *(track.last_s for track in tracks)]) + _FRAME_S
    shown = probe(Path(film)) if film else Film(last_s, 1280, 720, "25")
    if last_s > shown.duration_s + 1 or any(track.first_s < 0 for track in tracks):
        raise SceneActorsError(f"tracks: must lie between 0 and the film's end, at {shown.duration_s:g} s.")
    end_s = max(last_s, shown.duration_s)
    edges_s = sorted({0.0, end_s, *(s for s in (_gaps_s(tracks) if cuts_s is None else cuts_s) if 0 < s < end_s)})
    by_shot: list[list[TrackedFace]] = [[] for _ in edges_s[1:]]
    for index, track in sorted(enumerate(tracks), key=lambda each: each[1].first_s):
        if track.last_s > edges_s[shot := bisect_right(edges_s, track.first_s)]:
            raise SceneActorsError(f"tracks[{index}]: runs across the cut at {edges_s[shot]:g} s. Part it there.")
        by_shot[shot - 1].append(track)
    faces = b"".join(np.asarray(face.embedding).tobytes() for track in tracks for face in track.faces)
    digest = hashlib.sha256(faces).hexdigest()
    facts = {"complete": True, "film": asdict(shown), "warnings": [], "tracks_are_given": True}
    with folder.locked():
        record = claim(folder, Path(film), False, SILENT) if film else None
        folder.remove_scan(digest[:12])  # of a call that was stopped
        with open_scan(folder.scan_file(digest[:12]), create=True) as stored:
            for (start_s, past_s), own in zip(pairwise(edges_s), by_shot, strict=True):
                segment, pictures = _segment(start_s, past_s, own)
                stored.append(segment, b"", pictures, facts)
        inputs = Inputs(
            film_path=record.path if record else printable(folder.path.absolute() / "film"),
            film_sha256=record.sha256 if record else digest,
            film_record=record and record.portable(),
            scan_key=digest[:12],
            settings=settings,
            calibration=calibration,
            cast=list(map(StoredActor.of, cast)),
            warnings=calibration.warnings,
            provenance={
                "versions": {"scene-actors": version("scene-actors")},
                "detector": {"name": "your own"},
                "embedder": calibration.embedder.model_dump(),
                "calibration": {"kind": calibration.kind},
                "scanner": SCANNER_VERSION,
            },
        )
        return publish(LoadedFilm(folder, inputs), None, also={folder.inputs_file: inputs.model_dump_json()})[1]


def _settings(parameters: Parameters) -> Settings:
    settings = Settings(**parameters.model_dump(include=set(ResolveSettings.model_fields)))
    if Parameters.of(settings) != parameters:
        raise SceneActorsError("parameters: an OUT keeps only the resolve settings. Leave the others as they are.")
    return settings


def _gaps_s(tracks: Sequence[TrackedFace]) -> list[float]:
    starts_s, reached_s = [], -1.0
    for track in sorted(tracks, key=lambda track: track.first_s):
        starts_s += [track.first_s] if track.first_s > reached_s else []
        reached_s = max(reached_s, track.last_s)
    return starts_s


def _segment(start_s: float, end_s: float, tracks: Sequence[TrackedFace]) -> tuple[Segment, dict]:
    tracklets, pictures = [], dict[Observation, bytes]()
    for place, track in enumerate(tracks):
        # A correction finds its track by a point, so one with no boxes is given a place of its own.
        spare = [[track.first_s, 2 * _PLACE_PX * (place % 6), 2 * _PLACE_PX * (place // 6), _PLACE_PX, _PLACE_PX]]
        given = np.array(sorted(map(tuple, track.boxes)) or spare, float)
        times_s = np.unique([track.first_s, track.last_s, *given[:, 0].clip(track.first_s, track.last_s)])
        boxes = np.column_stack([np.interp(times_s, given[:, 0], side) for side in given[:, 1:].T])
        worn = zip_longest(track.faces, track.clothes[: len(track.faces)])
        seen = tuple(Observation(track.first_s, face, 1, clothes) for face, clothes in worn)
        pictures |= dict.fromkeys(seen, b"" if track.picture is None else jpeg(track.picture, _PICTURE_PX))
        tracklets.append(Tracklet(times_s, boxes, np.ones(len(times_s)), seen))
    times_s = np.unique([start_s, *(time_s for each in tracklets for time_s in each.times_s)])
    return Segment(start_s, end_s, True, times_s, np.zeros((len(times_s) + 1, 2)), tuple(tracklets)), pictures
