"""The cast: as it is listed, and once its photos are read."""

from dataclasses import dataclass, field
from pathlib import Path

from pipeline.records.scan import Face


@dataclass
class CastEntry:
    name: str
    role: str | None = None
    photos: list[Path] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)  # by database: "tmdb", "imdb", "tvdb" or "jellyfin"
    is_listed: bool = True  # False if only a folder of photos, and no list of this film's people, has the name
    thumb: str = ""  # where an NFO says that a photo is: a path or an address


@dataclass(frozen=True)
class Actor:
    """A cast member. With no faces they are listed, but cannot be measured."""

    name: str
    faces: tuple[Face, ...] = ()
    role: str | None = None
