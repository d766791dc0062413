"""Films, photos and models are known by their content, never by their name or date."""

import hashlib
import os
from pathlib import Path

from pipeline.store.read_faults import ended_early


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        if file.seekable() and file.tell() < os.fstat(file.fileno()).st_size:  # part of it would pass for another file
            raise ended_early(path)
    return digest
