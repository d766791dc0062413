"""Make an OUT the folder of a film: keep all that is this film's, and set aside the user's work on any other."""

import os
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.reading import file_stamp
from pipeline.files.reading import reading as read_faults
from pipeline.files.writing import DamagedFile, write_all
from pipeline.film import set_aside
from pipeline.film.checksums import forget_checksums, record_checksums
from pipeline.film.corrections import CorrectionsFile
from pipeline.film.folder import OutFolder
from pipeline.film.recognise import looks_like_the_scan
from pipeline.film.record import FilmRecord, Point
from pipeline.film.replacing import remember_faces
from pipeline.film.set_aside import SetAside
from pipeline.records.pictures import Reading
from pipeline.scanning.scan_file import open_scan, scan_state
from pipeline.text.names import paths_spelt, printable
from pipeline.video.identify import read_film

_NOTICED_SHIFT_MS = 10


def claim(
    out: OutFolder,
    film: Path,
    overwrite: bool,
    progress: Progress,
    *,
    known: Reading | None = None,
    is_recognised: bool = False,
) -> FilmRecord:
    """Under the lock. `known` and `is_recognised` save reading or decoding the film again, if it is unchanged."""
    earlier = out.film_record()
    with read_faults(film):
        stamp = file_stamp(film)
    known = known if known and known.pictures and known.stamp[:3] == stamp[:3] else None
    is_unchanged = earlier and earlier.pictures and earlier.is_unchanged(film, stamp)
    reading = earlier.reading() if earlier and is_unchanged else known or read_film(film)

    def is_remux(record: FilmRecord) -> bool:
        """An OUT from before pictures were hashed knows its film by the bytes alone, which a remux changes."""
        return not record.pictures and (bool(known and is_recognised) or looks_like_the_scan(out, film, reading))

    if earlier and not (earlier.is_of(reading) or is_remux(earlier)):
        _make_way(out, earlier, film, overwrite, progress)
        earlier = None
    record = _seen_again(out, earlier, film, reading, progress)
    returning = [aside for aside in set_aside.sets_in(out.path) if aside.is_of(reading, record.sha256s)]
    for aside in returning:
        record = _joined(record, aside)
    _save(out, record, progress)
    for aside in returning:
        with out.editing():
            set_aside.bring_back(aside, out, progress)
    return record


def vacate(out: OutFolder, record: FilmRecord, progress: Progress) -> None:
    """Under the lock. Remove what can be made again. The user's work cannot, so it is set aside."""
    with out.editing():
        set_aside.put_aside(out, _with_published_points(out, _with_start(out, record)), progress)
        out.remove_results()
    out.film_file.unlink(missing_ok=True)


def _make_way(out: OutFolder, earlier: FilmRecord, film: Path, overwrite: bool, progress: Progress) -> None:
    is_same_path = film.absolute() in paths_spelt(earlier.path)
    has_results = out.result_file.exists() or out.summary_file.exists() or out.work_files()
    if is_same_path and not has_results:  # as when it was still being copied
        progress.note("The film has changed since its scan was begun, so the scan starts again.")
    elif not overwrite:
        whose = "an earlier version of this film" if is_same_path else earlier.path
        raise SceneActorsError(f"{out.path}: holds the results of {whose}. Give another --out, or --overwrite.")
    remember_faces(out, out)
    vacate(out, earlier, progress)


def _seen_again(
    out: OutFolder, earlier: FilmRecord | None, film: Path, reading: Reading, progress: Progress
) -> FilmRecord:
    path = printable(film.absolute())
    was = earlier or FilmRecord(path=path, sha256=reading.sha256, stamp=[])
    now = was.changed(path=path, sha256=reading.sha256, stamp=reading.stamp, mount=_mount_of(film))
    if reading.pictures:
        now = now.changed(pictures=reading.pictures, start_ms=reading.start_ms, timecode=reading.timecode)
        ids = reading.pictures.ids(now.origin_ms or 0)
        # The first stays first until the clock moves, when a new file's times would no longer mean what its times do.
        lasting = [each for each in was.picture_ids[:1] if each in ids]
        now = now.changed(picture_ids=list(dict.fromkeys([*lasting, *ids, *was.picture_ids])))
    if now.sha256 == was.sha256:
        return now
    return _remuxed(out, _with_start(out, was.changed(pictures=was.pictures or now.pictures)), now, progress)


