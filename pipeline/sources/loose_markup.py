"""Read markup that is not XML, in one pass.

An XML parser that recovers drops stray ampersands and every root but the first. Python's HTML parser keeps them,
but searches the rest of the text again for each tag, quote or comment that is never closed.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from html.entities import html5
from typing import Literal

Event = tuple[Literal["open", "close", "text"], str]  # with the tag's name in small letters, or the text

# No part reaches past the next "<", so a failed match costs no more than the text that it then skips.
_MARKUP = re.compile(
    r"""<(?:
        (?P<section>!--|!\[CDATA\[)
        | (?P<end>/\s*)?(?P<name>[a-z][^\s/<>]*+)(?:[^<>=]+|=\s*"[^<"]*"|=\s*'[^<']*'|=)*+>
        | [!?][^<>]*+>
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_SECTION_ENDS = {"!--": re.compile(r"--\s*+>"), "![cdata[": re.compile(r"]\s*+]\s*+>")}
_REFERENCE = re.compile(r"&(?:#\d+|#x[\da-f]+|(?P<name>[a-z][-.a-z\d]*));?", re.I | re.ASCII)
# HTML never closes these, and scrapers paste it in.
_VOID = {"area", "br", "col", "embed", "hr", "image", "img", "input", "link", "meta", "param", "source", "track", "wbr"}


def events(text: str) -> Iterator[Event]:
    """An end tag also closes whatever was left open inside it, and is passed over if it closes nothing."""
    stack: list[str] = []
    open_counts = Counter[str]()
    for kind, value in _tokens(text):
        if kind == "close":
            closed = None
            while closed != value and open_counts[value]:
                open_counts[closed := stack.pop()] -= 1
                yield "close", closed
        else:
            if kind == "open":
                stack.append(value)
                open_counts[value] += 1
            yield kind, value


def _tokens(text: str) -> Iterator[Event]:
    position, section_ends = 0, dict(_SECTION_ENDS)
    while found := _MARKUP.search(text, position):
        if position < found.start():
            yield "text", _unescaped(text[position : found.start()])
        position, section, name = found.end(), (found["section"] or "").lower(), (found["name"] or "").lower()
        if name and found["end"]:
            yield "close", name
        elif name:
            yield "open", name
            if name in _VOID or found[0].endswith("/>"):
                yield "close", name
        elif section in section_ends:
            if end := section_ends[section].search(text, position):
                if section != "!--":
                    yield "text", text[position : end.start()]
                position = end.end()
            else:
                del section_ends[section]  # no later one has an end either
    yield "text", _unescaped(text[position:])


def _unescaped(text: str) -> str:
    """Only whole names count: `html.unescape` alone would find "&reg" in "Tom&regina"."""

    def letter(found: re.Match[str]) -> str:
        return html5.get(f"{found['name']};", found[0]) if found["name"] else html.unescape(found[0])

    return _REFERENCE.sub(letter, text)
