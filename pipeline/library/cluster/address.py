"""Read `--ray`. Some addresses make Ray start an instance of its own, and none of those may reach `ray.init`."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from pipeline.base.errors import SceneActorsError
from pipeline.text.names import printable

FORMS = "Give HEAD:6379 on a node of the cluster, or ray://HEAD:10001 from elsewhere."
_CLIENT, _CLIENT_PORT = "ray://", 10001


@dataclass(frozen=True)
class Address:
    host: str = ""  # none is the cluster that this machine is a node of
    port: int = 0
    is_client: bool = False

    def __str__(self) -> str:
        if not self.host:
            return "auto"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{_CLIENT if self.is_client else ''}{host}:{self.port}"


def cluster_address(given: str | None) -> Address | None:
    """None where the films are to run on this machine, without Ray."""
    text, source = (given or "").strip(), "--ray "
    if text.lower() == "auto":  # Ray would read the variable too, and start an instance if it says "local"
        text, source = os.environ.get("RAY_ADDRESS", "").strip() or "auto", "RAY_ADDRESS="
    if text.lower() in ("", "local"):
        return None
    if text.lower() == "auto":
        return Address()
    if address := _parsed(text):
        return address
    raise SceneActorsError(printable(f"{source}{text}: is not a Ray cluster's address. {FORMS}"))


def _parsed(text: str) -> Address | None:
    is_client = text.lower().startswith(_CLIENT)
    place = (text[len(_CLIENT) :] if is_client else text).rstrip("/")
    try:
        parts = urlsplit(f"//{place}")
        port = _CLIENT_PORT if is_client and parts.port is None else parts.port
    except ValueError:
        return None
    is_whole = parts.netloc == place and "@" not in place
    return Address(parts.hostname, port, is_client) if is_whole and parts.hostname and port else None
