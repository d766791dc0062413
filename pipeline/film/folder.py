"""The OUT folder: each of one film's files, whose film it is, and who may write to it."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipeline.files.writing import DamagedFile, holding, intended_name, read_versioned
from pipeline.film import inputs, record
from pipeline.film.corrections import CorrectionsFile
from pipeline.film.inputs import Inputs
from pipeline.film.record import FilmRecord
from pipeline.records import results
from pipeline.records.annotations import Correction
from pipeline.records.library import LINKS_VERSION, FilmLinks
from pipeline.records.results import Result, Summary

# "needed" and "made" files can be made again from the film, and a finished OUT has every needed one. "work" is the
# user's, and is never removed. The "other" files say whose the folder is, and who is using it.
Kind = Literal["needed", "made", "work", "other"]
_KINDS: dict[str, Kind] = {}

# The user's work on a film that has left, as `set_aside.py` names it: a stem, the film's tag and a suffix.
SET_ASIDE = re.compile(
    r"(corrections.*?|library|film|shot-list|shot-labels|scene-labels)-([0-9a-f]{8}(?:-\d+)?)(\.[^.]+)?"
)
_SCAN = re.compile(r"scan-.+\.sqlite(-\w+)?")
MOVING_SUFFIX = ".moving"  # of an OUT that is on its way to its film
_MARKS = {"film.json", "actors.json", "summary.json", "inputs.json", "corrections.csv", "library.json"}
PHOTO_CACHE, PORTRAITS = ".photos", ".portraits"
_RUN_AGAIN = "Run `process` with this folder as --out."
_WAIT_TO_EDIT_S = 60


class _File:
    def __init__(self, name: str, kind: Kind) -> None:
        self._name, _KINDS[name] = name, kind

    def __get__(self, out: "OutFolder", _: type) -> Path:
        return out.path / self._name


@dataclass(frozen=True)
class OutFolder:
    path: Path

    result_file = _File("actors.json", "needed")
    summary_file = _File("summary.json", "needed")
    inputs_file = _File("inputs.json", "needed")
    appearances_file = _File("appearances.csv", "needed")
    report_file = _File("report.html", "needed")
    own_result_file = _File("alone.json", "made")  # only while the library's names make actors.json differ
    guide_file = _File("player.json", "made")
    cast_photos_file = _File("cast-photos.json", "made")
    unapplied_file = _File(".unapplied", "made")  # while it is there, the published files are out of date
    numbers_file = _File(".numbers.json", "made")
    checksums_file = _File(".checked", "made")
    finished_file = _File(".finished", "made")
    progress_file = _File(".progress", "made")
    quick_file = _File(".quick", "made")  # so that a library can tell such a result without opening it
    watched_file = _File(".watched", "made")  # touched when the film is played
    corrections_file = _File("corrections.csv", "work")
    library_file = _File("library.json", "work")
    shot_labels_file = _File("shot-labels.csv", "work")
    scene_labels_file = _File("scene-labels.csv", "work")
    shot_list_file = _File("shot-list.csv", "work")
    film_file = _File("film.json", "other")
    replaced_file = _File(".replaced.json", "other")
    notes_file = _File(".notes", "other")
    lock_file = _File(".lock", "other")
    edit_lock_file = _File(".edit.lock", "other")

    @property
    def is_quick(self) -> bool:
        return self.quick_file.exists()

    def suits_the_quick_pass(self) -> bool:
        """Not if it holds work that refers to a full scan's shots and faces, most of which that pass would miss."""
        has_work = not self.is_quick and (self.replaced_file.exists() or self.work_files())
        return not (has_work or self.shot_list_file.exists())

    def note_watching(self) -> None:
        """Record that the film was played, so that `serve --watch` gives it a full scan before the others."""
        with suppress(OSError):
            if self.is_quick:
                self.watched_file.touch()

    def watched_at_s(self) -> float:
        with suppress(OSError):
            return self.watched_file.stat().st_mtime
        return 0

    def files(self, *kinds: Kind) -> list[Path]:
        """Some may not exist."""
        return [self.path / name for name, kind in _KINDS.items() if kind in kinds]

    def scan_file(self, key: str) -> Path:
        return self.path / f"scan-{key}.sqlite"

    def scan_keys(self) -> list[str]:
        return [path.stem.removeprefix("scan-") for path in self.path.glob("scan-*.sqlite")]

    def scan_files(self, key: str = "*") -> list[Path]:
        """With SQLite's journals, and not a user's backup."""
        return [path for path in self.path.glob(f"scan-{key}.sqlite*") if _SCAN.fullmatch(path.name)]

    def remove_scan(self, key: str) -> None:
        for path in self.scan_files(key):
            path.unlink(missing_ok=True)

    def work_files(self) -> list[Path]:
        """What the user has said of this folder's film, with their own copies of the corrections."""
        found = dict.fromkeys([*sorted(self.path.glob("corrections*")), *self.files("work")])
        return [path for path in found if path.is_file() and not is_set_aside(path.name)]

    def remove_results(self) -> None:
        for path in (self.finished_file, self.checksums_file, *self.files("needed", "made"), *self.scan_files()):
            path.unlink(missing_ok=True)

    def owns(self, path: Path) -> bool:
        own = (*(file for file in self.path.glob("*") if is_own_name(file.name)), *self.work_files())
        return any(file.exists() and file.samefile(path) for file in own)

    def result(self) -> Result:
        return read_result(self.result_file)

    def summary(self) -> Summary:
        return read_versioned(self.summary_file, Summary, results.FORMAT_VERSION, "result", _RUN_AGAIN)

    def inputs(self) -> Inputs:
        return read_versioned(self.inputs_file, Inputs, inputs.FORMAT_VERSION, "record of a run", _RUN_AGAIN)

    def links(self) -> FilmLinks | None:
        """What the library last said of this film. None if that is missing or damaged, as it is only a backup."""
        with suppress(DamagedFile):
            return read_versioned(self.library_file, FilmLinks, LINKS_VERSION, "list of library people", "")
        return None

    def corrections_table(self) -> CorrectionsFile:
        path = self.corrections_file
        return CorrectionsFile.read(path) if path.exists() else CorrectionsFile.of_text(path)

    def corrections(self) -> list[Correction]:
        """The rows in force, in order. Another film's are refused."""
        if (table := self.corrections_table()).entries:
            table.check_film(self.film_ids())
        return table.in_force()

    def stored_film_record(self) -> FilmRecord:
        return read_versioned(self.film_file, FilmRecord, record.FORMAT_VERSION, "film record", _RUN_AGAIN)

    def film_record(self) -> FilmRecord | None:
        """Whose folder this is: from film.json or, if that is lost, from any other file that says."""
        with suppress(DamagedFile):
            return self.stored_film_record()
        with suppress(DamagedFile):
            run = self.inputs()
            return run.film_record or FilmRecord(path=run.film_path, sha256=run.film_sha256, stamp=[])
        for read in (self.summary, self.result):
            with suppress(DamagedFile):
                film = read().film
                return FilmRecord(path=film.path, sha256=film.sha256, stamp=[])
        return None

    def film_ids(self) -> list[str]:
        """Every hash by which this folder's film has been known. The first is the one to put in a new file."""
        known = self.film_record()
        return known.ids if known else [self.inputs().film_sha256]  # which says what is missing

    def clock_shifts_s(self) -> dict[str, float]:
        known = self.film_record()
        return known.clock_shifts_s() if known else {}

    @contextmanager
    def locked(self, wait_s: float = 0) -> Iterator[None]:
        """For making results. A scan holds this lock for as long as it runs."""
        with holding(self.lock_file, wait_s):
            for path in self.path.glob(".*.part*"):
                if is_own_name(intended_name(path.name) or "") and path.is_file():
                    with self.editing():  # if no edit is writing it, a kill left it
                        path.unlink(missing_ok=True)
            yield

    def editing(self) -> AbstractContextManager[None]:
        """For writing the user's files. This lock is only ever held briefly, so a change never waits for a scan."""
        return holding(self.edit_lock_file, _WAIT_TO_EDIT_S)


