"""The files that hold a film: one as a rule, and several for a title on a disc."""

from pathlib import Path


def parts_of(film: Path) -> list[Path]:
    """The files whose bytes, end to end, are the film. Never empty: a path that is no disc's title is its own part."""
    if film.name.upper() == "VIDEO_TS" and film.is_dir():
        return sorted(film.glob("[Vv][Tt][Ss]_01_[1-9].[Vv][Oo][Bb]")) or [film]
    return [film]
