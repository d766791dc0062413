"""Keep out everyone but the user: other machines, other accounts on this one, and other pages in their browser.

The secret is the first part of every path. A cookie would also be sent to every other server on this machine.
"""

import hmac
import ipaddress
import socket
from collections.abc import Collection, Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug import Request, Response

HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or bool(address and address.is_loopback)


def name_in(address: str) -> str:
    """The host's name alone, in lower case. It is empty if there is none."""
    try:
        return (urlsplit(address if "://" in address else f"//{address}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


class Guard:
    def __init__(self, app: WSGIApplication, secret: str, host: str, allowed: Collection[str] = ()) -> None:
        self._app, self._secret, self._host, self._allowed = app, secret, host.lower(), allowed

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ.get("PATH_INFO") == "/health":  # for a container's check; it says nothing but that
            return Response("ok\n", 200, HEADERS, "text/plain")(environ, start_response)
        if reason := self._refusal(Request(environ, populate_request=False, shallow=True)):
            return Response(reason + "\n", 403, HEADERS, "text/plain")(environ, start_response)
        shift_path_info(environ)
        return self._app(environ, start_response)

    def _refusal(self, request: Request) -> str | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self._is_ours(host):
            return "This is not the address that `serve` printed. To use another name, start it with --allow-host NAME."
        is_followed_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_followed_link
        # Behind a proxy, the page's own address may be https, and its name may not be the one that reaches us.
        if is_foreign or not (origin in (None, f"http://{host}") or name_in(origin or "") in self._allowed):
            return "Another web page may not use scene-actors."
        if not hmac.compare_digest(request.path.split("/")[1].encode(errors="replace"), self._secret.encode()):
            return "Open the whole address that `serve` printed."
        return None

    def _is_ours(self, header: str) -> bool:
        """A page can point a name of its own at this machine, but cannot own a bare address."""
        name = name_in(header)
        if is_loopback(name) or name in (self._host, *self._allowed):
            return True
        machine = socket.gethostname().lower()
        return not is_loopback(self._host) and (bool(_address(name)) or name in (machine, f"{machine}.local"))


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
