"""GET from one Jellyfin server, with a key that goes nowhere else.

The key travels in a header, to the given address alone. No proxy or password is taken from the environment.
Messages are made of our own words, since a reply or a library's error may quote the request.
"""

import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from time import sleep
from urllib.parse import quote, urlencode

import requests
from urllib3.exceptions import LocationValueError, MaxRetryError
from urllib3.util import Url, parse_url

from pipeline.base import web
from pipeline.base.errors import SceneActorsError

KEY_VARIABLES = ("JELLYFIN_API_KEY", "JELLYFIN_TOKEN")
CONNECTIONS = 4
_TIMEOUT_VARIABLE, _TIMEOUT_S = "JELLYFIN_TIMEOUT", 60.0
_CONNECT_TIMEOUT_S, _POLLING_TIMEOUT_S = 10.0, 5.0
_PAUSES_S = (1.0, 2.0, 4.0)  # before each retry
_MAX_PAUSE_S = 30.0  # whatever Retry-After asks for
_MAX_TIMEOUTS = 2  # each one is a long wait already
_PASSING_STATUSES = {408, 429, *range(500, 600)}
_WEB_CLIENT = re.compile(r"/web(/(index\.html)?)?$")
_EXAMPLE = "http://localhost:8096"


class NotFoundError(SceneActorsError):
    """The server answered 404."""


class TooLargeError(SceneActorsError):
    """The reply was longer than the caller allows."""


class KeyRefusedError(SceneActorsError):
    """The server answered 401 or 403."""


class NoAnswerError(SceneActorsError):
    """The server is down, busy or cut off, which may pass."""


class _PassingError(Exception):
    def __init__(self, what: str, retry_after_s: float = 0, is_timeout: bool = False) -> None:
        self.what, self.retry_after_s, self.is_timeout = what, retry_after_s, is_timeout


@dataclass(frozen=True)
class Reply:
    body: bytes
    content_type: str


def server_address(typed: str) -> str:
    """The address with its base URL and no last slash. What was typed may hold a secret, so no error repeats it."""
    typed = typed.strip()
    if "@" in typed or "?" in typed or _key() in re.split(r"[^\w-]+", typed):
        raise SceneActorsError(
            f"--jellyfin: the address may hold no key, password or query. Give one like {_EXAMPLE}, "
            f"and put the key in ${KEY_VARIABLES[0]}."
        )
    url = _parsed(typed)
    if url.scheme not in ("http", "https") or not url.host or re.search(r"[\s=&;]", typed):
        raise SceneActorsError(f"--jellyfin: this is not a server's address. Give one like {_EXAMPLE}.")
    base = _WEB_CLIENT.sub("", (url.path or "").rstrip("/"))  # as copied from a browser
    return f"{url.scheme}://{url.netloc}{base}"


