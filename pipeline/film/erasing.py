"""Take one person, or everything of ours, out of an OUT."""

import io
import json
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.reading import content_hash
from pipeline.files.writing import replacing, write_all
from pipeline.film.cast_photos import cast_photos_text, read_cast_photos
from pipeline.film.corrections import Entry
from pipeline.film.folder import PHOTO_CACHE, PORTRAITS, OutFolder, is_own_name, is_set_aside
from pipeline.film.inputs import StoredActor
from pipeline.film.labels import ShotLabels
from pipeline.film.publishing import own_result, publish
from pipeline.film.resolving import LoadedFilm
from pipeline.film.subtitles import sidecar_of, sidecars_from
from pipeline.records.annotations import Correction
from pipeline.records.library import FilmLinks
from pipeline.records.scan import BodyTracklet, Film, Observation
from pipeline.scanning.scan_file import open_scan
from pipeline.text.lists import counted, some
from pipeline.text.names import name_key
from pipeline.tracking.bodies import Body
from pipeline.tracking.tracklets import FaceTrack

_MARGIN = 0.3  # of a face's size, painted over on each side of it


def erase_person(
    out: OutFolder,
    numbers: Collection[int],
    names: Collection[str],
    links: FilmLinks | None,
    caches: Sequence[Path],
    progress: Progress,
) -> None:
    """Under the lock. `numbers` are theirs in the film's own result, and `links` are to be the film's afterwards."""
    film, own, keys = LoadedFilm(out), own_result(out), set(map(name_key, names))
    ids = {track.id for track in own.tracks if track.person in numbers}
    bodies = _bodies_of(film, ids, {body.id for body in own.body_tracks if body.person in numbers})
    ids |= {number for body in bodies for number in body.ids}
    with out.editing():
        out.replaced_file.unlink(missing_ok=True)  # it may hold their face
        if (table := out.corrections_table()).entries:
            rows = zip(table.entries, film.landings(table.entries), strict=True)
            theirs = [row for row, at in rows if (at and at.track in ids) or name_key(row.correction.name) in keys]
            write_all({table.path: table.without(theirs, keys).content(progress)})
        if out.shot_labels_file.exists():
            ShotLabels(out, own).renamed(dict.fromkeys(keys, "")).save()
    _forget_photos([actor for actor in film.inputs.cast if name_key(actor.name) in keys], caches)
    stem, _, attempt = film.inputs.scan_key.partition("-")
    key = f"{stem}-{int(attempt or 1) + 1}"  # a new key, so that nothing made from the old scan is used again
    _copy_scan(film, [track for track in film.timeline.tracks if track.id in ids], bodies, out.scan_file(key))
    inputs = film.inputs.rewritten(
        scan_key=key,
        cast=[actor for actor in film.inputs.cast if name_key(actor.name) not in keys],
        outside_ids={name: each for name, each in film.inputs.outside_ids.items() if name_key(name) not in keys},
        warnings=[text for text in film.inputs.warnings if not any(each in name_key(text) for each in keys)],
    )
    photos = {name: jpeg for name, jpeg in read_cast_photos(out.cast_photos_file).items() if name_key(name) not in keys}
    also = {out.inputs_file: inputs.model_dump_json(), out.cast_photos_file: cast_photos_text(photos)}
    rest, others = LoadedFilm(out, inputs), [track for track in own.tracks if track.id not in ids]
    landed = zip(others, rest.landings([Entry(Correction(*track.anchor, "unknown")) for track in others]), strict=True)
    earlier = [track.model_copy(update={"id": at.track}) for track, at in landed if at]
    now = {track.id: track.actor for track in publish(rest, links, progress, also, numbered_as=earlier)[0].tracks}
    if changed := [track for track in earlier if now.get(track.id, track.actor) != track.actor]:
        whose = some(sorted({track.actor or now[track.id] or "" for track in changed}))
        progress.note(
            f"Warning: {out.path}: every face is evidence for the others, so {counted(len(changed), 'track')} "
            f"gained or lost a name ({whose}). Check them in the app."
        )
    for other in set(out.scan_keys()) - {key}:
        out.remove_scan(other)