def read_result(path: Path) -> Result:
    """In today's format, in which it may be written again."""
    result = read_versioned(path, Result, results.FORMAT_VERSION, "result", _RUN_AGAIN)
    return result.model_copy(update={"format_version": results.FORMAT_VERSION})


def is_set_aside(name: str) -> bool:
    return bool(SET_ASIDE.fullmatch(name.removesuffix(".bak")))


def is_own_name(name: str) -> bool:
    """Whether an OUT's file of this name is ours."""
    return name in _KINDS or bool(_SCAN.fullmatch(name)) or is_set_aside(name)


def is_one_film(folder: Path) -> bool:
    """Also for an OUT that is unfinished or mistyped, so that reading it says what is wrong."""
    out = OutFolder(folder)
    return not folder.is_dir() or any(path.exists() for path in (out.film_file, *out.files("needed")))


def listed_outs(folder: Path, *, only_ours: bool = False) -> Iterator[tuple[Path, list[str]]]:
    """Each OUT in or under `folder`, in order of path, with the names of its files. No file is opened.

    An OUT may be unfinished, or hold only the user's work. With `only_ours`, no folder that the user named is entered.
    """
    for path, folders, names in os.walk(folder):
        entered = (name for name in folders if name not in (PHOTO_CACHE, PORTRAITS))
        folders[:] = sorted(name for name in entered if not only_ours or is_named_by_us(Path(name)))
        if not _MARKS.isdisjoint(names) or any(map(is_set_aside, names)):
            yield Path(path), names


def is_named_by_us(out: Path) -> bool:
    """A folder that the user named, such as a backup, is never moved or pruned."""
    return out.name.endswith(("-actors", MOVING_SUFFIX))


def remove_if_empty(path: Path, top: Path) -> None:
    """With the folders above it, up to `top`, that it leaves empty."""
    with suppress(OSError):
        for folder in (path, *path.parents):
            if folder == top or not folder.is_relative_to(top):
                return
            if folder.exists():
                out, left = OutFolder(folder), set(folder.iterdir())
                for lock in left if left <= {out.lock_file, out.edit_lock_file} else ():
                    lock.unlink()
                folder.rmdir()
