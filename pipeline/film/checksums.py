""".checked: the stamp and hash of each file of a result as we left it, so that damage shows and looking is cheap.

It is only a cache. Without it, files are judged by whether they can be read.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from pipeline.base.errors import SceneActorsError
from pipeline.files.reading import content_hash
from pipeline.files.writing import read_versioned, write_all
from pipeline.film.folder import OutFolder
from pipeline.scanning.scan_file import scan_state

_FORMAT_VERSION = 1


class Checksum(BaseModel):
    stamp: list[int]
    sha256: str


class ScanInUse(BaseModel):
    key: str
    scanner: int
    has_lost_stretches: bool
    body_detector: str | None = None  # its hash


class Checksums(BaseModel):
    format_version: int = _FORMAT_VERSION
    files: dict[str, Checksum] = {}
    scan: ScanInUse | None = None
    corrections: int | None = None  # a checksum of the text that the result was resolved from

    def is_untouched(self, path: Path) -> bool:
        return path.name in self.files and self.files[path.name].stamp == _stamp(path)


def read_checksums(out: OutFolder) -> Checksums:
    with suppress(SceneActorsError, OSError):
        return read_versioned(out.checksums_file, Checksums, _FORMAT_VERSION, "list of checksums", "")
    return Checksums()


def scan_in_use(out: OutFolder) -> ScanInUse:
    """The scan behind the published result. No large file is opened while the checksums hold."""
    known = read_checksums(out)
    if known.scan and known.is_untouched(out.inputs_file) and known.is_untouched(out.scan_file(known.scan.key)):
        return known.scan
    inputs, has_lost_stretches = out.inputs(), False
    with suppress(SceneActorsError):  # a result can be read without its scan
        has_lost_stretches = scan_state(out.scan_file(inputs.scan_key)).is_damaged
    scanner = inputs.provenance.get("scanner", 1)
    bodies = inputs.provenance.get("body_detector", {}).get("sha256")
    return ScanInUse(key=inputs.scan_key, scanner=scanner, has_lost_stretches=has_lost_stretches, body_detector=bodies)


def record_checksums(
    out: OutFolder, paths: Iterable[Path], *, with_sources: bool, corrections: int | None = None
) -> None:
    """`with_sources` adds inputs.json and its scan, which are known to be whole when a result has come from them."""
    known = read_checksums(out)
    known.corrections = known.corrections if corrections is None else corrections
    try:
        if with_sources:
            known.scan = scan_in_use(out)
            paths = [*paths, out.inputs_file, out.scan_file(known.scan.key)]
        for path in paths:
            if not known.is_untouched(path) and (stamp := _stamp(path)):
                known.files[path.name] = Checksum(stamp=stamp, sha256=content_hash(path))
        write_all({out.checksums_file: known.model_dump_json()})
    except (SceneActorsError, OSError):
        with suppress(OSError):  # old checksums would report damage that is not there
            out.checksums_file.unlink()


def forget_checksums(out: OutFolder, paths: Iterable[Path]) -> None:
    """Before a change that may be followed by long work, so that a kill in that does not make it look like damage."""
    known = read_checksums(out)
    if [known.files.pop(path.name) for path in paths if path.name in known.files]:
        write_all({out.checksums_file: known.model_dump_json()})


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