@contextmanager
def key_withheld() -> Iterator[None]:
    """Workers inherit the environment, and have no use for the key."""
    withheld = {name: os.environ.pop(name) for name in KEY_VARIABLES if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(withheld)


class Client:
    """Threads may share one. One that `is_polling` gives up soon and never retries, since it is about to ask again."""

    def __init__(self, address: str, *, is_polling: bool = False) -> None:
        self.address = server_address(address)
        key = _key()
        if key is None:
            raise SceneActorsError(
                f"{self.address}: there is no key for it. Make one in Jellyfin under Dashboard > API Keys, "
                f"and put it in ${KEY_VARIABLES[0]}."
            )
        self._key, self._pauses_s = key, () if is_polling else _PAUSES_S
        self._timeout_s = min(_timeout_s(), _POLLING_TIMEOUT_S) if is_polling else _timeout_s()
        self._web = web.Web((min(_CONNECT_TIMEOUT_S, self._timeout_s), self._timeout_s), self._check, is_direct=True)
        # The server URL-decodes the value. No client or device is named, since it would store them.
        self._web.headers["Authorization"] = f'MediaBrowser Token="{quote(os.fsencode(key), safe="")}"'

    def close(self) -> None:
        self._web.close()

    def get(self, path: str, query: Mapping[str, object], max_bytes: int) -> Reply:
        """The library's own retries end with the headers, and a connection may drop in the body."""
        url = f"{self.address}{path}?{urlencode(query, safe=',')}".removesuffix("?")
        pauses_s, timeouts = list(self._pauses_s), 0
        while True:
            try:
                return self._attempt(url, max_bytes)
            except _PassingError as error:
                timeouts += error.is_timeout
                if not pauses_s or timeouts >= _MAX_TIMEOUTS:
                    raise NoAnswerError(f"{self.address}: {error.what}") from None
                sleep(max(pauses_s.pop(0), min(error.retry_after_s, _MAX_PAUSE_S)))

    def _attempt(self, url: str, max_bytes: int) -> Reply:
        try:
            with self._web.open(url) as response:
                self._check_status(response)
                return Reply(web.body(response, max_bytes, self._timeout_s), response.headers.get("Content-Type", ""))
        except web.TooLarge:
            raise TooLargeError(f"{self.address}: a reply is past the limit of {max_bytes // 10**6} MB.") from None
        except (requests.TooManyRedirects, ValueError):
            fault = "it redirects in a circle, or to no address. Check any proxy in front of the server."
            raise SceneActorsError(f"{self.address}: {fault}") from None
        except requests.exceptions.SSLError:
            raise SceneActorsError(
                f"{self.address}: no secure connection could be made. Check that it speaks https, "
                "and name a certificate of your own in $SSL_CERT_FILE."
            ) from None
        except requests.Timeout:
            remedy = f"Run again when it is less busy, or allow more seconds in ${_TIMEOUT_VARIABLE}."
            raise _PassingError(f"it timed out after {self._timeout_s:g} s. {remedy}", is_timeout=True) from None
        except OSError as error:
            if isinstance(error.__context__, MaxRetryError):  # no connection was made
                raise _PassingError("cannot be reached. Check the address, and that the server is running.") from None
            raise _PassingError("the connection broke. Check the address and the network, and run again.") from None

    def _check_status(self, response: requests.Response) -> None:
        status = response.status_code
        if status in (401, 403):
            raise KeyRefusedError(
                f"{self.address}: it refused the key ({status}). Check ${_key_variable() or KEY_VARIABLES[0]} "
                "against Dashboard > API Keys in Jellyfin."
            )
        if status in _PASSING_STATUSES:
            wait = response.headers.get("Retry-After", "")
            what = f"it answered {status} each time. See the server's log, and run again when it is ready."
            raise _PassingError(what, float(wait) if wait.isdecimal() else 0)
        if status != 200:
            raise (NotFoundError if status == 404 else SceneActorsError)(
                f"{self.address}: it answered {status}. Check the address, and add the server's base URL "
                "if it has one, such as /jellyfin."
            )

    def _check(self, url: str) -> None:
        """Only a redirect can fail this."""
        own, target = _parsed(self.address), _parsed(url)
        origin = f"{target.scheme}://{target.netloc}"
        if (target.scheme, target.netloc) != (own.scheme, own.netloc) or target.auth:
            raise SceneActorsError(
                f"{self.address}: it redirects to {self._shown(origin)}, where the key is not sent. "
                "If that is your server, give its address to --jellyfin."
            )
        if _WEB_CLIENT.search(target.path or ""):  # what the server does with a path outside its base URL
            base = self._shown(origin + _WEB_CLIENT.sub("", target.path or ""))
            raise SceneActorsError(f"{self.address}: its base URL is another. Give --jellyfin {base}")

    def _shown(self, from_the_server: str) -> str:
        return re.sub(re.escape(self._key), "KEY", from_the_server, flags=re.IGNORECASE)


def _parsed(address: str) -> Url:
    try:
        return parse_url(address)
    except (LocationValueError, ValueError):
        return Url()


def _key_variable() -> str | None:
    return next((name for name in KEY_VARIABLES if os.environ.get(name, "").strip()), None)


def _key() -> str | None:
    name = _key_variable()
    return os.environ[name].strip() if name else None


def _timeout_s() -> float:
    try:
        seconds = float(os.environ.get(_TIMEOUT_VARIABLE) or _TIMEOUT_S)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86_400:
        raise SceneActorsError(f"${_TIMEOUT_VARIABLE}: must be a number of seconds, such as 120.")
    return seconds