def erase_film(out: OutFolder, caches: Sequence[Path], elsewhere: Collection[str]) -> None:
    """Under the lock. The actors who are `elsewhere` in the library keep their photos.

    What was set aside for other films goes only once the folder holds no film.
    """
    holds_a_film = out.film_record() is not None
    with suppress(SceneActorsError):
        _forget_photos([actor for actor in out.inputs().cast if actor.name not in elsewhere], caches)
    for sidecar in sidecars_from(out):
        sidecar_of(sidecar.film, sidecar.format).unlink()
    shutil.rmtree(out.path / PHOTO_CACHE, ignore_errors=True)
    # While either of the last two is there, a run that was stopped can be given this folder again.
    for path in sorted(out.path.iterdir(), key=lambda path: (path == out.film_file, path == out.result_file)):
        is_anothers = holds_a_film and is_set_aside(path.name) and path.suffix != ".bak"
        if is_own_name(path.name) and not is_anothers and path not in (out.lock_file, out.edit_lock_file):
            path.unlink()


def _forget_photos(actors: Sequence[StoredActor], caches: Sequence[Path]) -> None:
    """With the portraits that came from Jellyfin. The cache knows a photo by its hash, so it is found by its face."""
    faces = {tuple(face.embedding) for actor in actors for face in actor.faces}
    for entry in (entry for cache in caches for entry in cache.glob("*.json")) if faces else ():
        with suppress(ValueError, KeyError, TypeError):
            if any(tuple(face["embedding"]) in faces for face in json.loads(entry.read_bytes())["faces"]):
                for portrait in entry.parent.with_name(PORTRAITS).glob("*.jpg"):
                    if entry.stem.endswith(content_hash(portrait)[:32]):
                        portrait.unlink()
                entry.unlink()


def _bodies_of(film: LoadedFilm, faces: set[int], body_tracks: set[int]) -> list[Body]:
    bodies = film.timeline.bodies
    return [body for body in bodies if faces & {face.id for face in body.faces} or body_tracks & {*body.ids}]


def _copy_scan(film: LoadedFilm, tracks: Sequence[FaceTrack], bodies: Sequence[Body], to: Path) -> None:
    """Without these tracks and bodies, and with their faces painted over in the keyframes."""
    scan, theirs = film.scan, {seen.picture_id for track in tracks for seen in track.tracklet.observations}
    their_bodies = {tracklet for body in bodies for tracklet in body.tracklets}
    with open_scan(film.out.scan_file(film.inputs.scan_key)) as old, replacing(to) as partial:
        facts = {name: value for name, value in old.facts().items() if name != "played"}
        facts |= {"film": asdict(scan.film), "damage": scan.damage_s}  # which are on the player's clock already
        with open_scan(partial, create=True) as new:
            for segment in scan.segments:
                kept = tuple(t for t in segment.tracklets if theirs.isdisjoint(o.picture_id for o in t.observations))
                others = tuple(body for body in segment.bodies if body not in their_bodies)
                seen: list[Observation | BodyTracklet] = [each for t in kept for each in t.observations]
                seen += [body for body in others if body.picture_id]
                pictures = old.pictures([segment.picture_id, *(each.picture_id for each in seen)])
                during = (track for track in tracks if track.start_s < segment.end_s and segment.start_s < track.end_s)
                keyframe = _painted(
                    pictures.get(segment.picture_id, b""), [t.tracklet.boxes for t in during], scan.film
                )
                faces = {each: pictures.get(each.picture_id, b"") for each in seen}
                new.append(replace(segment, tracklets=kept, bodies=others), keyframe, faces, facts)


def _painted(jpeg: bytes, boxes_by_track: Sequence[np.ndarray], film: Film) -> bytes:
    if not boxes_by_track:
        return jpeg
    with suppress(OSError), Image.open(io.BytesIO(jpeg)) as picture:
        pen, scale, buffer = ImageDraw.Draw(picture), picture.width / film.width_px, io.BytesIO()
        for left, top, width, height in scale * np.vstack(boxes_by_track):
            across, down = _MARGIN * width, _MARGIN * height
            pen.rectangle((left - across, top - down, left + width + across, top + height + down), "grey")
        picture.save(buffer, "JPEG", quality=80)
        return buffer.getvalue()
    return b""