def _remuxed(out: OutFolder, was: FilmRecord, now: FilmRecord, progress: Progress) -> FilmRecord:
    shows_the_same = not (was.pictures and now.pictures) or was.pictures.shows_the_same(now.pictures)
    said = "the film's file has changed but its pictures have not, so its scan and corrections are kept."
    if not shows_the_same:
        said = "this copy of the film begins at another picture, so it is scanned again. Its corrections are kept."
    if was.origin_ms is not None and now.origin_ms is not None and (shift_ms := now.origin_ms - was.origin_ms):
        was = was.with_points(was.origin_ms, _points_in(out.corrections_file))
        was = _with_published_points(out, was, shift_ms)
        if abs(shift_ms) >= _NOTICED_SHIFT_MS:
            said += f" They move by {shift_ms / 1000:+.2f} s with the pictures; corrections.csv keeps its times."
    if out.scan_keys():
        progress.note(f"{out.path}: {said}")
    for key in out.scan_keys():
        with suppress(DamagedFile):
            # An unfinished scan's place to resume is in the other file's times.
            if not (shows_the_same and scan_state(out.scan_file(key)).is_finished):
                out.finished_file.unlink(missing_ok=True)
                forget_checksums(out, [out.scan_file(key)])
                out.remove_scan(key)
    return now.changed(earlier_sha256s=was.sha256s, points_by_origin_ms=was.points_by_origin_ms)


def _points_in(corrections: Path) -> list[Point]:
    """With those of rows that are undone, which may come back."""
    entries = CorrectionsFile.read(corrections).entries if corrections.exists() else []
    return [entry.correction.spot for entry in entries]


def _with_start(out: OutFolder, record: FilmRecord) -> FilmRecord:
    """A version 1 record does not say where the pictures start, but the result and the scan do."""
    if record.start_ms is not None:
        return record
    for read in (out.summary, out.result):
        with suppress(DamagedFile):
            return record.changed(start_ms=round(1000 * read().film.start))
    with suppress(DamagedFile, KeyError), open_scan(out.scan_file(out.inputs().scan_key)) as stored:
        return record.changed(start_ms=round(1000 * stored.film().start_s))
    return record


def _with_published_points(out: OutFolder, record: FilmRecord, shift_ms: int = 0) -> FilmRecord:
    """The pieces' points, and each track's: library.json, or a report that is still open, may hold any of those."""
    with suppress(DamagedFile):
        pieces = out.inputs().pieces
        record = record.with_points(record.origin_ms or 0, (point for p in pieces for point in (p.source, p.at)))
    with suppress(DamagedFile):
        result = out.result()
        anchors: set[Point] = {(round(1000 * time_s), x, y) for time_s, x, y in (t.anchor for t in result.tracks)}
        if shift_ms:  # after the shift such a point is another track's, so do not record it as an old-clock one
            anchors -= {(time_ms + shift_ms, x, y) for time_ms, x, y in anchors}
        record = record.with_points(round(1000 * result.film.start) - record.hidden_ms, anchors)
    return record


def _joined(record: FilmRecord, aside: SetAside) -> FilmRecord:
    """With the names and the clocks that the returning files use."""
    if (earlier := aside.record) is None:
        return record
    earlier = earlier.changed(pictures=earlier.pictures or record.pictures)
    if earlier.origin_ms not in (None, record.origin_ms) and (typed := aside.files.get("corrections.csv")):
        earlier = earlier.with_points(earlier.origin_ms or 0, _points_in(typed))
    for origin_ms, points in earlier.points_by_origin_ms.items():
        if origin_ms != record.origin_ms:
            record = record.with_points(origin_ms, points)
    others = [sha256 for sha256 in earlier.sha256s if sha256 not in record.sha256s]
    return record.changed(
        picture_ids=list(dict.fromkeys([*record.picture_ids, *earlier.picture_ids])),
        earlier_sha256s=[*record.sha256s, *others] if others else record.earlier_sha256s,
    )


def _save(out: OutFolder, record: FilmRecord, progress: Progress) -> None:
    """With inputs.json and the scans, so that `name` finds them all on one clock even if this run goes no further."""
    changed, stored = {}, None
    with suppress(DamagedFile):
        stored = out.stored_film_record()
    if stored is None and out.film_file.exists():
        progress.note(f"{out.film_file}: is damaged, so it is written again.")
    if stored != record:
        changed[out.film_file] = record.model_dump_json()
    with suppress(DamagedFile):
        inputs = out.inputs()
        now = {"film_path": record.path, "film_sha256": record.sha256, "film_record": record.portable()}
        if (updated := inputs.rewritten(**now)) != inputs:
            changed[out.inputs_file] = updated.model_dump_json()
    forget_checksums(out, changed)
    write_all(changed)
    if changed:
        record_checksums(out, changed, with_sources=False)
    if record.earlier_sha256s and record.start_ms is not None:
        for key in out.scan_keys():
            _move_scan(out, out.scan_file(key), record.start_ms, record.timecode)


def _move_scan(out: OutFolder, path: Path, start_ms: int, timecode: str | None) -> None:
    with suppress(DamagedFile):  # whatever needs this scan will say so
        if scan_state(path).is_finished:
            with open_scan(path) as stored:
                if (round(1000 * (film := stored.film()).start_s), film.timecode) != (start_ms, timecode):
                    forget_checksums(out, [path])
                    stored.note_remux(start_ms / 1000, timecode)


def _mount_of(film: Path) -> str | None:
    return next((printable(folder) for folder in film.resolve().parents if os.path.ismount(folder)), None)
