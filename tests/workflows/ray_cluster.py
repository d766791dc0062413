"""A Ray cluster for tests, in namespaces of its own: a network with only loopback, and processes that end together."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from tests.support import COMMAND, loopback_only

HOST = "127.0.0.2"  # Ray would replace 127.0.0.1 with the address of this machine's name
HEAD, CLIENT = f"{HOST}:6379", f"ray://{HOST}:10001"
# Ray's API server asks cloud metadata addresses where it is, and no option leaves it out. Tasks do not need it.
RAY_START = """
import socket, sys
from unittest import mock
assert [name for _, name in socket.if_nameindex()] == ["lo"]
from ray.scripts.scripts import main
with mock.patch("ray._private.node.Node.start_api_server"):
    main()
"""
AWAIT_CLIENT_PORT = f"""
import socket, time
while socket.socket().connect_ex(("{HOST}", 10001)):
    time.sleep(0.1)
"""
OWN_PROCESSES = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]


class Cluster:
    def __init__(self, folder):
        """`folder` needs a short path, since Ray keeps sockets in it."""
        if not (find_spec("ray") and find_spec("grpc")):
            pytest.skip("needs the ray extra")
        prefix = [*loopback_only(), *OWN_PROCESSES]
        if not shutil.which("nsenter") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
            pytest.skip("needs nsenter and a namespace for processes")
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")} | {
            "HOME": str(folder),
            "RAY_TMPDIR": str(folder),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "disabled",
        }
        # The first process ends when its input closes, even if pytest is killed, and takes all the others with it.
        self._holder = subprocess.Popen(
            [*prefix, "sh", "-c", "echo; read _"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._holder.stdout.readline()
        (first,) = psutil.Process(self._holder.pid).children()
        self._network = Path(f"/proc/{first.pid}/ns/net").readlink()
        assert self._network != Path("/proc/self/ns/net").readlink()
        self._enter = ["nsenter", f"--target={first.pid}", "--preserve-credentials", "--user", "--net"]
        self._enter += ["--pid", "--mount", f"--wd={folder}"]

    def close(self):
        self._holder.communicate()

    def popen(self, *command, outside=False, **variables):
        """`outside` is as on another machine: the cluster answers, and none of its processes can be seen."""
        return subprocess.Popen(
            list(map(str, [*self._enter, *(OWN_PROCESSES if outside else []), *command])),
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def batch(self, *arguments, **options):
        return self.popen(*COMMAND, "batch", *arguments, **options)

    def start_node(self, name, *flags, **variables):
        role = ["--head", "--include-dashboard=false"] if name == "head" else [f"--address={HEAD}"]
        role += [f"--node-name={name}", f"--node-ip-address={HOST}"]
        small = ["--object-store-memory=80000000", "--disable-usage-stats"]
        start = self.popen(sys.executable, "-c", RAY_START, "start", *role, *small, *flags, NODE=name, **variables)
        said = start.communicate(timeout=300)[0]
        assert start.returncode == 0, said
        if name == "head":  # it opens that port some time after `ray start` has returned
            self.popen(sys.executable, "-c", AWAIT_CLIENT_PORT).communicate(timeout=300)

    def processes(self, node=None):
        found = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                is_inside = Path(f"/proc/{process.pid}/ns/net").readlink() == self._network
                if is_inside and node in (None, self.node_of(process)):
                    found.append(process)
        return found

    @staticmethod
    def node_of(process):
        """By the raylet above it, since a worker writes its title over its environment."""
        names = (each.environ().get("NODE") for each in (process, *process.parents()[:2]))
        return next(filter(None, names), None)

    def kill_node(self, name):
        for process in self.processes(name):
            with suppress(psutil.NoSuchProcess):
                process.kill()
