"""Carry the user's work over to another encode of the same cut, as when Radarr or Tdarr replaces a film's file.

The old scan is removed before the new one starts, so the faces that tell the two are one are kept in the meantime.
Time and place alone would not do: another take of an interview has a different face at the same spot.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress, product

import numpy as np
from pydantic import BaseModel

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.writing import DamagedFile, read_versioned, write_all
from pipeline.film.carry import on_player_clock, on_present_clock
from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import StoredFace
from pipeline.film.record import film_tag
from pipeline.film.resolving import LoadedFilm
from pipeline.records.annotations import Correction, Point
from pipeline.records.library import FilmLinks
from pipeline.records.scan import Face, face_arrays
from pipeline.text.clock import clock
from pipeline.text.lists import counted, some
from pipeline.text.names import printable
from pipeline.tracking.tracklets import FaceTrack

FORMAT_VERSION = 1
_SAMPLED_TRACKS = 200
_MIN_SHARE_FOUND = 0.6  # of the sample. Another encode loses some small faces, and another cut most of them
_MIN_SHARE_IN_EACH_QUARTER = 0.3  # or else a scene was put in or taken out
MAX_SHIFT_S, _SHIFT_STEP_S, _SHIFTS_TRIED = 60, 0.04, 3  # a release may have another logo in front


class _Seen(BaseModel):
    at: Point  # on the player's clock, in the whole frame
    face: StoredFace | None  # None for a body


class Replaced(BaseModel):
    """.replaced.json: what is kept of a film until the one that took its place has been scanned."""

    format_version: int = FORMAT_VERSION
    frame_px: tuple[int, int]
    embedder: str
    cuts_s: list[float]
    sample: list[_Seen]
    corrections: str  # the file's text
    corrected: list[_Seen]  # one for each of its entries
    links: FilmLinks | None


def remember_faces(out: OutFolder) -> None:
    """Under the lock, before a film's results make way. A half-copied film must not replace the record."""
    if out.corrections_file.exists() or (out.library_file.exists() and not out.replaced_file.exists()):
        with suppress(SceneActorsError, OSError):  # the corrections are set aside in any case
            film, table, links = LoadedFilm(out), out.corrections_table(), out.links()
            tracks, scanned = [track for track in film.timeline.tracks if track.tracklet.observations], film.scan.film
            faces = {track.id: StoredFace.of(_clearest(track)) for track in tracks}
            points = on_player_clock([entry.correction for entry in table.entries], film.inputs)
            kept = Replaced(
                frame_px=scanned.frame_px,
                embedder=film.inputs.calibration.embedder.sha256,
                cuts_s=[shot.start_s for shot in film.timeline.shots],
                sample=[
                    _Seen(at=_middle(track, scanned.to_frame), face=faces[track.id])
                    for track in tracks[:: 1 + len(tracks) // _SAMPLED_TRACKS]
                ],
                corrections=table.text,
                corrected=[
                    _Seen(at=point.spot, face=faces.get(landing.track) if landing else None)
                    for point, landing in zip(points, film.landings(table.entries), strict=True)
                ],
                links=links and on_present_clock(links, scanned.start_s, film.inputs),
            )
            write_all({out.replaced_file: kept.model_dump_json()})


def carry_over(film: LoadedFilm, progress: Progress) -> None:
    """Under the lock, between a film's scan and its first result."""
    out = film.out
    if out.result_file.exists() or not out.replaced_file.exists():
        return
    with suppress(DamagedFile), out.editing():
        old = read_versioned(out.replaced_file, Replaced, FORMAT_VERSION, "record of a replaced film", "")
        if out.corrections_file.exists():  # a film has come back to its own
            out.replaced_file.unlink()
        elif old.embedder == film.inputs.calibration.embedder.sha256 and (placing := _placing(old, film)):
            _write(old, film, placing, progress)
            out.replaced_file.unlink()
        elif old.corrected:
            progress.outcome(f"{printable(out.path)}: this is not the same cut, so the old corrections are not used.")


@dataclass(frozen=True)
class _Placing:
    """From the old encode's points to the new one's. It may be scaled, and have bars added or cropped."""

    shift_s: float
    scales: tuple[float, float]
    old_px: tuple[int, int]
    new_px: tuple[int, int]

    def moved(self, point: Point) -> Point:
        x, y = (np.subtract(point[1:], np.divide(self.old_px, 2)) * self.scales + np.divide(self.new_px, 2)).clip(min=0)
        return max(0, point[0] + round(1000 * self.shift_s)), round(x), round(y)


def _placing(old: Replaced, film: LoadedFilm) -> _Placing | None:
    """The one under which most of the old faces are found again, if enough are."""
    new_px = film.scan.film.frame_px
    across, down = np.divide(new_px, old.frame_px).tolist()
    gaps_s = np.subtract.outer([shot.start_s for shot in film.timeline.shots], old.cuts_s)
    votes = Counter(np.rint(gaps_s[np.abs(gaps_s) <= MAX_SHIFT_S] / _SHIFT_STEP_S).tolist())
    shifts_s = [0, *(steps * _SHIFT_STEP_S for steps, _ in votes.most_common(_SHIFTS_TRIED))]
    scales = dict.fromkeys([(across, down), (across, across), (down, down), (1, 1)])
    placings = [
        _Placing(shift_s, scale, old.frame_px, new_px) for shift_s, scale in product(dict.fromkeys(shifts_s), scales)
    ]
    found = {placing: _found_again(old.sample, placing, film) for placing in placings}
    best = max(placings, key=lambda placing: found[placing].sum())
    if not old.sample or (found[best] > 0).mean() < _MIN_SHARE_FOUND:
        return None
    quarters = [each for each in np.array_split(found[best] > 0, 4) if len(each) > 2]
    return best if all(each.mean() >= _MIN_SHARE_IN_EACH_QUARTER for each in quarters) else None


def _found_again(seen: Sequence[_Seen], placing: _Placing, film: LoadedFilm) -> np.ndarray:
    """For each: 0 if the same face is not at its new point, and otherwise up to 1, the nearer its centre is."""
    points = (placing.moved(each.at) for each in seen)
    landings = film.landings([Entry(Correction(time_ms / 1000, x, y, "unknown")) for time_ms, x, y in points])
    tracks, calibration = {track.id: track for track in film.timeline.tracks}, film.inputs.calibration
    scores = np.zeros(len(seen))
    for row, (each, landing) in enumerate(zip(seen, landings, strict=True)):
        if each.face and landing and (views := tracks[landing.track].tracklet.observations):
            faces = [each.face.face(), *(view.face for view in views)]
            signatures = calibration.signature.signatures(*face_arrays(faces))
            if calibration.same_person.between(signatures[:1], signatures[1:]).max() > 0:
                scores[row] = 1 - landing.distance
    return scores


def _write(old: Replaced, film: LoadedFilm, placing: _Placing, progress: Progress) -> None:
    """The rows keep their numbers and dates, and the links their film, so the library's history still applies."""
    out, record, files = film.out, film.inputs.film_record, {}
    assert record
    about = {"film": film_tag(record.ids[0]), "frame_px": placing.new_px}
    entries, moved = CorrectionsFile.of_text(out.corrections_file, old.corrections).entries, []
    for entry, seen in zip(entries, old.corrected, strict=True):
        time_ms, x, y = placing.moved(seen.at)
        moved.append(
            replace(entry, correction=replace(entry.correction, time_s=time_ms / 1000, x_px=x, y_px=y), **about)
        )  # type: ignore[arg-type]
    fits = _fitting(moved, _found_again(old.corrected, placing, film), film)
    kept = list(compress(moved, fits))
    lost = dict.fromkeys(
        clock(e.correction.time_s) for e, fit in zip(moved, fits, strict=True) if not (fit or e.undone)
    )
    if kept:
        files[out.corrections_file] = CorrectionsFile.of_text(out.corrections_file).with_entries(kept).text
    if old.links:
        links = [
            link.model_copy(update={"anchors": list(map(placing.moved, link.anchors))}) for link in old.links.links
        ]
        now = {"links": links, "start_ms": round(1000 * film.scan.film.start_s), "hidden_ms": record.hidden_ms}
        files[out.library_file] = old.links.model_copy(update=now).model_dump_json()
    write_all(files)
    said = f"this is another encode of the same cut, so its names and {counted(len(kept), 'correction')} carry over."
    if lost:
        said += f" No one face was surely found for those at {some(list(lost))}, which stay set aside."
    progress.outcome(f"{printable(out.path)}: {said}")


def _fitting(moved: Sequence[Entry], scores: np.ndarray, film: LoadedFilm) -> list[bool]:
    """Where the new scan has joined tracks that had different answers, neither can be trusted."""
    landings, answers = film.landings(moved), defaultdict[int, dict[Point, str]](dict)
    found = [
        at if score or row.correction.is_body else None for row, at, score in zip(moved, landings, scores, strict=True)
    ]
    for row, at in zip(moved, found, strict=True):
        if at and not row.undone:
            answers[at.track][row.correction.spot] = row.correction.name or row.correction.action
    return [bool(at and len({*answers[at.track].values()}) <= 1) for at in found]


def _clearest(track: FaceTrack) -> Face:
    return max(track.tracklet.observations, key=lambda seen: seen.confidence).face


def _middle(track: FaceTrack, to_frame: tuple[float, float]) -> Point:
    middle = len(track.tracklet.times_s) // 2
    box = track.tracklet.boxes[middle]
    x, y = (box[:2] + box[2:] / 2) * to_frame
    return round(1000 * track.tracklet.times_s[middle]), round(x), round(y)
