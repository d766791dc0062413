"""Match what someone types against names and titles, whatever the case, accents, apostrophes and spaces."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import combinations, pairwise, product

from anyascii import anyascii

from pipeline.text.names import name_key

_BETWEEN_NAMES = re.compile(r"[,;+&]|\s(?:and|with|in)\s", re.IGNORECASE)
_MAX_WORDS = 12
_MIN_LIKENESS = 0.74  # one wrong letter in four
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
    """Each way of reading it so. Names part at every comma and "and", and may part at any space."""
    pieces = [words for words in map(folded, _BETWEEN_NAMES.split(text)) if words]
    for chosen in product(*map(_partings, pieces)) if sum(map(len, pieces)) <= _MAX_WORDS else ():
        if len(parts := [part for each in chosen for part in each]) > 1:
            yield parts


def _partings(words: tuple[str, ...]) -> Iterator[list[tuple[str, ...]]]:
    for count in range(len(words)):
        for cuts in combinations(range(1, len(words)), count):
            yield [words[first:past] for first, past in pairwise((0, *cuts, len(words)))]


def respelt(text: str, known: Collection[str]) -> str:
    """With each word that is no part of a `known` one replaced by the nearest, if one is near."""

    def nearest(typed: re.Match[str]) -> str:
        word = "".join(folded(typed[0]))
        if len(word) <= _MIN_LETTERS or word in ("and", "with") or any(word in each for each in known):
            return typed[0]
        return next(iter(get_close_matches(word, known, 1, _MIN_LIKENESS)), typed[0])

    return re.sub(r"[^\W\d_]+", nearest, text, count=_MAX_WORDS)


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
