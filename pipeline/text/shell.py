"""Commands that a user will paste, in the words that work where this program is installed."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from pipeline.text.names import printable

_PROGRAM = "scene-actors"
_LIVE_IN_POWERSHELL = re.compile('[`$"\N{LEFT DOUBLE QUOTATION MARK}-\N{DOUBLE LOW-9 QUOTATION MARK}]')


def command(*words: object) -> str:
    """This program, with these arguments."""
    return " ".join([_program(), *map(shell_word, words)])


def pip(*words: str) -> str:
    """The pip of this program's own environment, which a bare `pip` often is not."""
    return " ".join([_executable(sys.executable), "-m", "pip", *map(shell_word, words)])


def shell_word(text: object) -> str:
    r"""Bytes that are not UTF-8 are spelt $'\xe9', as `ls` spells them."""
    if sys.platform == "win32":
        return _windows_word(printable(text))
    return re.sub("[\udc80-\udcff]+", lambda odd: f"'$'{printable(odd[0])}''", shlex.quote(str(text)))


def _windows_word(text: str) -> str:
    """Double quotes serve both PowerShell and the Command Prompt. The rare escapes inside them are PowerShell's."""
    return text if re.fullmatch(r"[\w\\/:.+=-]+", text) else '"' + _LIVE_IN_POWERSHELL.sub(r"`\g<0>", text) + '"'


def _program() -> str:
    if launcher := os.environ.get("SCENE_ACTORS_LAUNCHER"):  # scripts/run.sh or run.py, in a clone
        is_python = Path(launcher).suffix == ".py"
        return (
            f"{'py' if shutil.which('py') else 'python'} {shell_word(launcher)}" if is_python else shell_word(launcher)
        )
    installed, on_path = shutil.which(_PROGRAM, path=sysconfig.get_path("scripts")), shutil.which(_PROGRAM)
    if on_path and Path(on_path).samefile(installed or on_path):
        return _PROGRAM
    return _executable(installed) if installed else f"{_executable(sys.executable)} -m pipeline"


def _executable(path: str) -> str:
    word = shell_word(path)
    return f"& {word}" if word.startswith('"') else word  # PowerShell takes a quoted first word for mere text
