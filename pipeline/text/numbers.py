"""Numbers as spreadsheets write them, in any locale. Nothing here chooses between two readings."""

import re

_SPELLINGS = {
    mark: re.compile(
        rf"(?P<whole>\d+|[1-9]\d{{0,2}}(?P<group>[{other}'\s])\d{{3}}(?:(?P=group)\d{{3}})*)"
        rf"(?:[{mark}](?P<fraction>\d*))?(?:[eE]\+?(?P<exponent>\d\d?))?"
    )
    for mark, other in (".,", ",.")
}


def readings(text: str) -> dict[str, float]:
    """What `text` means for each decimal mark that it could have been written with."""
    found = {}
    for mark, spelling in _SPELLINGS.items():
        if match := spelling.fullmatch(text):
            digits, fraction, exponent = re.sub(r"\D", "", match["whole"]), match["fraction"] or "", match["exponent"]
            if int(exponent or 0) <= len(fraction):  # 1.2E+06 has lost digits
                found[mark] = float(f"{digits}.{fraction}e{exponent or 0}")
    return found
