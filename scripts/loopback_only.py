"""Run a program in a new network namespace with nothing but loopback, or fail. Linux only.

python scripts/loopback_only.py PROGRAM [ARGUMENT ...]

The program takes this process's place, and so its id. The tests start Ray, browsers and players this way.
"""

import fcntl
import os
import socket
import struct
import sys

_INSIDE = "--inside"
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1


def main(first: str, *rest: str) -> None:
    if first != _INSIDE:
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", sys.executable, __file__, _INSIDE, first, *rest])
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The new network namespace has more than loopback.")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    os.execvp(rest[0], rest)


if __name__ == "__main__":
    main(*sys.argv[1:])
