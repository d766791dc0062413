"""Where a model file comes from, and how to know what was sent in its place."""

import os
import re
from dataclasses import dataclass

HEAD_BYTES = 512


@dataclass(frozen=True)
class Source:
    name: str
    base: str
    path: str
    variable: str | None = None  # the environment variable that gave `base`

    @staticmethod
    def unless_mirrored(name: str, base: str, path: str, variable: str) -> "Source":
        mirror = os.environ.get(variable, "").strip()
        return Source(f"the mirror in {variable}", mirror, path, variable) if mirror else Source(name, base, path)

    @property
    def url(self) -> str:
        return f"{self.base.rstrip('/')}/{self.path}"


class SourceError(Exception):
    """One source did not give the file. The text is the cause and the remedy, and holds no password."""


def without_password(url: str) -> str:
    """This does not parse the address, since a malformed one must be safe to show too."""
    return re.sub(r"^(\w+://)?.*@", r"\1", url, flags=re.DOTALL)


def impostor(head: bytes) -> str | None:
    """What a file that starts so is, if it is one of the things that are commonly saved for a model."""
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer"
    return "a web page" if re.match(rb"(\xef\xbb\xbf)?\s*<[!?a-zA-Z]", head) else None
