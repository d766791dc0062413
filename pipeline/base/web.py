"""The one HTTP client, for the models, Jellyfin and cast photos."""

import ssl
from collections.abc import Callable, Iterator
from time import monotonic
from typing import Any

import requests
import urllib3

_CHUNK_BYTES, _MAX_REDIRECTS = 2**16, 10


class TooLarge(Exception):
    """A reply is longer than the caller allows."""


class Web(requests.Session):
    """`check` is given each address before anything is sent to it, a redirect's too, and raises to forbid it.

    With `is_direct`, no proxy or password is taken from the environment.
    """

    def __init__(
        self, timeouts_s: tuple[float, float], check: Callable[[str], None] = lambda _: None, *, is_direct: bool = False
    ) -> None:
        super().__init__()
        self._timeouts_s, self._check = timeouts_s, check  # to connect, and to wait for more
        self.max_redirects, self.trust_env = _MAX_REDIRECTS, not is_direct
        self.hooks["response"].append(_drop_body_of_redirect)
        if is_direct:  # a server at home may have its authority in the system's store
            self.verify = ssl.get_default_verify_paths().cafile or True

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        self._check(request.url or "")
        return super().send(request, **options)

    def open(self, url: str) -> requests.Response:
        """With its body still to be read."""
        return self.get(url, stream=True, timeout=self._timeouts_s)


def chunks(reply: requests.Response) -> Iterator[bytes]:
    """Each as soon as it comes. A fault is an OSError."""
    try:
        while chunk := reply.raw.read1(_CHUNK_BYTES, decode_content=True):
            yield chunk
    except urllib3.exceptions.TimeoutError as error:
        raise requests.Timeout from error
    except urllib3.exceptions.HTTPError as error:
        raise ConnectionError from error
    if reply.raw.length_remaining:
        raise ConnectionError


def body(reply: requests.Response, max_bytes: int, max_s: float) -> bytes:
    content, deadline = bytearray(), monotonic() + max_s
    for chunk in chunks(reply):
        content += chunk
        if len(content) > max_bytes:
            raise TooLarge
        if monotonic() > deadline:  # a trickle never trips the socket's time-out
            raise requests.Timeout
    return bytes(content)


def _drop_body_of_redirect(reply: requests.Response, **_: object) -> None:
    """It would be read whole, with no limit."""
    if reply.is_redirect:
        reply.raw.close()
