"""A run's films and their casts, from the library's folders or from Jellyfin."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.batch_options import BatchOptions
from pipeline.records.cast import CastEntry
from pipeline.sources.casts import CastFinder
from pipeline.sources.credits import lend_photos, one_entry_each
from pipeline.sources.films import Survey, find_films
from pipeline.sources.jellyfin.client import Client
from pipeline.sources.jellyfin.films import server_films
from pipeline.sources.jellyfin.items import Person
from pipeline.sources.jellyfin.paths import PathMaps
from pipeline.sources.jellyfin.portraits import Portraits
from pipeline.sources.thumbs import WebPhotos
from pipeline.text.lists import some
from pipeline.text.names import is_generic, name_key, printable, tidy

_NOT_ON_THE_SERVER = "in LIBRARY, but not on the server"


@dataclass
class Catalogue:
    places: dict[Path, Path]  # by film: its path within the library
    left_out: dict[str, list[str]]  # by reason
    finder: CastFinder
    portraits: Portraits
    web_photos: WebPhotos
    people: dict[Path, list[Person]] = field(default_factory=dict)  # by film, as the server lists them
    telling_ids: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def of(options: BatchOptions, out: Path, progress: Progress) -> "Catalogue":
        """Writes nothing. With a server, its list decides which the films are, and LIBRARY only limits them."""
        library = Path(options.library) if options.library else None
        finder, kept = CastFinder(Path(options.cast) if options.cast else None, library), out / ".portraits"
        catalogue = Catalogue({}, {}, finder, Portraits(kept), WebPhotos(kept))
        _check_outside(out, [library] if library else [])
        survey = find_films(library, extras=options.extras) if library else Survey([], [])
        counted: set[Path] = set()
        if options.jellyfin:
            with closing(Client(options.jellyfin)) as client:
                listing = server_films(client, PathMaps(options.path_maps), library, options.extras, progress)
            catalogue.places = {film: listing.films[film].place for film in sorted(listing.films)}
            catalogue.people = {film: listed.people for film, listed in listing.films.items()}
            catalogue.telling_ids = _telling_ids(person for people in catalogue.people.values() for person in people)
            catalogue.left_out, catalogue.notes, counted = listing.left_out, listing.notes, listing.left_out_here
            _check_outside(out, {film.parent for film in listing.films})
        elif library:
            catalogue.places = {film: film.relative_to(library) for film in survey.films}
        if library:
            catalogue._leave_out_the_rest(library, survey, counted)
        if not catalogue.places:
            raise _no_films(options, catalogue.left_out)
        return catalogue

    def _leave_out_the_rest(self, library: Path, survey: Survey, counted: set[Path]) -> None:
        in_use = {path for film in self.places for path in (film, *film.parents)}
        unlisted = [(film, _NOT_ON_THE_SERVER) for film in survey.films]
        for path, reason in [*((each.path, each.reason) for each in survey.skipped), *unlisted]:
            if path not in in_use and path not in counted:
                self.left_out.setdefault(reason, []).append(printable(path.relative_to(library).as_posix()))

    def lacking_portraits(self) -> list[Person]:
        return self.portraits.lacking(person for people in self.people.values() for person in people)

    def fetch_portraits(self, address: str, progress: Progress) -> None:
        with closing(Client(address)) as client:
            self.notes += self.portraits.fetch(client, self.lacking_portraits(), progress)

    def cast_of(self, film: Path) -> list[CastEntry]:
        """The server's list takes the place of an NFO. Its portraits are added to the photos on disk."""
        credits = [
            CastEntry(name, tidy(person.role), self.portraits.photos_of(person), self._ids_of(person))
            for person in self.people.get(film, ())
            if name_key(name := tidy(person.name))
        ]
        return self.finder.cast_of(film, one_entry_each(credits))

    def complete_photos(
        self, casts: Mapping[Path, list[CastEntry]], hosts: Collection[str], progress: Progress
    ) -> dict[str, int]:
        """For those who have none: from another film, or else from `hosts`. Returns how many are at other hosts."""
        entries = [entry for cast in casts.values() for entry in cast]
        self.web_photos.add_to(entries)
        lend_photos(casts)
        lacking = self.web_photos.lacking(entries)
        if allowed := [host for host in hosts if host in lacking]:
            self.notes += [note for host in allowed for note in self.web_photos.fetch(host, lacking[host], progress)]
            self.web_photos.add_to(entries)
            lend_photos(casts)
        return {host: len(photos) for host, photos in lacking.items() if host not in allowed}

    def _ids_of(self, person: Person) -> dict[str, str]:
        return {"jellyfin": person.id} if person.id in self.telling_ids else {}

    def warnings(self) -> list[str]:
        """Complete once every cast has been asked for."""
        return [*self.notes, *self.finder.warnings()]


def _telling_ids(people: Iterable[Person]) -> set[str]:
    """The ids that part namesakes or join spellings. The rest say no more than the name that they come from."""
    ids_by_name, names_by_id = defaultdict(set), defaultdict(set)
    for person in (each for each in people if each.id and not is_generic(each.name)):
        ids_by_name[person.name].add(person.id)
        names_by_id[person.id].add(name_key(person.name))
    of_namesakes = {each for ids in ids_by_name.values() if len(ids) > 1 for each in ids}
    return of_namesakes | {each for each, names in names_by_id.items() if len(names) > 1}


def _check_outside(out: Path, folders: Iterable[Path]) -> None:
    if any(out.is_relative_to(folder.resolve()) for folder in folders):
        raise SceneActorsError(f"{out}: is inside the library, which is never written to. Give a DIR outside it.")


def _no_films(options: BatchOptions, left_out: dict[str, list[str]]) -> SceneActorsError:
    if options.jellyfin:
        fault = f"{options.jellyfin}: no films were found on it. Check that it has scanned its libraries."
    elif not any(Path(options.library or "").iterdir()):
        fault = f"{options.library}: no films were found, since it is empty. If it is a share, mount it."
    else:
        fault = f"{options.library}: no films were found in it. Give the folder that holds your video files."
    return SceneActorsError("\n".join([fault, *left_out_lines(left_out)]))


def left_out_lines(left_out: dict[str, list[str]]) -> list[str]:
    counts = [f"Skipped {len(paths)} ({reason}): {some(paths)}" for reason, paths in left_out.items()]
    return counts + extras_hint(left_out)


def extras_hint(left_out: dict[str, list[str]]) -> list[str]:
    return ["Add --extras to process the extras too."] if any("extra" in reason for reason in left_out) else []
