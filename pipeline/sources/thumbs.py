"""The photos that NFOs point to with <thumb>: a file, or an address on the web.

Anyone may have written an NFO. So a file is read only inside the folders that the user gave, and an address is asked
only at a host that the user has named.
"""

import hashlib
import os
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from urllib3.util import parse_url

from pipeline.base import web
from pipeline.base.errors import PhotoError, SceneActorsError
from pipeline.base.progress import Progress
from pipeline.faces.photos import read_photo
from pipeline.files.writing import replacing, write_all
from pipeline.records.cast import CastEntry
from pipeline.text.lists import counted, some

_MAX_BYTES, _MAX_S, _TIMEOUTS_S = 20_000_000, 60, (10, 20)
_PAUSE_S = 0.25  # between requests, which go one at a time
_MAX_FAILURES_IN_A_ROW = 3
_ASK_AGAIN_AFTER_S = 30 * 86_400  # for a photo that the host did not have
_USUAL_REST_S, _MAX_REST_S = 3600, 86_400
_USUAL_PORTS = {"http": 80, "https": 443}


def host_of(url: str) -> str | None:
    """With its port, unless that is the usual one. None for what is no plain web address."""
    with suppress(ValueError):
        parts = parse_url(url)
        if parts.scheme in _USUAL_PORTS and re.fullmatch(r"[\w.-]+|\[[\da-f:]+\]", parts.host or "") and not parts.auth:
            return parts.host if parts.port in (None, _USUAL_PORTS[parts.scheme]) else parts.netloc
    return None


def named_host(typed: str) -> str:
    """An address that was pasted whole will do."""
    text = typed.strip()
    if host := host_of(text if "://" in text else f"https://{text}"):
        return host.removesuffix(":80")
    raise SceneActorsError(f'--fetch-photos: "{typed}" is not a host. Give one name, such as images.example.org.')


def local_photo(thumb: str, beside: Path, folders: Iterable[Path]) -> Path | None:
    """`thumb` may be relative to the folder that it is `beside`. A link must lead inside `folders` as well."""
    path = beside / thumb
    with suppress(OSError, ValueError, RuntimeError):
        # On Windows, merely looking at \\host\share would call that host.
        near = [folder.resolve() for folder in folders if path.anchor == folder.absolute().anchor]
        if near and any(map((real := path.resolve()).is_relative_to, near)) and real.is_file():
            return real
    return None


class _Unusable(Exception):
    """The host has no photo at this address, and asking again soon would not help."""


class _Busy(Exception):
    """The host asks for a rest, of this many seconds."""


class WebPhotos:
    """Each is fetched once, and kept in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add_to(self, entries: Iterable[CastEntry]) -> None:
        for entry in entries:
            if not entry.photos and host_of(entry.thumb) and self._file(entry.thumb).is_file():
                entry.photos = [self._file(entry.thumb)]

    def lacking(self, entries: Iterable[CastEntry]) -> dict[str, dict[str, str]]:
        """By host and then by address, the names of those who have no photo yet."""
        found = defaultdict[str, dict[str, str]](dict)
        for entry in entries:
            if not entry.photos and (host := host_of(entry.thumb)) and not self._was_missing(entry.thumb):
                found[host][entry.thumb] = entry.name
        return dict(found)

    def fetch(self, host: str, names: dict[str, str], progress: Progress) -> list[str]:
        """`names` are by address. Returns what the user should be told."""

        def check(url: str) -> None:
            if host_of(url) != host:
                raise _Unusable("redirects to another host, which was not asked")

        faults, failures, rest = defaultdict[str, list[str]](list), 0, self._file(host).with_suffix(".rest")
        waiting = [f"{host} is busy or out of reach, so the other photos wait for a later run."]
        if rest.exists() and rest.stat().st_mtime > time.time():
            return waiting
        urls = random.sample(list(names), len(names))  # so that those which always fail do not always come first
        with web.Web(_TIMEOUTS_S, check) as client, progress.stage(f"Photos from {host}", len(names), "photos") as to:
            for done, url in enumerate(urls, 1):
                try:
                    self._store(url, _picture(client, url))
                    failures = 0
                except _Unusable as fault:
                    faults[str(fault)].append(names[url])
                    write_all({self._file(url).with_suffix(".missing"): b""})
                except _Busy as busy:
                    write_all({rest: b""})
                    os.utime(rest, (time.time() + busy.args[0],) * 2)  # dated for when the host may be asked again
                    return _told(host, faults) + waiting
                except (OSError, ValueError):
                    faults["could not be fetched, and will be asked for at the next run"].append(names[url])
                    if (failures := failures + 1) == _MAX_FAILURES_IN_A_ROW:
                        return _told(host, faults) + waiting
                time.sleep(_PAUSE_S)
                to(done)
        return _told(host, faults)

    def _store(self, url: str, picture: bytes) -> None:
        with replacing(self._file(url)) as partial:
            partial.write_bytes(picture)
            try:
                read_photo(partial)
            except PhotoError:
                raise _Unusable("is not a picture") from None

    def _was_missing(self, url: str) -> bool:
        with suppress(OSError):
            return time.time() - self._file(url).with_suffix(".missing").stat().st_mtime < _ASK_AGAIN_AFTER_S
        return False

    def _file(self, url: str) -> Path:
        """Named by a hash, so that nothing from an NFO is part of a path."""
        return self._folder / f"{hashlib.sha256(ascii(url).encode()).hexdigest()[:32]}.jpg"


def offers(counts: dict[str, int]) -> list[str]:
    return [
        f"The cast lists point to {counted(counts[host], 'photo')} at {host}. "
        f"If that host's terms allow this use, add --fetch-photos {host}"
        for host in sorted(counts, key=lambda host: -counts[host])
    ]


def _picture(client: web.Web, url: str) -> bytes:
    with client.open(url) as reply:
        if reply.status_code in (429, 503):
            asked = reply.headers.get("Retry-After", "")
            raise _Busy(min(int(asked), _MAX_REST_S) if asked.isdecimal() else _USUAL_REST_S)
        if reply.status_code in (403, 408) or reply.status_code >= 500:
            raise ConnectionError
        if reply.status_code != 200:
            raise _Unusable(f"was refused or is missing ({reply.status_code})")
        try:
            return web.body(reply, _MAX_BYTES, _MAX_S)
        except web.TooLarge:
            raise _Unusable(f"is past the limit of {_MAX_BYTES // 10**6} MB") from None


def _told(host: str, faults: dict[str, list[str]]) -> list[str]:
    return [f"The photo at {host} {fault}: {some(sorted(names))}." for fault, names in sorted(faults.items())]
