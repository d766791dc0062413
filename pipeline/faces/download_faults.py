"""Say why a download failed, and which variable to mend.

The HTTP library's own messages are never passed on: they quote addresses whole, passwords included.
"""

import os
import re
import socket
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import responses
from urllib.parse import unquote, urlsplit

from requests import exceptions
from requests.utils import get_environ_proxies, select_proxy

from pipeline.faces.sources import Source, SourceError, impostor, without_password
from pipeline.text.shell import pip

_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")  # in the order that they are read
_TRY_AGAIN = "Try again."


@dataclass(frozen=True)
class _Proxy:
    variable: str
    url: str

    def __str__(self) -> str:
        return f"the proxy in {self.variable}"

    @property
    def malformed(self) -> str:
        return (
            f"{self.variable} is not a proxy's address. Write it as http://HOST:PORT "
            "or http://USER:PASSWORD@HOST:PORT, with a password's special characters percent-encoded."
        )


def check_settings(source: Source) -> None:
    """Refuse a malformed address before anything is sent, since part of a password could be taken for the host."""
    if source.variable and not _is_address(source.base, ("http", "https")):
        raise SourceError(
            f'{source.variable} is "{without_password(source.base)}", which is not a web address. '
            "Write it as https://HOST or https://HOST/PATH, or unset it."
        )
    if proxy := _proxy_for(source.url):
        url = proxy.url if "://" in proxy.url else f"http://{proxy.url}"
        if not _is_address(url, ("http", "https", "socks4", "socks4a", "socks5", "socks5h")):
            raise SourceError(proxy.malformed)


def failed_request(source: Source, error: Exception, answered_from: str | None = None) -> str:
    """`answered_from` is the address whose answer had begun, if one had."""
    url = answered_from or getattr(getattr(error, "request", None), "url", None) or source.url
    causes, proxy, host = list(_causes(error)), _proxy_for(url), _host(url)
    if answered_from:
        how = "stalled" if _is_timeout(causes) else "was cut short"
        return f"the download from {host} {how}. {_TRY_AGAIN}"
    if isinstance(error, exceptions.TooManyRedirects):
        return f"{host} redirects without end, as for a sign-in. {_check(source, proxy)}"
    if proxy and (fault := _proxy_fault(proxy, host, error, causes)):
        return fault
    if bundle := _unusable_bundle(error):
        return f"{bundle} does not name a readable file of certificates. Correct it, or unset it."
    if untrusted := next((cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)), None):
        return (
            f"the TLS certificate of {host} is not trusted ({untrusted.verify_message.rstrip('.')}). Check the clock. "
            f"Behind a proxy or mirror with its own authority, name that one's certificate in {_BUNDLE_VARIABLES[0]}."
        )
    if isinstance(error, exceptions.SSLError):
        return f"TLS with {host} failed; it may speak only http://. {_check(source, proxy)}"
    if isinstance(error, ValueError):
        return f"{host} is, or redirects to, an address that cannot be used. {_check(source, proxy)}"
    return f"{host} {_unreachable(causes)}. {_check(source, proxy)}"


def refusal(source: Source, url: str, status: int) -> str:
    proxy = _proxy_for(url)
    if status == 407:
        return _needs_password(proxy)
    remedy = "Try again later." if status == 429 or status >= 500 else ""
    return f"{_host(url)} answered {_status(status)}. {_check(source, proxy, remedy)}"


def wrong_content(source: Source, url: str, head: bytes, is_short: bool, got_bytes: int, size_bytes: int | None) -> str:
    proxy, host = _proxy_for(url), _host(url)
    if kind := impostor(head):
        remedy = "If this network asks you to sign in, do so in a browser." if kind == "a web page" else ""
        return f"{host} sent {kind} in place of the file. {_check(source, proxy, remedy)}"
    if is_short:
        return f"the download from {host} was cut short. {_TRY_AGAIN}"
    if size_bytes and got_bytes != size_bytes:  # such as an error in JSON, which trying again would not mend
        sent = f"{got_bytes:,} bytes" if got_bytes < size_bytes else "something larger"
        return f"{host} sent {sent} in place of the file's {size_bytes:,} bytes. {_check(source, proxy)}"
    return f"{host} sent a file with the wrong checksum, which was not kept. {_check(source, proxy, _TRY_AGAIN)}"


