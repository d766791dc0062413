"""Carry the user's work over to another encode of the same cut, as when Radarr or Tdarr replaces a film's file.

The old scan is removed before the new one starts, so the faces that tell the two are one are kept in the meantime.
Time and place alone would not do: another take of an interview has a different face at the same spot.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress, product
from pathlib import Path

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
from pipeline.identity.pins import landings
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
    corrected: list[_Seen]  # one for each of its entries, and then for each anchor of the links
    links: FilmLinks | None


def remember_faces(out: OutFolder, heir: OutFolder) -> None:
    """Under the locks, before a film's results make way. The record goes to the new file's OUT."""
    with suppress(SceneActorsError, OSError):  # the corrections are set aside in any case
        film, table, links = LoadedFilm(out), out.corrections_table(), out.links()
        # An earlier record stands against a half-copied file, and against one with no corrections.
        if not (table.entries or links) or (heir.replaced_file.exists() and (film.scan.damage_s or not table.entries)):
            return
        tracks, scanned = [track for track in film.timeline.tracks if track.tracklet.observations], film.scan.film
        faces = {track.id: StoredFace.of(_clearest(track)) for track in tracks}
        links = links and on_present_clock(links, scanned.start_s, film.inputs)
        points = on_player_clock([row.correction for row in table.entries], film.inputs)
        points += _as_points(anchor for link in (links.links if links else ()) for anchor in link.anchors)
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
                for point, landing in zip(points, landings(film.timeline, points, scanned), strict=True)
            ],
            links=links,
        )
        write_all({heir.replaced_file: kept.model_dump_json()})


def carry_over(film: LoadedFilm, progress: Progress) -> None:
    """Under the lock, before a result is published. Each record is tried once with each file."""
    out, record = film.out, film.out.replaced_file
    if not record.exists() or (out.result_file.exists() and out.result_file.stat().st_mtime > record.stat().st_mtime):
        return
    with suppress(DamagedFile), out.editing():
        old = read_versioned(record, Replaced, FORMAT_VERSION, "record of a replaced film", "")
        if old.embedder == film.inputs.calibration.embedder.sha256 and (placing := _placing(old, film)):
            _write(old, film, placing, progress)
            if not film.scan.damage_s:  # or else it may be half copied, and the whole file will need the record
                record.unlink()
        elif CorrectionsFile.of_text(out.corrections_file, old.corrections).entries:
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
    times_s = [best.moved(each.at)[0] / 1000 for each in old.sample]
    spans_s = np.array([track.tracklet.times_s[[0, -1]] for track in film.timeline.tracks])
    if np.mean((spans_s[:, 0] <= max(times_s)) & (min(times_s) <= spans_s[:, 1])) < _MIN_SHARE_FOUND:
        return None  # the old film was only an excerpt of this one
    quarters = [each for each in np.array_split(found[best] > 0, 4) if len(each) > 2]
    return best if all(each.mean() >= _MIN_SHARE_IN_EACH_QUARTER for each in quarters) else None


def _found_again(seen: Sequence[_Seen], placing: _Placing, film: LoadedFilm) -> np.ndarray:
    """For each: 0 if the same face is not at its new point, and otherwise up to 1, the nearer its centre is."""
    landed = landings(film.timeline, _as_points(placing.moved(each.at) for each in seen), film.scan.film)
    tracks, calibration = {track.id: track for track in film.timeline.tracks}, film.inputs.calibration
    scores = np.zeros(len(seen))
    for row, (each, landing) in enumerate(zip(seen, landed, strict=True)):
        if each.face and landing and (views := tracks[landing.track].tracklet.observations):
            faces = [each.face.face(), *(view.face for view in views)]
            signatures = calibration.signature.signatures(*face_arrays(faces))
            if calibration.same_person.between(signatures[:1], signatures[1:]).max() > 0:
                scores[row] = 1 - landing.distance
    return scores


def _write(old: Replaced, film: LoadedFilm, placing: _Placing, progress: Progress) -> None:
    """The rows keep their numbers and dates, and the links their film, so the library's history still applies."""
    out, record, files = film.out, film.inputs.film_record, dict[Path, str | bytes]()
    assert record
    entries, moved = CorrectionsFile.of_text(out.corrections_file, old.corrections).entries, []
    for entry, seen in zip(entries, old.corrected, strict=False):
        time_ms, x, y = placing.moved(seen.at)
        point = replace(entry.correction, time_s=time_ms / 1000, x_px=x, y_px=y)
        moved.append(replace(entry, correction=point, film=film_tag(record.ids[0]), frame_px=placing.new_px))
    scores = _found_again(old.corrected, placing, film)
    fits = _fitting(moved, scores[: len(moved)], film)
    if kept := list(compress(moved, fits)):
        files[out.corrections_file] = _joined(out.corrections_table(), kept).content()
    if old.links and not out.library_file.exists():
        found = {seen.at for seen in compress(old.corrected, scores)}
        links = [
            link.model_copy(update={"anchors": [placing.moved(at) for at in link.anchors if at in found]})
            for link in old.links.links
        ]
        now = {"links": links, "start_ms": round(1000 * film.scan.film.start_s), "hidden_ms": record.hidden_ms}
        files[out.library_file] = old.links.model_copy(update=now).model_dump_json()
    write_all(files)
    said = f"this is another encode of the same cut, so it keeps the names, and {counted(len(kept), 'correction')}."
    if lost := [clock(row.correction.time_s) for row, fit in zip(moved, fits, strict=True) if not (fit or row.undone)]:
        said += f" No one face was surely found for those at {some(list(dict.fromkeys(lost)))}, which stay set aside."
    progress.outcome(f"{printable(out.path)}: {said}")


