"""Carry out a plan of `move_plan.py`, and hand set-aside corrections to their films.

Every OUT that moves is first renamed out of the way, which serves swaps, chains and a change of case alike.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.batch.move_plan import Move, Plan
from pipeline.files.reading import file_stamp
from pipeline.files.writing import replacing
from pipeline.film import set_aside
from pipeline.film.claims import claim, vacate
from pipeline.film.folder import MOVING_SUFFIX, OutFolder, is_named_by_us, remove_if_empty
from pipeline.film.record import FilmRecord
from pipeline.film.repair import is_untouched, repair
from pipeline.text.names import printable


class Made(NamedTuple):
    waiting: dict[Path, str]  # films to leave for another run, and why: a job could clear an OUT that is still wanted
    repaired: list[Path]


def make_moves(plan: Plan, progress: Progress = SILENT) -> Made:
    """An OUT that has moved, or was damaged, is then due: its job writes the result again, with its new path."""
    return _Mover(plan, progress).made()


class _Mover:
    def __init__(self, plan: Plan, progress: Progress) -> None:
        self._plan, self._progress = plan, progress
        self._waiting = dict(plan.unread)
        self._repaired: list[Path] = []
        self._places: dict[Path, Path] = {}  # where each source is now

    def made(self) -> Made:
        plan = self._plan
        moves = [move for move in plan.moves if not move.is_copy]
        self._park(moves)
        for move in [*moves, *(move for move in plan.moves if move.is_copy)]:
            if move.film not in self._waiting:
                with self._or_wait(move.film):
                    self._make(move)
        for move in moves:
            remove_if_empty(move.source.parent, plan.top)
        settled = self._waiting.keys() | {move.film for move in plan.moves}
        others = [film for film in plan.outs if film not in settled]
        self._check([film for film in others if film not in plan.to_claim])
        self._record([film for film in others if film in plan.to_claim])
        if plan.has_set_aside or plan.to_claim:
            self._hand_over()
        return Made(self._waiting, self._repaired)

    @contextmanager
    def _or_wait(self, *films: Path) -> Iterator[None]:
        try:
            with plain_errors():
                yield
        except SceneActorsError as error:
            self._waiting.update(dict.fromkeys(films, printable(error)))

    def _park(self, moves: list[Move]) -> None:
        film_of = {out.path: film for film, out in self._plan.outs.items()}
        for move in moves:
            heirs = [film_of[move.source]] if move.source in film_of else []
            with self._or_wait(move.film, *heirs):
                with OutFolder(move.source).locked():  # to see that it is idle: Windows cannot rename it while held
                    names = (move.source.with_name(f"{number}{MOVING_SUFFIX}") for number in count(1))
                    parked = next(path for path in names if not path.exists())
                self._places[move.source] = move.source.rename(parked)

    def _make(self, move: Move) -> None:
        source, target = OutFolder(self._places.get(move.source, move.source)), OutFolder(move.target)
        if move.is_copy:
            _copy(source, target, self._progress)
        else:
            _put_in_place(source, target, self._progress)
            self._places[move.source] = move.target
        self._claim(move.film)

    def _check(self, films: list[Path]) -> None:
        """Repair the damaged, and make the others quick to check."""
        for film in films:
            out = self._plan.outs[film]
            with suppress(SceneActorsError, OSError):  # its job will meet the same, and report it
                if out.finished_file.exists() and not is_untouched(out):
                    with out.locked():
                        self._repaired += [film] if repair(out, self._progress) else []

    def _record(self, films: list[Path]) -> None:
        """Store what the plan has read, and hash the pictures of OUTs from before 0.2.2."""
        if films:
            with self._progress.stage("Recording", len(films), "films") as advance_to:
                for done, film in enumerate(films, 1):
                    self._claim(film)
                    advance_to(done)

    def _claim(self, film: Path) -> None:
        out, known = self._plan.outs[film], self._plan.readings.get(film)
        is_recognised = film in self._plan.recognised
        with suppress(Exception), out.locked():  # not even a bug may stop the other films; its job will report it
            self._repaired += [film] if repair(out, self._progress) else []
            claim(out, film, True, self._progress, known=known, is_recognised=is_recognised)
        remove_if_empty(out.path, self._plan.top)

    def _hand_over(self) -> None:
        """Each set to the OUT that holds its film now, which is the one that it lies in if that will do."""
        owners = self._owners()
        for folder, names in self._plan.listed_outs():
            with suppress(SceneActorsError, OSError):  # it stays set aside, and the next run tries again
                for aside in set_aside.sets_in(folder, names) if is_named_by_us(folder) else []:
                    keys = _short_hashes(aside.record) if aside.record else [aside.short_hash]
                    films = [f for key in keys for f, own in owners[key] if aside.is_of(own.reading(), own.sha256s)]
                    if film := min(films, key=lambda film: self._plan.outs[film].path != folder, default=None):
                        self._give(aside, film)

    def _owners(self) -> dict[str, list[tuple[Path, FilmRecord]]]:
        owners = defaultdict(list)
        for film, out in self._plan.outs.items():
            with suppress(SceneActorsError, OSError):
                record = None if film in self._waiting else out.film_record()
                if record and record.is_unchanged(film, file_stamp(film)):
                    for key in _short_hashes(record):
                        owners[key].append((film, record))
        return owners

    def _give(self, aside: set_aside.SetAside, film: Path) -> None:
        out = self._plan.outs[film]
        if aside.folder != out.path:
            with OutFolder(aside.folder).locked(), out.locked():
                set_aside.hand_over(aside, out.path)
            remove_if_empty(aside.folder, self._plan.top)
        out.finished_file.unlink(missing_ok=True)  # so that, if they cannot be brought back, its job says why
        self._claim(film)


def _short_hashes(record: FilmRecord) -> list[str]:
    hashes = [*record.sha256s, *([record.pictures.sha256] if record.pictures else [])]
    return [each[: set_aside.HASH_LETTERS] for each in hashes]


def _put_in_place(out: OutFolder, target: OutFolder, progress: Progress) -> None:
    if target.path.exists():
        with target.locked():
            _clear_for(out, target, progress)
            for aside in set_aside.sets_in(target.path):
                set_aside.hand_over(aside, out.path)
            target.notes_file.unlink(missing_ok=True)
            for path in sorted(set(target.path.iterdir()) - {target.lock_file, target.edit_lock_file}):
                _keep_in(out.path, path, progress)
        target.lock_file.unlink(missing_ok=True)
        target.edit_lock_file.unlink(missing_ok=True)
        target.path.rmdir()
    target.path.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(out.path, target.path)


def _clear_for(arriving: OutFolder, target: OutFolder, progress: Progress) -> None:
    """Work in a folder that names no film is taken to be for the film whose name the folder has."""
    if record := target.film_record():
        vacate(target, record, progress)
    elif record := arriving.film_record():
        vacate(target, FilmRecord(path=record.path, sha256=record.sha256, stamp=[]), SILENT)


def _keep_in(folder: Path, path: Path, progress: Progress) -> None:
    """A file that is not ours ends at the same path, unless the arriving OUT has one of that name."""
    names = (path.name if number == 1 else f"{path.stem} ({number}){path.suffix}" for number in count(1))
    name = next(name for name in names if not (folder / name).exists())
    shutil.move(path, folder / name)
    if name != path.name:
        progress.note(printable(f"{path}: is now {name}, since the folder that moved here has a file of its name."))


def _copy(source: OutFolder, target: OutFolder, progress: Progress) -> None:
    with source.locked(), target.locked():
        _clear_for(source, target, progress)
        first = (*source.scan_files(), source.cast_photos_file, source.unapplied_file, *source.work_files())
        # Until film.json arrives the folder names no film, so a copy that was stopped before that is made again.
        for path in (*first, source.film_file, *source.files("needed"), source.checksums_file):
            if path.exists():
                with replacing(target.path / path.name) as partial:
                    shutil.copyfile(path, partial)
