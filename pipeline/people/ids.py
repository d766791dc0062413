"""Numbers for new clusters, of which none is ever given twice.

A counter in DIR would go back with a restored backup, and run twice in two copies. So the cache has the counter too,
and the higher holds. Where the cache does not know this series of numbers, as on another machine, a new series starts
far ahead, at random.
"""

import secrets
from contextlib import suppress

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import cache_folder, holding, write_all
from pipeline.people.database import Database

_LEAST_JUMP, _MOST_JUMP = 10**7, 10**9  # 2,000 features use under two million


def new_clusters(database: Database, count: int) -> range:
    series, first = database.fact("series"), database.fact("next_cluster") or 1
    path, known = cache_folder() / "ids" / database.fact("library").encode().hex()[:64], None
    with suppress(SceneActorsError), holding(path.with_name(".lock"), -1):
        with suppress(OSError, ValueError):
            known_series, known_next = map(int, path.read_text().split())
            known, first = known_series, max(first, known_next)
        if series and series != known:
            series = first = first + _LEAST_JUMP + secrets.randbelow(_MOST_JUMP)
        series = series or known or first
        write_all({path: f"{series} {first + count}"})
    database.set_fact("series", series)
    database.set_fact("next_cluster", first + count)
    return range(first, first + count)


def note_clusters(database: Database, clusters: list[str]) -> None:
    """These have come from a backup, and may be beyond the counter."""
    highest = max((int(cluster.partition("-")[0]) for cluster in clusters), default=0)
    database.set_fact("next_cluster", max(highest + 1, database.fact("next_cluster") or 1))
