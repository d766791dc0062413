"""Plan how each OUT is to follow its film through renames, moves, swaps and copies. Nothing is written here.

A plan rests only on what each OUT says of its film, never on the folder's name or on a journal. So whatever a kill
leaves is just another arrangement, which the next plan puts right. `mover.py` carries a plan out.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.batch.pruning import Absent, is_missing, why_it_may_return
from pipeline.files.reading import ReadFault, file_stamp, reading
from pipeline.film.folder import OutFolder, is_named_by_us, listed_outs
from pipeline.film.recognise import could_be_scanned, looks_like_the_scan
from pipeline.film.record import FilmRecord
from pipeline.film.replacing import MAX_SHIFT_S
from pipeline.film.set_aside import SetAside, sets_in
from pipeline.records.pictures import Reading
from pipeline.sources.titles import version_key
from pipeline.text.names import printable
from pipeline.video.decode import probe
from pipeline.video.identify import read_film, read_opening


@dataclass(frozen=True)
class Move:
    film: Path
    was: str  # the film's path when `source` last saw it
    source: Path
    target: Path
    is_copy: bool  # the source is still another film's


@dataclass
class Plan:
    top: Path
    outs: dict[Path, OutFolder]  # that each film is to have
    is_library: bool = True  # or else `top` is just where `process` was run, and may hold anything
    moves: list[Move] = field(default_factory=list)
    gone: list[Absent] = field(default_factory=list)
    away: list[Absent] = field(default_factory=list)  # missing, but never pruned
    unread: dict[Path, str] = field(default_factory=dict)  # films that cannot be told just now, and why
    # For carrying it out:
    readings: dict[Path, Reading] = field(default_factory=dict)
    recognised: set[Path] = field(default_factory=set)  # films that were matched to an older OUT by decoding
    to_claim: set[Path] = field(default_factory=set)
    has_set_aside: bool = False

    def listed_outs(self) -> list[tuple[Path, list[str]]]:
        return list(listed_outs(self.top, only_ours=not self.is_library))


def plan_moves(top: Path, library: Path, outs: Mapping[Path, OutFolder], progress: Progress = SILENT) -> Plan:
    """`top` is DIR, and `outs` gives the OUT that each film now in `library` is to have. Paths are absolute."""
    return _Planner(Plan(top, dict(outs)), library, progress).planned()


def plan_for_one_film(film: Path, out: OutFolder, progress: Progress) -> Plan:
    """Among the OUTs beside `out`. Paths are absolute."""
    return _Planner(Plan(out.path.parent, {film: out}, is_library=False), film.parent, progress).planned()


class _Planner:
    def __init__(self, plan: Plan, library: Path, progress: Progress) -> None:
        self._plan, self._library, self._progress = plan, library, progress
        self._records: dict[Path, FilmRecord] = {}  # by OUT
        self._set_aside: list[SetAside] = []
        self._kept: set[Path] = set()  # OUTs that stay with the film whose name they have
        self._wanted = {out.path for out in plan.outs.values()}
        self._films = set(plan.outs)
        self._read_outs()
        records = [*self._records.values(), *(aside.record for aside in self._set_aside if aside.record)]
        self._openings = {record.pictures.opening for record in records if record.pictures}
        self._by_stamp = {tuple(record.stamp): record for record in self._records.values()}
        self._by_hash: dict[str, list[Path]] = defaultdict(list)
        for out, record in self._records.items():
            for sha256 in [*record.sha256s, *([record.pictures.sha256] if record.pictures else [])]:
                self._by_hash[sha256].append(out)
        self._older = [out for out, record in self._records.items() if record.pictures is None]
        self._older_sizes = {tuple(self._records[out].stamp[:1]) for out in self._older}
        self._lost = [out for out in self._older if is_missing(self._records[out])]

    def planned(self) -> Plan:
        changed = self._changed_films()
        if changed and (self._records or self._set_aside):
            self._read_films(changed)
        self._assign([film for film in self._plan.readings if not self._keeps_its_out(film)])
        self._assign_upgrades([film for film in changed if film not in self._plan.unread])
        self._list_absent()
        self._plan.to_claim |= self._plan.readings.keys()
        self._plan.has_set_aside = bool(self._set_aside)
        if any(not (aside.record and aside.record.pictures) for aside in self._set_aside):
            self._plan.to_claim |= changed.keys()  # only the hash of its whole file can tell whose those are
        return self._plan

    def _read_outs(self) -> None:
        listed = dict(self._plan.listed_outs())
        for path in [*listed, *sorted(self._wanted - listed.keys())]:  # the latter may lie behind a link
            with suppress(SceneActorsError, OSError):  # a newer release's, or out of reach: it is left alone
                if path in listed or path.is_dir():
                    if record := OutFolder(path).film_record():
                        self._records[path] = record
                    self._set_aside += sets_in(path, listed.get(path))

    def _changed_films(self) -> dict[Path, list[int]]:
        changed = {}
        for film, out in self._plan.outs.items():
            record = self._records.get(out.path)
            try:
                stamp = file_stamp(film)
            except OSError:  # its job will say why
                self._kept.add(out.path)
                continue
            if record and record.is_unchanged(film, stamp):
                self._kept.add(out.path)
                if record.pictures is None:
                    self._plan.to_claim.add(film)
            else:
                changed[film] = stamp
        return changed

    def _read_films(self, stamps: dict[Path, list[int]]) -> None:
        due = []
        for film, stamp in stamps.items():
            if record := self._by_stamp.get(tuple(stamp)):  # only a folder above it has moved
                self._plan.readings[film] = record.reading()
                continue
            with self._noting_faults(film):
                if self._may_be_known(film, stamp):
                    due.append(film)
        if not due:
            return
        total_mb, done_mb = sum(stamps[film][0] for film in due) / 1e6, 0.0
        with self._progress.stage(f"{len(due)} changed to recognise", total_mb, "MB") as advance_to:
            for film in due:
                with self._noting_faults(film):
                    self._plan.readings[film] = read_film(film)
                advance_to(done_mb := done_mb + stamps[film][0] / 1e6)

    @contextmanager
    def _noting_faults(self, film: Path) -> Iterator[None]:
        try:
            with reading(film):
                yield
        except ReadFault as fault:
            self._plan.unread[film] = printable(fault)
            self._kept.add(self._plan.outs[film].path)
        except Exception:  # no film, or one that breaks the demuxer: its job will say so, and not stop the others
            return

    def _may_be_known(self, film: Path, stamp: list[int]) -> bool:
        """Without reading it through. A film that is plainly new is left for its job to read."""
        if self._plan.outs[film].path in self._older or self._older_sizes & {(stamp[0],), ()}:
            return True
        if self._openings and read_opening(film) in self._openings:
            return True
        shown = probe(film) if self._lost else None
        return shown is not None and any(
            could_be_scanned(OutFolder(out), shown.frame_px, shown.duration_s - shown.start_s) for out in self._lost
        )

    def _keeps_its_out(self, film: Path) -> bool:
        out = self._plan.outs[film].path
        if is_its_own := out in self._records and self._records[out].is_of(self._plan.readings[film]):
            self._kept.add(out)
        return is_its_own

    def _assign(self, films: list[Path]) -> None:
        """Of identical films, the likeliest heir takes each OUT, and the others get copies."""
        pairs = [(self._unlikeness(film, out), film, out) for film in films for out in self._outs_of(film)]
        pairs.sort()
        moves: dict[Path, Move] = {}
        taken: set[Path] = set()
        for is_copy in (False, True):
            for _, film, out in pairs:
                if film not in moves and (is_copy or (out not in taken and self._is_free(out))):
                    moves[film] = Move(film, self._records[out].path, out, self._plan.outs[film].path, is_copy)
                    taken.add(out)
        for film in [film for film in films if film not in moves]:
            with self._noting_faults(film):
                if source := self._recognised_out(film, taken):
                    self._plan.recognised.add(film)
                    taken.add(source)
                    if source != (target := self._plan.outs[film].path):
                        moves[film] = Move(film, self._records[source].path, source, target, is_copy=False)
        self._plan.moves = sorted(moves.values(), key=lambda move: move.film)

    def _assign_upgrades(self, films: list[Path]) -> None:
        """A new file takes the OUT of a version that has gone, so that the corrections can carry over."""
        moves = self._plan.moves
        spoken_for = self._wanted | {move.source for move in moves}
        new = {film for film in films if self._plan.outs[film].path not in self._records} - {m.film for m in moves}
        gone = defaultdict(list)
        for out, record in self._records.items() if new and self._plan.is_library else ():
            if out not in spoken_for and self._is_free(out) and not why_it_may_return(record):
                gone[version_key(record.film)].append(out)
        for film in sorted(new) if gone else ():
            for out in gone[version_key(film)]:
                with suppress(SceneActorsError, OSError):  # its job will say what is wrong
                    if abs(probe(film).duration_s - OutFolder(out).summary().film.duration) <= MAX_SHIFT_S:
                        moves.append(Move(film, self._records[out].path, out, self._plan.outs[film].path, False))
                        gone[version_key(film)].remove(out)
                        break

    def _outs_of(self, film: Path) -> set[Path]:
        found = self._plan.readings[film]
        hashes = [found.sha256, *([found.pictures.sha256] if found.pictures else [])]
        return {out for each in hashes for out in self._by_hash.get(each, ()) if self._records[out].is_of(found)}

    def _unlikeness(self, film: Path, out: Path) -> tuple[bool, ...]:
        record, found, folder = self._records[out], self._plan.readings[film], OutFolder(out)
        return (
            record.stamp[3:] != found.stamp[3:],
            record.film.name != film.name,
            record.film.parent != film.parent,
            not folder.corrections_file.exists(),
            record.sha256 != found.sha256,
            not folder.result_file.exists(),
        )

    def _is_free(self, out: Path) -> bool:
        """A skipped film's OUT is not, nor another library's, nor a folder that the user named."""
        record = self._records[out]
        has_left = out in self._wanted or record.film in self._films or is_missing(record)
        return out not in self._kept and is_named_by_us(out) and out != self._plan.top and has_left

    def _recognised_out(self, film: Path, taken: set[Path]) -> Path | None:
        """An OUT from before 0.2.2, whose film was retagged or remuxed before its pictures were hashed."""
        own = self._plan.outs[film].path
        for out in sorted(self._older, key=lambda out: out != own):
            is_open = out not in taken and self._is_free(out)
            if is_open and looks_like_the_scan(OutFolder(out), film, self._plan.readings[film]):
                return out
        return None

    def _list_absent(self) -> None:
        in_use = self._wanted | {move.source for move in self._plan.moves if not move.is_copy}
        for out, record in self._records.items():
            if out in in_use or out == self._plan.top or not is_named_by_us(out):
                continue
            if record.film in self._films:
                if self._is_replaced(record.film, record):
                    self._plan.gone.append(Absent(out, record.path, "another film has its name"))
            elif is_missing(record):
                is_ours = record.film.is_relative_to(self._library)
                reason = why_it_may_return(record) if is_ours else "it was in another library"
                absent = Absent(out, record.path, printable(reason or "no such file"))
                (self._plan.away if reason else self._plan.gone).append(absent)

    def _is_replaced(self, film: Path, record: FilmRecord) -> bool:
        own = self._plan.outs[film].path
        now = self._records[own].reading() if own in self._kept and own in self._records else None
        now = self._plan.readings.get(film, now)
        return now is not None and film not in self._plan.unread and not record.is_of(now)
