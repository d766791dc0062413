"""Find an OUT's damaged files, and take them away so that the next run makes them again.

A file from a newer release, or one that the system cannot read just now, is no damage: those raise.
"""

import csv
import io
from contextlib import suppress
from pathlib import Path

from pipeline.base.progress import Progress
from pipeline.files.reading import content_hash
from pipeline.files.writing import DamagedFile
from pipeline.film.checksums import Checksums, forget_checksums, read_checksums, record_checksums
from pipeline.film.folder import OutFolder
from pipeline.scanning.scan_file import open_scan, scan_state


def damaged_files(out: OutFolder) -> list[Path]:
    """Among those that a finished OUT must have. Nothing is written, and untouched files are not opened."""
    known = read_checksums(out)
    return [path for path in _needed(out, known) if not known.is_untouched(path) and not _is_whole(out, path, known)]


def is_untouched(out: OutFolder) -> bool:
    known = read_checksums(out)
    return known.scan is not None and all(map(known.is_untouched, _needed(out, known)))


def repair(out: OutFolder, progress: Progress) -> bool:
    """Under the lock. Returns whether there was damage. The user's work is never touched."""
    if is_untouched(out) and len(out.scan_keys()) == 1:
        return False
    known, was_finished = read_checksums(out), out.finished_file.exists()
    needed = _needed(out, known)
    damaged = [path for path in damaged_files(out) if was_finished or path.exists() or path.name in known.files]
    damaged += [path for path in map(out.scan_file, out.scan_keys()) if path not in needed and not _scan_opens(path)]
    if not damaged:
        if all(path.exists() for path in needed):  # older, or copied from elsewhere: quick to check from now on
            record_checksums(out, needed, with_sources=True)
        return False
    found = ", ".join(f"{path.name} is {'damaged' if path.exists() else 'missing'}" for path in damaged)
    source = "the film" if any(path.suffix == ".sqlite" for path in damaged) else "the stored scan"
    progress.note(f"{out.path}: {found}. It is repaired from {source}; your corrections are kept.")
    out.finished_file.unlink(missing_ok=True)
    for key in out.scan_keys():
        if out.scan_file(key) in damaged:
            out.remove_scan(key)
    for path in damaged:
        path.unlink(missing_ok=True)
    forget_checksums(out, damaged)
    return True


def remove_damaged_scans(out: OutFolder, progress: Progress) -> None:
    """Under the lock, for a run that writes all the other files anyway."""
    known = read_checksums(out)
    for key in out.scan_keys():
        if not known.is_untouched(path := out.scan_file(key)) and not _scan_opens(path):
            progress.note(f"{out.path}: {path.name} is damaged, so it is made again. Your corrections are kept.")
            out.remove_scan(key)
            forget_checksums(out, [path])


def _needed(out: OutFolder, known: Checksums) -> list[Path]:
    """With the published scan, for as long as it is expected."""
    key = known.scan.key if known.scan and out.scan_file(known.scan.key).name in known.files else None
    if not (key and known.is_untouched(out.inputs_file)):
        with suppress(DamagedFile):
            if _has_recorded_content(out.inputs_file, known):
                key = out.inputs().scan_key
    return [*out.files("needed"), out.film_file, *([out.scan_file(key)] if key else [])]


def _has_recorded_content(path: Path, known: Checksums) -> bool:
    return path.is_file() and (path.name not in known.files or content_hash(path) == known.files[path.name].sha256)


def _is_whole(out: OutFolder, path: Path, known: Checksums) -> bool:
    is_as_recorded = _has_recorded_content(path, known)
    if is_as_recorded and path.name in known.files:
        return True
    return path.is_file() and _can_be_read(out, path) and is_as_recorded  # reading raises for a newer release's file


def _can_be_read(out: OutFolder, path: Path) -> bool:
    readers = {
        out.result_file: out.result,
        out.summary_file: out.summary,
        out.inputs_file: out.inputs,
        out.film_file: out.stored_film_record,
    }
    try:
        if path in readers:
            return bool(readers[path]())
        if path.suffix == ".sqlite":
            return _scan_opens(path) and _is_published_or_begun_again(out, path)
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            return False
        return _is_whole_page(text) if path == out.report_file else _has_every_row(out, text)
    except (DamagedFile, UnicodeDecodeError, csv.Error):
        return False


def _scan_opens(path: Path) -> bool:
    with suppress(DamagedFile), open_scan(path) as stored:
        stored.check()
        return True
    return False


def _is_published_or_begun_again(out: OutFolder, scan: Path) -> bool:
    """An unfinished scan in a finished OUT was emptied. In another, it is a repair that was stopped."""
    return scan_state(scan).is_finished or not out.finished_file.exists()


def _is_whole_page(text: str) -> bool:
    return text.startswith("<!doctype html>") and text.rstrip().endswith("</html>")


def _has_every_row(out: OutFolder, text: str) -> bool:
    rows = list(csv.reader(io.StringIO(text)))
    if not text.endswith("\n") or rows[0][:1] != ["person"] or len({len(row) for row in rows}) > 1:
        return False
    with suppress(DamagedFile):  # which is the summary's fault
        return len(rows) - 1 == sum(len(person.appearances) for person in out.summary().people)
    return True
