"""The server's films as files on this machine, each with the people who act in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePath

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.sources.films import find_films
from pipeline.sources.jellyfin.client import Client
from pipeline.sources.jellyfin.items import Item, Person, additional_parts, item_by_id, list_items
from pipeline.sources.jellyfin.paths import PathMaps, as_spelt_here, names_in, server_path, suggested_map
from pipeline.text.names import printable, tidy

_NOT_FOUND = "on the server, but not found here"
_OUTSIDE = "on the server, but outside LIBRARY"
_EXTRA = "an extra on the server"
_FILM_KINDS = ("Movie", "Episode", "Video", "MusicVideo", "Trailer")  # Video is a home video or another extra
_SHOW_KINDS = ("Series", "Season")
_STREAM = "link to a stream"
_DISC_IMAGE_SUFFIXES = (".iso", ".img")
_MAX_PATHS_TRIED = 50  # for a suggestion


@dataclass(frozen=True)
class ServerFilm:
    path: Path  # on this machine
    place: Path  # within LIBRARY; with none, the server's own path, which stays the same wherever it is mounted
    people: list[Person]


@dataclass
class Listing:
    films: dict[Path, ServerFilm] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by reason
    left_out_here: set[Path] = field(default_factory=set)  # those of them that have a path on this machine
    notes: list[str] = field(default_factory=list)


def server_films(client: Client, maps: PathMaps, library: Path | None, extras: bool, progress: Progress) -> Listing:
    items, lost = list_items(client, _FILM_KINDS, "Path,People,MediaSources", progress)
    shows, locator = _Shows(client, progress), _Locator(maps, library, extras)
    for item in items:
        if reason := _why_no_film(item, extras):
            locator.leave_out(_label(item), reason)
            continue
        people = [person for person in (*item.people, *shows.people_of(item)) if _acts(person)]
        for file, reason in _files_of(client, item):
            if reason:
                locator.leave_out(file, reason)
            else:
                locator.add(file, people)
    locator.explain_unfound(client.address)
    if lost:
        locator.listing.notes.append(f"Jellyfin counts {lost} more than it listed. If it is scanning, run again later.")
    return locator.listing


def _acts(person: Person) -> bool:
    """The other kinds are crew. Unknown is an NFO's <type> that the server could not read, which a role gives away."""
    return person.type in ("Actor", "GuestStar") or (person.type == "Unknown" and bool(person.role))


def _why_no_film(item: Item, extras: bool) -> str | None:
    if item.location_type == "Remote":
        return _STREAM
    if item.location_type == "Virtual" or item.is_place_holder or not item.path:
        return "on the server with no file"
    return _EXTRA if (item.extra_type or item.type == "Trailer") and not extras else None


def _label(item: Item) -> str:
    """Never a stream's address, which may hold a password."""
    is_file = item.path and "://" not in item.path
    return item.path if is_file else ": ".join(filter(None, (item.series_name, item.name or item.id)))


def _files_of(client: Client, item: Item) -> Iterator[tuple[str, str | None]]:
    """Each part of each version, and any reason why it cannot be read."""
    others = [source for source in item.media_sources if source.id != item.id and source.path != item.path]
    files = [source for source in others if source.protocol == "File" and source.path]
    if len(files) < len(others) and not item.path.lower().endswith(".strm"):
        yield f"{_label(item)} (another version)", _STREAM
    parts = additional_parts(client, item.id) if item.part_count > 1 else []
    if len(parts) < item.part_count - 1:
        yield f"{_label(item)} (a later part)", "on the server with no file"
    parts += [part for source in files for part in additional_parts(client, source.id)]  # these give no count
    for path in (item.path, *(each.path for each in files), *(each.path for each in parts if each.path)):
        if "://" in path:
            yield _label(item), _STREAM
        elif path.lower().endswith(".strm"):
            yield path, _STREAM
        else:
            yield path, "disc image" if path.lower().endswith(_DISC_IMAGE_SUFFIXES) else None


