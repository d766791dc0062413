"""Long lists, kept short enough to read."""

from collections.abc import Sequence


def some(words: Sequence[str], most: int = 3) -> str:
    rest = len(words) - most
    return ", ".join(words[:most]) + (f" and {rest} more" if rest > 0 else "")
