"""Keep the user's work on a film that has left its OUT, and give it back when the film returns.

Each set has a tag of its own, so that none overwrites another: corrections-TAG.csv, library-TAG.json, and
film-TAG.json to say whose they are. Earlier releases wrote only the first, tagged by the start of the film's hash.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from pipeline.base.progress import Progress
from pipeline.files.writing import DamagedFile, read_versioned, write_all
from pipeline.film import record as film_record
from pipeline.film.corrections import CorrectionsFile
from pipeline.film.folder import SET_ASIDE, OutFolder
from pipeline.film.record import FilmRecord
from pipeline.records.pictures import Reading
from pipeline.text.names import printable

HASH_LETTERS = 8
_SPENT = ".bak"
_RECORD = "film.json"


@dataclass(frozen=True)
class SetAside:
    folder: Path
    tag: str
    files: dict[str, Path]  # by the name that each had when in use
    record: FilmRecord | None

    @property
    def short_hash(self) -> str:
        return self.tag[:HASH_LETTERS]

    def is_of(self, reading: Reading, also_known_as: Iterable[str] = ()) -> bool:
        sha256s = {reading.sha256, *also_known_as}
        if self.record:
            return self.record.is_of(reading) or not sha256s.isdisjoint(self.record.sha256s)
        return any(sha256.startswith(self.short_hash) for sha256 in sha256s)


def sets_in(folder: Path, names: Iterable[str] | None = None) -> list[SetAside]:
    """Newest first. `names` are the folder's files, if they have been listed already."""
    by_tag: dict[str, dict[str, Path]] = defaultdict(dict)
    for name in [path.name for path in folder.glob("*")] if names is None else names:
        if match := SET_ASIDE.fullmatch(name):
            by_tag[match[2]][match[1] + (match[3] or "")] = folder / name
    sets = [SetAside(folder, tag, files, _record(files.pop(_RECORD, None))) for tag, files in by_tag.items() if files]
    sets = [each for each in sets if each.files]
    return sorted(sets, key=lambda each: max(path.stat().st_mtime_ns for path in each.files.values()), reverse=True)


def put_aside(out: OutFolder, record: FilmRecord, progress: Progress) -> None:
    if files := {path.name: path for path in out.work_files()}:
        tag = _stored(files, record, record.sha256, out.path)
        names = ", ".join(_tagged(out.path, name, tag).name for name in files)
        what = "the library's names" if list(files) == [out.library_file.name] else "your corrections"
        progress.note(
            f"{printable(out.path)}: {what} for the earlier film ({record.path}) are set aside as {names}. "
            "They come back with that film, or with another encode of its cut."
        )


def hand_over(aside: SetAside, folder: Path) -> None:
    """Move a set, still set aside, to another folder."""
    _stored(aside.files, aside.record, aside.tag, folder)
    _tagged(aside.folder, _RECORD, aside.tag).unlink(missing_ok=True)


def bring_back(aside: SetAside, out: OutFolder, progress: Progress) -> None:
    out.finished_file.unlink(missing_ok=True)
    said = "The corrections that were set aside for this film are in use again."
    for name, path in aside.files.items():
        own = out.path / name
        if not own.exists() or own.read_bytes() == path.read_bytes():
            path.replace(own)
            continue
        spent = _spent(out.path, name, aside.tag)
        if own == out.corrections_file:
            before = _spent(out.path, "corrections-newer.csv", aside.tag)
            write_all({own: _merged(path, own), before: own.read_bytes()})
            said += (
                f" They are joined to the newer ones in {name}, which overrule them."
                f" The two files are also kept as they were: {spent.name} and {before.name}."
            )
        else:
            said += f" The folder has a newer {name}, which stays in use. The old one is {spent.name}."
        path.replace(spent)
    _tagged(aside.folder, _RECORD, aside.tag).unlink(missing_ok=True)
    progress.note(f"{printable(out.path)}: {said}")


def _merged(earlier: Path, newer: Path) -> bytes:
    """With both histories, and the user's own columns.

    A copied OUT begins with its source's rows. Those count once, or they would overrule what was said after them.
    """
    first, second = CorrectionsFile.read(earlier), CorrectionsFile.read(newer)
    last = max((entry.change or 0 for entry in first.entries), default=0)
    known, later = {(entry.correction, entry.date): entry for entry in first.entries}, []
    for entry in second.entries:
        if not (twin := known.pop((entry.correction, entry.date), None)):
            later.append(replace(entry, change=entry.change and entry.change + last))
        elif entry.undone and not twin.undone:
            first = first.with_undone([twin], entry.undone)
    return first.with_entries(later).content()


def _stored(files: dict[str, Path], record: FilmRecord | None, sha256: str, folder: Path) -> str:
    """Returns the tag. The record goes first, so that a kill leaves no file without its owner."""
    taken = {match[2] for path in folder.glob("*") if (match := SET_ASIDE.fullmatch(path.name.removesuffix(_SPENT)))}
    tag = next(tag for tag in _tags(sha256) if tag not in taken)
    folder.mkdir(parents=True, exist_ok=True)
    if record:
        write_all({_tagged(folder, _RECORD, tag): record.model_dump_json()})
    for name, path in files.items():
        path.rename(_tagged(folder, name, tag))
    return tag


def _tagged(folder: Path, name: str, tag: str) -> Path:
    return folder / f"{Path(name).stem}-{tag}{Path(name).suffix}"


def _spent(folder: Path, name: str, tag: str) -> Path:
    """A free name for a file that is kept, but will not be brought back again."""
    paths = (Path(f"{_tagged(folder, name, each)}{_SPENT}") for each in _tags(tag))
    return next(path for path in paths if not path.exists())


def _tags(sha256: str) -> Iterator[str]:
    return (sha256[:HASH_LETTERS] + (f"-{number}" if number > 1 else "") for number in count(1))


def _record(path: Path | None) -> FilmRecord | None:
    with suppress(DamagedFile):  # the tag still tells the very same file
        return read_versioned(path, FilmRecord, film_record.FORMAT_VERSION, "film record", "") if path else None
    return None