def _proxy_fault(proxy: _Proxy, host: str, error: Exception, causes: list[BaseException]) -> str | None:
    if isinstance(error, exceptions.InvalidSchema) and "SOCKS" in str(error):
        return f"{proxy.variable} names a SOCKS proxy, which needs another package: {pip('install', 'requests[socks]')}"
    if isinstance(error, exceptions.InvalidProxyURL) or (isinstance(error, ValueError) and "://" not in proxy.url):
        return proxy.malformed
    if isinstance(error, UnicodeEncodeError) and error.object in unquote(proxy.url):
        return f"the user name or password in {proxy.variable} has a letter outside Latin-1, which cannot be sent."
    if not isinstance(error, exceptions.ProxyError):
        return None
    if tunnel := re.search(r"Tunnel connection failed: (\d{3})", str(error)):
        if (status := int(tunnel[1])) == 407:
            return _needs_password(proxy)
        return f"{proxy} would not connect to {host} ({_status(status)}). Have it allow that host, or use NO_PROXY."
    if any(isinstance(cause, ssl.SSLError) for cause in causes):
        return f"TLS with {proxy} failed. Most proxies' addresses start with http://, even for https."
    return f"{proxy} ({_host(proxy.url)}) {_unreachable(causes)}. Correct {proxy.variable}, or unset it."


def _needs_password(proxy: _Proxy | None) -> str:
    return (
        f"{proxy or 'a proxy'} wants a user name and password, or other ones ({_status(407)}). "
        f"Write {proxy.variable if proxy else 'HTTPS_PROXY'} as http://USER:PASSWORD@HOST:PORT."
    )


def _unreachable(causes: list[BaseException]) -> str:
    if any(isinstance(cause, socket.gaierror) for cause in causes):
        return "was not found in DNS"
    if any(isinstance(cause, ConnectionRefusedError) for cause in causes):
        return "refused the connection"
    if _is_timeout(causes):
        return "did not answer in time"
    said = next((os.strerror(c.errno) for c in causes if isinstance(c, OSError) and isinstance(c.errno, int)), None)
    return f"could not be reached ({said})" if said else "gave no HTTP answer"


def _is_timeout(causes: list[BaseException]) -> bool:
    return any(isinstance(cause, TimeoutError | exceptions.Timeout) for cause in causes)


def _check(source: Source, proxy: _Proxy | None, remedy: str = "") -> str:
    suspects = [name for name in (source.variable, proxy and proxy.variable) if name]
    if suspects:
        return f"Check {' and '.join(suspects)}. {remedy}".strip()
    return remedy or "Check the network. If it needs a proxy, set HTTPS_PROXY."


def _unusable_bundle(error: Exception) -> str | None:
    if re.search("CA certificate bundle|NO_CERTIFICATE_OR_CRL_FOUND|PEM lib", str(error)):
        return next((name for name in _BUNDLE_VARIABLES if os.environ.get(name)), None)
    return None


def _proxy_for(url: str) -> _Proxy | None:
    if not (address := select_proxy(url, get_environ_proxies(url))):
        return None
    kinds = (f"{urlsplit(url).scheme}_proxy", "all_proxy")
    names = (name for kind in kinds for name in (kind, kind.upper()) if os.environ.get(name) == address)
    return _Proxy(next(names, "the system's network settings"), address)


def _is_address(text: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(text)
        is_whole = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_whole and not re.search(r"[\s?#\\]", text) and "@" not in parts.path


def _host(url: str) -> str:
    return re.split("[/?#]", without_password(url.partition("?")[0]).split("://", 1)[-1])[0]


def _status(status: int) -> str:
    return f"HTTP {status} {responses.get(status, '')}".strip()


def _causes(error: BaseException) -> Iterator[BaseException]:
    """The libraries wrap one another's errors, as causes and as arguments."""
    pending, seen = [error], set()
    while pending:
        if id(cause := pending.pop()) not in seen:
            seen.add(id(cause))
            yield cause
            inner = (cause.__cause__, cause.__context__, *cause.args)
            pending += [each for each in inner if isinstance(each, BaseException)]