def _joined(table: CorrectionsFile, carried: Sequence[Entry]) -> CorrectionsFile:
    """The file may have corrections of its own, or have come back with an earlier state of these."""

    def change(row: Entry) -> tuple[object, ...]:
        return row.change, row.date, row.correction.action, row.correction.name

    marks, own = {change(row): row.undone for row in carried}, set(map(change, table.entries))
    for mark in {marks[change(row)] for row in table.entries if marks.get(change(row), row.undone) != row.undone}:
        table = table.with_undone([row for row in table.entries if marks.get(change(row)) == mark], mark)
    new = [row for row in carried if change(row) not in own]
    later = max(0, table.latest_change + 1 - min((row.change for row in new if row.change), default=1))
    return table.with_entries([replace(row, change=row.change and row.change + later) for row in new])


def _as_points(points: Iterable[Point]) -> list[Correction]:
    return [Correction(time_ms / 1000, x, y, "unknown") for time_ms, x, y in points]


def _fitting(moved: Sequence[Entry], scores: np.ndarray, film: LoadedFilm) -> list[bool]:
    """Where the new scan has joined tracks that had different answers, neither can be trusted."""
    landed, answers = film.landings(moved), defaultdict[int, dict[Point, str]](dict)
    found = [
        at if score or row.correction.is_body else None for row, at, score in zip(moved, landed, scores, strict=True)
    ]
    for row, at in zip(moved, found, strict=True):
        if at and not row.undone:
            answers[at.track][row.correction.spot] = row.correction.name or row.correction.action
    is_clear = [bool(at and len({*answers[at.track].values()}) <= 1) for at in found]
    return [clear or row.correction.is_about_scenes for row, clear in zip(moved, is_clear, strict=True)]


def _clearest(track: FaceTrack) -> Face:
    return max(track.tracklet.observations, key=lambda seen: seen.confidence).face


def _middle(track: FaceTrack, to_frame: tuple[float, float]) -> Point:
    middle = len(track.tracklet.times_s) // 2
    box = track.tracklet.boxes[middle]
    x, y = (box[:2] + box[2:] / 2) * to_frame
    return round(1000 * track.tracklet.times_s[middle]), round(x), round(y)
