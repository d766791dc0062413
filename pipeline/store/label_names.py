"""Names in label files: several to a cell, and spelt however they were typed."""

import re
from collections.abc import Collection, Iterable

from pipeline.base.errors import suggestion
from pipeline.text.names import name_key, tidy
from pipeline.text.spreadsheet import guarded, unguarded

MISSING = {"", "n/a", "na", "#n/a", "null", "nan"}  # as R, pandas and spreadsheets write an empty cell
NOBODY = {"-", "\N{EN DASH}", "\N{EM DASH}", "none"}
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*)"\s*')
_MAX_PIECES = 9  # of one name: its parts, and the separators between them


class Spellings(dict[str, str]):
    """By `name_key`: the cast's, and then the first that the labels gave for anyone else."""

    def __init__(self, cast: Collection[str]) -> None:
        super().__init__({name_key(name): name for name in cast})
        self.cast = cast
        self.warnings: list[str] = []

    def spelt(self, names: Iterable[str], where: str) -> frozenset[str]:
        """Warns once of each name that is not in the cast."""
        found = set()
        for name in names:
            if name_key(name) not in self:
                self[name_key(name)] = tidy(name)
                self.warnings.append(f'{where}: "{tidy(name)}" is not in the cast.{suggestion(name, self.cast)}')
            found.add(self[name_key(name)])
        return frozenset(found)


def words_in(cell: str, known: Collection[str]) -> list[str]:
    """A name that holds a separator is kept whole if it is in quotation marks, or its key is `known`."""
    pieces, names, first = re.split(r"([;|,\n])", unguarded(cell)), [], 0
    while ahead := pieces[first : first + _MAX_PIECES]:
        starts = ["".join(ahead[:length]) for length in range(len(ahead), 1, -2)]
        whole = next((each for each in starts if name_key(each) in known or _QUOTED.fullmatch(each)), ahead[0])
        quoted = _QUOTED.fullmatch(whole) if whole != ahead[0] else None
        names.append(quoted[1].replace('""', '"') if quoted else whole)
        first += 2 * len(re.findall(r"[;|,\n]", whole)) + 2
    return names


def names_in(cell: str, known: Collection[str]) -> list[str]:
    return [name for name in words_in(cell, known) if name_key(name) in known or name_key(name) not in MISSING | NOBODY]


def names_cell(names: Iterable[str]) -> str:
    """What `names_in` reads back, whoever is in the cast by then."""
    return guarded(
        "; ".join('"' + n.replace('"', '""') + '"' if re.search("[;|,]", n) else n for n in map(tidy, names))
    )
