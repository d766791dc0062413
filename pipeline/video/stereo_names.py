"""What a file's name says of stereoscopy.

Kodi wants the word 3D and, anywhere else, SBS, HSBS, TAB or HTAB. Jellyfin takes those four, FSBS, FTAB or SBS3D
even alone, and also in a folder's name. Release names add OU, Half-SBS and the like. But a lone SBS is also a
broadcaster and a lone Tab an actor, so away from "3D" such a word is only a hint, which the picture must bear out.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipeline.records.scan import StereoLayout

_FLAG = re.compile(
    r"(?<!\S)(?:3d)?(?:(?P<size>half|full|h|f) ?)?"
    r"(?P<kind>(?P<beside>sbs|side ?by ?side)|tab|ou|over ?(?:and )?under|top ?(?:and )?bottom)(?:3d)?(?!\S)"
)
_ORDINARY_WORDS = ("tab", "ou")
_UNMISTAKABLE = ("hsbs", "fsbs", "htab", "ftab")
_UNMISTAKABLE_PAIRS = (("half", "sbs"), ("full", "sbs"), ("half", "ou"))
_SIZES: dict[str, Literal["half", "full"]] = {"h": "half", "f": "full"}


@dataclass(frozen=True)
class NameFlag:
    layout: StereoLayout
    size: Literal["half", "full"] | None
    is_sure: bool


def name_flags(path: Path) -> list[NameFlag]:
    """The sure ones first. A folder's name is never sure, since the extras in it are often flat."""
    flags = [*_flags(path.stem, True), *_flags(path.absolute().parent.name, False)]
    return sorted(flags, key=lambda flag: (not flag.is_sure, flag.size is None))


def _flags(name: str, may_be_sure: bool) -> list[NameFlag]:
    words = re.sub(r"[\W_]+", " ", name.casefold())
    flags = []
    for match in _FLAG.finditer(words):
        before, after = words[: match.start()].split(), words[match.end() :].split()
        is_beside_3d = "3d" in match[0] or before[-1:] == ["3d"] or (bool(before) and after[:1] == ["3d"])
        is_unmistakable = match[0] in _UNMISTAKABLE or (match["size"], match["kind"]) in _UNMISTAKABLE_PAIRS
        is_sure = is_beside_3d or is_unmistakable or bool(match["size"] and "3d" in before)
        if match[0] in _ORDINARY_WORDS and match[0].title() in re.split(r"[\W_]+", name):  # as in "Galaxy Tab 3D"
            is_sure = False
        size = _SIZES.get((match["size"] or "")[:1])
        flags.append(NameFlag("side by side" if match["beside"] else "top and bottom", size, is_sure and may_be_sure))
    return flags
