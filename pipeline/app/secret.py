"""The secret in the app's address. It lasts, so that a bookmark does.

It is kept in the user's own folder and not in DIR, which players read from a share that may have no permissions.
"""

import hashlib
import html
import os
import re
import secrets
import stat
from pathlib import Path

import platformdirs

from pipeline.base.progress import Progress
from pipeline.files.writing import cannot_write

_LETTERS, _LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 20  # 99 bits, and easy to type on a phone


def secret_file(served: Path) -> Path:
    top = Path(os.environ.get("SCENE_ACTORS_CACHE") or platformdirs.user_state_path("scene-actors"))
    return top / "secrets" / hashlib.sha256(os.fsencode(served.resolve())).hexdigest()[:16]


def lasting_secret(served: Path, is_replaced: bool, progress: Progress) -> str:
    path = secret_file(served)
    if path.is_file() and not is_replaced:
        if os.name == "posix" and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            progress.note(f"Warning: {path}: other accounts could read it, so the address is new.")
        elif re.fullmatch(f"[{_LETTERS}]{{{_LENGTH}}}", secret := path.read_text(errors="replace").strip()):
            return secret
    _write_private(path, secret := "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH)))
    return secret


def page_that_opens(served: Path, address: str) -> str:
    """The address of a private file to give a browser, since every account can read a program's arguments."""
    path, link = secret_file(served).with_suffix(".html").absolute(), html.escape(address)
    _write_private(path, f'<meta http-equiv="refresh" content="0;url={link}"><a href="{link}">Open scene-actors</a>')
    return path.as_uri()


def _write_private(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            print(text, file=file)
    except OSError as error:
        raise cannot_write(path, f"{error.strerror}; $SCENE_ACTORS_CACHE moves it") from error
