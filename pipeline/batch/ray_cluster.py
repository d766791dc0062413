"""Read `--ray`, and join that cluster or say quickly why not.

Some addresses make Ray start an instance of its own, and none of those may reach `ray.init`. Left to itself, Ray
tries a wrong address for minutes.
"""

import logging
import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

import psutil

from pipeline.base.errors import SceneActorsError
from pipeline.text.names import printable
from pipeline.text.shell import pip

FORMS = "Give HEAD:6379 on a node of the cluster, or ray://HEAD:10001 from elsewhere."
_CLIENT, _CLIENT_PORT = "ray://", 10001
_ANSWER_WITHIN_S = 5
# Ray reads these as it loads.
_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # any call after a lost connection would start an instance
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the working folder
}
_UNLESS_SET = {"RAY_NUM_REDIS_GET_RETRIES": "2", "RAY_py_gcs_connect_timeout_s": "5"}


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


@contextmanager
def joined(address: Address) -> Iterator[Any]:
    """Yields the `ray` module."""
    if not find_spec("ray") or (address.is_client and not find_spec("grpc")):
        raise SceneActorsError(f"--ray {address} needs Ray. Install it: {pip('install', 'ray[client]>=2.61')}")
    os.environ.update(_UNLESS_SET | dict(os.environ) | _ALWAYS)
    import ray

    if ray.is_initialized():  # the calling program's own connection
        yield ray
        return
    _check_answers(address)
    _check_is_node(address)
    try:
        _connect(ray, address)
    except Exception as error:  # Ray's, gRPC's and the system's errors share no narrower base
        raise SceneActorsError(
            f"{address}: cannot join this Ray cluster ({last_line(error)}). "
            f"It needs the same versions of Ray and Python as here, and its token if it has one. {FORMS}"
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


def last_line(error: BaseException) -> str:
    """Ray puts whole tracebacks in its messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1].strip()[:200].rstrip(".")


def _connect(ray: Any, address: Address, retries: int = 2) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):  # the client adds a paragraph to its error
            ray.init(str(address), logging_level=logging.ERROR, log_to_driver=False)
    except ConnectionAbortedError:  # the head starts a server for each ray:// client, which can fail to come up
        if not retries:
            raise
        ray.shutdown()
        _connect(ray, address, retries - 1)


def _check_answers(address: Address) -> None:
    if not address.host:
        return
    try:
        socket.create_connection((address.host, address.port), _ANSWER_WITHIN_S).close()
    except (OSError, UnicodeError) as error:
        remedy = "The head listens for ray:// only if it has the ray extra." if address.is_client else FORMS
        raise SceneActorsError(
            f"{address}: nothing answers there ({getattr(error, 'strerror', None) or error}). "
            f"Check that the cluster is running. {remedy}"
        ) from error


def _check_is_node(address: Address) -> None:
    """Without ray://, a driver works through a raylet on its own machine, which Ray too finds among the processes."""
    if address.is_client or any("raylet" in (each.info["name"] or "") for each in psutil.process_iter(["name"])):
        return
    from_outside = replace(address, host=address.host or "HEAD", port=10001, is_client=True)
    raise SceneActorsError(
        f"{address}: this machine is not a node of a Ray cluster. Run this on one, or give --ray {from_outside}"
    )
