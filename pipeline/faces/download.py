"""Fetch one file from one address, and keep it only if it has the pinned hash."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import requests

from pipeline.base import web
from pipeline.base.progress import Progress
from pipeline.faces.download_faults import check_settings, failed_request, refusal, wrong_content
from pipeline.faces.sources import HEAD_BYTES, Source, SourceError
from pipeline.files.writing import replacing

_CONNECT_AND_READ_TIMEOUT_S = (5, 30)


def fetch(source: Source, sha256: str, size_bytes: int | None, target: Path, progress: Progress) -> None:
    """Raises `SourceError` where another source might do, and `SceneActorsError` if `target` cannot be written."""
    check_settings(source)
    digest, head = hashlib.sha256(), b""
    with (
        web.Web(_CONNECT_AND_READ_TIMEOUT_S) as client,
        replacing(target) as partial,
        partial.open("wb") as file,
        _answer(client, source) as answer,
    ):
        length = answer.headers.get("Content-Length", "")
        total_bytes = int(length) if length.isdecimal() else size_bytes or 0
        with progress.stage("Downloading", total_bytes / 1000, "kB") as advance_to:
            for chunk in _chunks(source, answer):
                file.write(chunk)
                digest.update(chunk)
                head += chunk[: HEAD_BYTES - len(head)]
                advance_to(file.tell() / 1000)
                if size_bytes and file.tell() > size_bytes:  # it is another file, and might never end
                    break
        if digest.hexdigest() != sha256:
            # With no declared length, a dropped connection looks like the end of the file.
            is_short = not length and file.tell() < total_bytes
            raise SourceError(wrong_content(source, answer.url, head, is_short, file.tell(), size_bytes))


def _answer(client: web.Web, source: Source) -> requests.Response:
    try:
        answer = client.open(source.url)
    except (OSError, ValueError) as error:
        raise SourceError(failed_request(source, error)) from None  # its text can hold a password
    if answer.status_code != requests.codes.ok:
        answer.close()
        raise SourceError(refusal(source, answer.url, answer.status_code))
    return answer


def _chunks(source: Source, answer: requests.Response) -> Iterator[bytes]:
    try:
        yield from web.chunks(answer)
    except OSError as error:
        raise SourceError(failed_request(source, error, answer.url)) from None
