"""One spelling for a person's name, whether it came from a file name, an NFO, a label or a keyboard."""

import os
import re
import sys
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

_UNSAFE_IN_FILE_NAMES = re.compile(r"""[\\/:*?"<>|%_]|^[.@$#]|\.$""")
_WINDOWS_DEVICES = {"CON", "PRN", "AUX", "NUL", *(f"{port}{n}" for port in ("COM", "LPT") for n in range(1, 10))}
_MAX_FILE_NAME_BYTES = 240
_STAND_IN = 0xDC00  # plus a byte that is not UTF-8, is how Python holds that byte in a file's name
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_BYTE_ESCAPES = {_STAND_IN + byte: rf"\x{byte:02x}" for byte in range(0x80, 0x100)}
_ROLE_SEPARATOR = " / "
_KEYS_KEPT = 2**17  # a large library's names, each of which is compared many times
_MAX_WORD = 256
# What a cast list or a file is called when it is nobody in particular. Each film has its own.
_GENERIC = re.compile(
    r"(the )?(narrator|unknown( actor| actress)?|unnamed|uncredited|anonymous|various( artists| actors)?"
    r"|n/?a|none|tb[ad]|(him|her)?self|themselves|host|presenter|announcer|interviewer|interviewee|guest|speaker|voices?"
    r"|extras?|cast|actor|actress|person|man|woman|boy|girl|child|baby|mother|father|mum|mom|dad|bride|groom)"
    r"|.*[ #]\d{1,2}|[\W\d]*"
)


def tidy(name: str) -> str:
    """Composed accents, single spaces and no control characters."""
    printable = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
    return " ".join(normalised("NFC", printable).split())


@lru_cache(_KEYS_KEPT)
def name_key(name: str) -> str:
    """Equal for spellings of one name. An underscore is a space, and file systems drop a last dot."""
    name = normalised("NFKC", name)
    return tidy(name.replace("_", " ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).rstrip(". ").casefold()


def normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Sorting a run of accents takes the square of its length, so what is too long for a word is done in parts."""
    if len(text) <= _MAX_WORD:
        return unicodedata.normalize(form, text)
    return re.sub(rf"[^ ]{{1,{_MAX_WORD}}}", lambda word: unicodedata.normalize(form, word[0]), text)


def placeholder_number(name: str) -> int | None:
    """Of a name such as "Person 4", which holds someone's tracks together and says nothing of who they are."""
    found = re.fullmatch(r"person ([1-9]\d{0,8})( \(.*\))?", name_key(name))
    return int(found[1]) if found else None


def is_placeholder(name: str) -> bool:
    return placeholder_number(name) is not None


def is_generic(name: str) -> bool:
    """Whether it is a name such as "Narrator" or "Guard 2", which means somebody else in every film."""
    return is_placeholder(name) or bool(_GENERIC.fullmatch(name_key(name)))


def printable(text: object) -> str:
    r"""A path or message with each undecodable byte, which JSON cannot hold, spelt as \xe9. `as_path` reads it back."""
    return str(text).translate(_BYTE_ESCAPES).encode(errors="backslashreplace").decode()


def as_path(text: str) -> Path:
    """The file that a stored path means. An older spelling that fits several files is left as it is."""
    fitting = paths_spelt(text) if "?" in text or "\\" in text else []
    return fitting[0] if len(fitting) == 1 else _unescaped(text)


def paths_spelt(text: str) -> list[Path]:
    """The files that a stored path may mean. Older results have a question mark for each undecodable byte."""
    for path in (Path(text), _unescaped(text)):
        if os.path.lexists(path):
            return [path]
    found = [Path()] if "?" in text else []
    for part in Path(text).parts:
        found = [child for parent in found for child in _children_spelt(parent, part)]
    return [path for path in found if os.path.lexists(path)]


def _children_spelt(folder: Path, name: str) -> list[Path]:
    if "?" not in name:
        return [folder / name]
    try:
        return sorted(path for path in folder.iterdir() if path.name.encode(errors="replace").decode() == name)
    except OSError:
        return []


def _unescaped(text: str) -> Path:
    if sys.platform == "win32":  # its names hold no such bytes, and the \xdc in D:\xdcam begins a folder's name
        return Path(text)
    return Path(_ESCAPED_BYTE.sub(lambda escape: chr(_STAND_IN + int(escape[1], 16)), text))


def roles_in(role: str) -> list[str]:
    """The whole of "King / Beggar", and then each role in it."""
    return [each for each in dict.fromkeys(map(tidy, [role, *re.split("[/;|]", role)])) if each]


def joined_roles(*roles: str | None) -> str | None:
    """One string for all of an actor's roles, with each once."""
    distinct: dict[str, str] = {}
    for each in _ROLE_SEPARATOR.join(filter(None, roles)).split(_ROLE_SEPARATOR):
        distinct.setdefault(name_key(each), each)
    return _ROLE_SEPARATOR.join(distinct.values()) or None


def folder_name(name: str) -> str:
    """A name as one safe path component on any system. `name_from_file` reads it back."""
    escaped = _UNSAFE_IN_FILE_NAMES.sub(
        lambda unsafe: quote(unsafe[0], safe="").replace(".", "%2E").replace("_", "%5F"), name
    )
    if escaped.split(".")[0].upper() in _WINDOWS_DEVICES:
        escaped = f"%{ord(escaped[0]):02X}{escaped[1:]}"
    return escaped.encode()[:_MAX_FILE_NAME_BYTES].decode(errors="ignore")


def name_from_file(stem: str) -> str:
    return tidy(unquote(printable(stem).replace("_", " ")))
