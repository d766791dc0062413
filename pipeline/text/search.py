"""Match what someone types against names and titles, whatever the case, accents, apostrophes and spaces."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from anyascii import anyascii

from pipeline.text.names import name_key

_BETWEEN_NAMES = re.compile(r"[,;+&]|\s(?:and|with)\s", re.IGNORECASE)
_MAX_WORDS = 12
_MIN_LETTERS = 3  # fewer are part of almost any name


@lru_cache(2**18)
def folded(text: str) -> tuple[str, ...]:
    """Its words, in plain small letters."""
    return tuple(re.findall(r"[a-z0-9]+", anyascii(text).lower().replace("'", "")))


def closeness(typed: tuple[str, ...], text: str) -> int:
    """4 for all of `text`, 3 for whole words of it, 2 for words' starts in any order, 1 for any parts, else 0."""
    words = folded(text)
    wanted, whole = "".join(typed), "".join(words)
    if not wanted or not all(word in whole for word in typed):
        return 0
    if wanted == whole:
        return 4
    if all(word in words for word in typed) or wanted in words:
        return 3
    tails = ["".join(words[first:]) for first in range(len(words))]
    if all(any(tail.startswith(word) for tail in tails) for word in typed):
        return 2
    return int(wanted in whole or min(map(len, typed)) >= _MIN_LETTERS)


def as_several_names(text: str) -> Iterator[list[tuple[str, ...]]]:
    """Each way of reading it so: by its commas or "and", or else as two names that meet at any space."""
    parts = [words for words in map(folded, _BETWEEN_NAMES.split(text)) if words]
    if len(parts) > 1:
        yield parts
    elif len(words := folded(text)) <= _MAX_WORDS:
        yield from ([words[:cut], words[cut:]] for cut in range(1, len(words)))


def as_part(typed: str, text: str) -> int:
    """3 if `typed` is all of `text`, 2 if it starts words of it, 1 if it lies within a word, else 0.

    Stricter than `closeness`, since a command acts on this answer: "Ann A" is no part of "Ann Baker".
    """
    if any(letter.isalpha() and "LATIN" not in unicodedata.name(letter, "") for letter in typed):
        return int(name_key(typed) in name_key(text))  # unlike names can sound alike in Latin letters
    parts, words = folded(typed), list(folded(text))
    wanted, whole = "".join(parts), "".join(words)
    if not wanted or wanted == whole:
        return 3 * bool(wanted)
    is_within = len(wanted) >= _MIN_LETTERS and " ".join(parts) in " ".join(words)
    for part in sorted(parts, key=len, reverse=True):
        if (word := next((word for word in words if word.startswith(part)), None)) is None:
            return int(is_within)
        words.remove(word)
    return 2
