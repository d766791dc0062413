"""One spelling for a person's name, whether it came from a file name, an NFO, a label or a keyboard."""

import re
import unicodedata
from urllib.parse import quote, unquote

_UNSAFE_IN_FILE_NAMES = re.compile(r"""[\\/:*?"<>|%_]|^[.@$#]|\.$""")
_WINDOWS_DEVICES = {"CON", "PRN", "AUX", "NUL", *(f"{port}{n}" for port in ("COM", "LPT") for n in range(1, 10))}
_MAX_FILE_NAME_BYTES = 240


def tidy(name: str) -> str:
    """Composed accents, single spaces and no control characters."""
    printable = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
    return " ".join(unicodedata.normalize("NFC", printable).split())


def name_key(name: str) -> str:
    """Equal for spellings of one name. An underscore is a space, and file systems drop a last dot."""
    name = unicodedata.normalize("NFKC", name)
    return tidy(name.replace("_", " ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).rstrip(". ").casefold()


def printable(text: object) -> str:
    """A path or message without the stand-ins for undecodable bytes, which JSON cannot hold."""
    return str(text).encode(errors="replace").decode()


def folder_name(name: str) -> str:
    """A name as one safe path component on any system. `name_from_file` reads it back."""
    escaped = _UNSAFE_IN_FILE_NAMES.sub(
        lambda unsafe: quote(unsafe[0], safe="").replace(".", "%2E").replace("_", "%5F"), name
    )
    if escaped.split(".")[0].upper() in _WINDOWS_DEVICES:
        escaped = f"%{ord(escaped[0]):02X}{escaped[1:]}"
    return escaped.encode()[:_MAX_FILE_NAME_BYTES].decode(errors="ignore")


def name_from_file(stem: str) -> str:
    return tidy(unquote(stem.replace("_", " ")))
