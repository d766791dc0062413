"""The mpv script, with the folders in which it looks for results."""

import hashlib
import os
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

FILE_NAME = "scene-actors.lua"
_PARTS = ("options", "finding", "listing", "faces", "panel", "keys")  # each uses those before it
_SIGNATURE = b"-- Installed by `scene-actors player mpv`. "
_PLAIN = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._- ")


def script(folders: Sequence[Path]) -> bytes:
    template = "\n".join((files("pipeline.players") / "lua" / f"{part}.lua").read_text("utf-8") for part in _PARTS)
    return _signed(template.replace("--[[FOLDERS]]", ", ".join(map(_lua_string, folders))).encode())


def is_unedited(content: bytes) -> bool:
    return content == _signed(content.partition(b"\n")[2])


def script_path(to: Path | None) -> Path:
    """`to` is the file, the folder for it, or mpv's folder of settings."""
    if to is None:
        return _mpv_home() / "scripts" / FILE_NAME
    if to.suffix.lower() == ".lua" and not to.is_dir():
        return to
    is_home = any((to / name).exists() for name in ("scripts", "mpv.conf", "input.conf")) or to.name in ("mpv", ".mpv")
    return to / "scripts" / FILE_NAME if is_home else to / FILE_NAME


def _mpv_home() -> Path:
    """As mpv finds it, which on macOS is not where other programs keep their settings."""
    if home := os.environ.get("MPV_HOME"):
        return Path(home)
    usual = os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME") or Path.home() / ".config"
    current, legacy = Path(usual, "mpv"), Path.home() / ".mpv"
    return legacy if legacy.is_dir() and not current.is_dir() else current  # making the first would hide the second


def _signed(body: bytes) -> bytes:
    return _SIGNATURE + hashlib.sha256(body).hexdigest()[:16].encode() + b"\n" + body


def _lua_string(path: Path) -> str:
    return '"' + "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03}" for byte in os.fsencode(path)) + '"'
