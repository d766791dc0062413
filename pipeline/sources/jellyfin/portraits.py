"""People's portraits, fetched once and kept under DIR.

A person has one file, and beside it the image tag that it was fetched under. The server changes a tag when it first
downloads the picture for itself; the file is then left untouched, so that finished films stay finished.
"""

import hashlib
import random
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import PhotoError, SceneActorsError
from pipeline.base.progress import Progress
from pipeline.faces.photos import read_photo
from pipeline.files.writing import replacing, write_all
from pipeline.sources.jellyfin.client import CONNECTIONS, Client, NotFoundError, TooLargeError
from pipeline.sources.jellyfin.items import Person, is_id
from pipeline.text.lists import some
from pipeline.text.names import tidy

_MAX_BYTES = 20_000_000
_SIZE = {"maxWidth": 1000, "maxHeight": 1000, "quality": 90}  # ample for one face, and a library has thousands
_MAX_FAILURES_IN_A_ROW = 12  # then the server is down or cut off from its sources, and each try is a long wait


class Portraits:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._failures: dict[str, str] = {}  # by person id; these may pass
        self._failures_in_a_row: list[str] = []

    def photos_of(self, person: Person) -> list[Path]:
        """An earlier portrait stands until a new one has arrived. With none, a failure that may pass is raised."""
        if not _has_portrait(person):
            return []
        if self._file(person).is_file():
            return [self._file(person)]
        if failure := self._failures.get(person.id):
            raise SceneActorsError(f"The portrait of {tidy(person.name)} could not be fetched. {failure}")
        return []

    def lacking(self, people: Iterable[Person]) -> list[Person]:
        with_portraits = {person.id: person for person in people if _has_portrait(person)}
        return [person for person in with_portraits.values() if not self._is_current(person)]

    def fetch(self, client: Client, people: list[Person], progress: Progress) -> list[str]:
        """Returns what the user should be told."""
        if not people:
            return []
        people = random.sample(people, len(people))  # so that those which always fail do not always come first
        pool = ThreadPoolExecutor(CONNECTIONS)
        faults: dict[str, list[str]] = {}
        try:
            with progress.stage("Portraits", len(people), "photos") as advance_to:
                for done, fault in enumerate(pool.map(lambda person: self._fetch(client, person), people)):
                    if fault:
                        kept = ", so the earlier one is kept" if self._file(people[done]).is_file() else ""
                        faults.setdefault(fault + kept, []).append(tidy(people[done].name))
                    advance_to(done + 1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [f"Jellyfin's portrait {fault}: {some(sorted(names))}." for fault, names in sorted(faults.items())]

    def _fetch(self, client: Client, person: Person) -> str | None:
        """None, or what was wrong. Nothing is kept of a fault, so the next run asks again."""
        failures = self._failures_in_a_row
        if len(failures) >= _MAX_FAILURES_IN_A_ROW:
            return self._fail(person, failures[-1])
        try:
            query = {"tag": person.primary_image_tag, **_SIZE}
            reply = client.get(f"/Items/{person.id}/Images/Primary", query, _MAX_BYTES)
        except NotFoundError:
            return "is missing"
        except TooLargeError:
            return f"is past the limit of {_MAX_BYTES // 10**6} MB"
        except SceneActorsError as error:
            return self._fail(person, str(error))
        try:
            self._store(person, reply.body)
        except PhotoError:
            if reply.body and reply.content_type.startswith("image/"):
                return "cannot be read as a photo"
            return self._fail(person, f"{client.address}: its reply is no picture. Check any proxy, and run again.")
        self._failures_in_a_row = []
        return None

    def _fail(self, person: Person, failure: str) -> str:
        self._failures[person.id] = failure
        self._failures_in_a_row.append(failure)
        return "could not be fetched"

    def _store(self, person: Person, picture: bytes) -> None:
        file = self._file(person)
        if not file.is_file() or file.read_bytes() != picture:
            with replacing(file) as partial:
                write_all({partial: picture})
                read_photo(partial)
        write_all({file.with_suffix(".tag"): _digest(person.primary_image_tag)})

    def _is_current(self, person: Person) -> bool:
        with suppress(OSError):
            tag = self._file(person).with_suffix(".tag").read_bytes()
            return tag == _digest(person.primary_image_tag).encode() and self._file(person).stat().st_size > 0
        return False

    def _file(self, person: Person) -> Path:
        """Named by a hash, so that nothing from the server is ever part of a path. Photos are read by content."""
        return self._folder / f"{_digest(person.id)}.jpg"


def _has_portrait(person: Person) -> bool:
    return bool(person.primary_image_tag) and is_id(person.id)


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:32]
