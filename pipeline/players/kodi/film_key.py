"""The key by which a player knows a film, under any name and on any share: its size and a few of its bytes.

Names repeat and so do sizes, and a player cannot wait for a whole file to be hashed. The mpv script works out the same
key, so the sums stay exact in Lua's floating point.
"""

from __future__ import annotations

from collections.abc import Callable

_SAMPLES, _SAMPLE_BYTES = 8, 2048
_BASE, _PRIME = 65599, 4294967291


def film_key(size: int, read: Callable[[int, int], bytes]) -> str:
    """`read` takes an offset and a count."""
    total = 0
    for sample in range(_SAMPLES):
        for byte in read(size * sample // _SAMPLES, _SAMPLE_BYTES):
            total = (total * _BASE + byte) % _PRIME
    return f"{size}-{total}"
