"""Words for a command that a user will paste."""

import re
import shlex

from pipeline.text.names import printable


def shell_word(text: object) -> str:
    r"""Bytes that are not UTF-8 are spelt $'\xe9', as `ls` spells them."""
    return re.sub("[\udc80-\udcff]+", lambda odd: f"'$'{printable(odd[0])}''", shlex.quote(str(text)))
