"""Find the guide to the film that is playing. All is read through Kodi, so it may be on any share."""

from __future__ import annotations

import json
import posixpath
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import xbmcvfs
from film_key import film_key

_FORMAT_VERSION = 2
_STACK, _STACK_SLACK_S = "stack://", 1
_FILE_SCHEMES = ("smb", "nfs", "sftp", "special", "file", "dav", "davs")  # a stream is never asked for more


class NoGuide(Exception):
    """With what the viewer can do about it."""


def guide_for(playing: str, time_s: float, total_s: float, folders: list[str]) -> tuple[dict[str, Any], float]:
    """With where its film begins on Kodi's clock, which runs on through the parts of a stack."""
    if not playing.startswith(_STACK):
        return _find_guide(playing, folders), 0.0
    guides = [_find_guide(part.replace(",,", ","), folders) for part in playing[len(_STACK) :].split(" , ")]
    origins_s = list(accumulate((guide["duration"] for guide in guides), initial=0.0))
    if abs(origins_s.pop() - total_s) > _STACK_SLACK_S:
        raise NoGuide("These parts do not add up to Kodi's length. Play each by itself.")
    part = max(0, bisect_right(origins_s, time_s) - 1)
    return guides[part], origins_s[part]


def _key_of(film: str) -> str:
    if "://" in film and film.partition("://")[0].lower() not in _FILE_SCHEMES:
        raise NoGuide("Only a film that is a file can be looked up.")
    with xbmcvfs.File(_for_kodi(film)) as file:

        def read(offset: int, count: int) -> bytes:
            file.seek(offset, 0)
            return bytes(file.readBytes(count))

        return str(film_key(file.size(), read))


def _find_guide(film: str, folders: list[str]) -> dict[str, Any]:
    key = _key_of(film)
    why = "No result for this film. Process it, or set the folder of results."
    for place in _places([*folders, f"{posixpath.splitext(film)[0]}-actors", f"{film}-actors"], key):
        if not (content := _content(_within(place, "player.json"))):
            continue
        try:
            guide = json.loads(content)
            if guide["key"] == key and guide["format_version"] <= _FORMAT_VERSION:
                return dict(guide)
            if guide["key"] == key:
                why = "This result needs a newer add-on. Run: scene-actors player kodi"
        except (ValueError, KeyError, TypeError):
            why = "A result is damaged. Run: scene-actors player kodi --results DIR"
    raise NoGuide(why)


def _places(folders: list[str], key: str) -> Iterator[str]:
    for folder in folders:
        if way := _content(_within(folder, f".players/{key}")).decode(errors="surrogateescape"):
            yield way if way.startswith(("/", "\\\\")) or way[1:3] == ":\\" else _within(folder, way)
        yield folder


def _within(folder: str, name: str) -> str:
    return folder.rstrip("/\\") + "/" + name


def _content(path: str) -> bytes:
    if not xbmcvfs.exists(_for_kodi(path)):
        return b""
    with xbmcvfs.File(_for_kodi(path)) as file:
        return bytes(file.readBytes())


def _for_kodi(path: str) -> bytes:
    """Kodi gives a name that is not UTF-8 as text, and crashes if it is given that text back."""
    return path.encode(errors="surrogateescape")