class _Shows:
    """An episode lists its guests; its season and series list the regulars."""

    def __init__(self, client: Client, progress: Progress) -> None:
        self._client, self._progress = client, progress
        self._by_id: dict[str, Item | None] | None = None
        self._lost = 0

    def people_of(self, episode: Item) -> list[Person]:
        shows = [self._show(show_id) for show_id in (episode.season_id, episode.series_id) if show_id]
        return [person for show in shows if show for person in show.people]

    def _show(self, show_id: str) -> Item | None:
        """To go on without one that the listing lost would take names from its finished episodes."""
        if self._by_id is None:
            shows, self._lost = list_items(self._client, _SHOW_KINDS, "People", self._progress)
            self._by_id = {show.id: show for show in shows}
        if show_id not in self._by_id:
            self._by_id[show_id] = item_by_id(self._client, show_id, "People")
        if self._lost and self._by_id[show_id] is None:
            raise SceneActorsError(
                f"{self._client.address}: it left out a series that it has episodes of. Run again after its scan."
            )
        return self._by_id[show_id]


class _Locator:
    def __init__(self, maps: PathMaps, library: Path | None, extras: bool) -> None:
        self.listing = Listing()
        self._maps, self._library, self._extras = maps, library, extras
        self._unfound: list[PurePath] = []
        self._outside: list[PurePath] = []
        self._resolved = cache(Path.resolve)

    def leave_out(self, label: str, reason: str) -> None:
        self.listing.left_out.setdefault(reason, []).append(tidy(printable(label)))
        if (on_server := server_path(label)) and (path := self._maps.local(on_server)):
            self.listing.left_out_here.add(as_spelt_here(path) or path)

    def add(self, file: str, people: list[Person]) -> None:
        on_server = server_path(file)
        if on_server is None or not on_server.name:
            return self.leave_out(file, "not a plain, full path")
        mapped = self._maps.local(on_server)
        path = as_spelt_here(mapped) if mapped else None
        if path is None:
            self._unfound.append(on_server)
            return self.leave_out(file, _NOT_FOUND)
        place = Path(*names_in(on_server))
        if self._library:
            root = next((each for each in (*path.parents[::-1], path) if self._resolved(each) == self._library), None)
            if root is None:
                self._outside.append(on_server)
                return self.leave_out(file, _OUTSIDE)
            place = path.relative_to(root)
            path = self._library / place
        for film in self._titles_on_disc(on_server, path) if path.is_dir() else [path]:
            # A version may also be an item of its own, with a list of its own.
            earlier = self.listing.films.get(film)
            own_place = earlier.place if earlier else place / film.relative_to(path)
            self.listing.films[film] = ServerFilm(film, own_place, [*(earlier.people if earlier else ()), *people])
        return None

    def _titles_on_disc(self, on_server: PurePath, folder: Path) -> list[Path]:
        """For a DVD or a Blu-ray the server gives only the folder."""
        survey = find_films(folder, extras=self._extras)
        for each in survey.skipped:
            self.leave_out(str(on_server / each.path.relative_to(folder)), each.reason)
        if not survey.films:
            self.leave_out(str(on_server), "a folder with no film in it")
        return survey.films

    def explain_unfound(self, address: str) -> None:
        missed = self._unfound if self.listing.films else self._unfound + self._outside
        if not missed:
            return
        here = self._maps.local(missed[0])
        looked_at = f" (looked for at {here})" if here and str(here) != str(missed[0]) else ""
        where = f"in {self._library}" if self._library else "on this machine"
        flag = suggested_map(missed[:_MAX_PATHS_TRIED], self._library)
        rescan = "If they have moved or gone, let Jellyfin scan. Otherwise mount" if self.listing.films else "Mount"
        advice = f"such as {missed[0]}{looked_at}. {rescan} them, or say where they are: {flag}"
        if not self.listing.films:
            raise SceneActorsError(printable(f"{address}: none of its films is {where}, {advice}"))
        self.listing.notes.append(printable(f"{len(missed)} of Jellyfin's files are not {where}, {advice}"))
