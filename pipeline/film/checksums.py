""".checked: the stamp and hash of each file of a result as we left it, so that damage shows and looking is cheap.

It is only a cache. Without it, files are judged by whether they can be read.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from pipeline.base.errors import SceneActorsError
from pipeline.files.reading import content_hash
from pipeline.files.writing import read_versioned, write_all
from pipeline.scanning.scan_file import scan_state

if TYPE_CHECKING:
    from pipeline.film.folder import OutFolder

_FORMAT_VERSION = 1


class SealedFile(BaseModel):
    stamp: list[int]
    sha256: str


class ScanInUse(BaseModel):
    key: str
    scanner: int
    has_lost_stretches: bool


class Seal(BaseModel):
    format_version: int = _FORMAT_VERSION
    files: dict[str, SealedFile] = {}
    scan: ScanInUse | None = None

    def is_untouched(self, path: Path) -> bool:
        return path.name in self.files and self.files[path.name].stamp == _stamp(path)


def read_seal(out: OutFolder) -> Seal:
    with suppress(SceneActorsError, OSError):
        return read_versioned(out.seal_file, Seal, _FORMAT_VERSION, "seal", "")
    return Seal()


def scan_in_use(out: OutFolder) -> ScanInUse:
    """The scan behind the published result. No large file is opened while the seal holds."""
    seal = read_seal(out)
    if seal.scan and seal.is_untouched(out.inputs_file) and seal.is_untouched(out.scan_file(seal.scan.key)):
        return seal.scan
    inputs, has_lost_stretches = out.inputs(), False
    with suppress(SceneActorsError):  # a result can be read without its scan
        has_lost_stretches = scan_state(out.scan_file(inputs.scan_key)).is_damaged
    scanner = inputs.provenance.get("scanner", 1)
    return ScanInUse(key=inputs.scan_key, scanner=scanner, has_lost_stretches=has_lost_stretches)


@contextmanager
def sealing(out: OutFolder) -> Iterator[None]:
    """Seal what is written in the block. Each write is all or nothing, so that holds after a failure too."""
    before = {path: _stamp(path) for path in (*out.published_files(), out.film_file)}
    try:
        yield
    finally:
        if written := [path for path, stamp in before.items() if _stamp(path) not in (stamp, None)]:
            seal_files(out, written, with_sources=out.result_file in written)


def seal_files(out: OutFolder, paths: Iterable[Path], *, with_sources: bool) -> None:
    """`with_sources` adds inputs.json and its scan, which are known to be whole when a result has come from them."""
    seal = read_seal(out)
    try:
        if with_sources:
            seal.scan = scan_in_use(out)
            paths = [*paths, out.inputs_file, out.scan_file(seal.scan.key)]
        for path in paths:
            if not seal.is_untouched(path) and (stamp := _stamp(path)):
                seal.files[path.name] = SealedFile(stamp=stamp, sha256=content_hash(path))
        write_all({out.seal_file: seal.model_dump_json()})
    except (SceneActorsError, OSError):
        with suppress(OSError):  # a stale seal would report damage that is not there
            out.seal_file.unlink()


def unseal(out: OutFolder, paths: Iterable[Path]) -> None:
    """Before a change that may be followed by long work, so that a kill in that does not make it look like damage."""
    seal = read_seal(out)
    if [seal.files.pop(path.name) for path in paths if path.name in seal.files]:
        write_all({out.seal_file: seal.model_dump_json()})


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
