"""The server's items: the fields of BaseItemDto that we read, and listing them page by page."""

import re
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_pascal

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.sources.jellyfin.client import Client, NotFoundError

_PAGE_SIZE = 100  # the server looks up every person of every item, so a long page is slow
_MAX_PAGE_BYTES = 100_000_000
_MAX_ITEMS = 1_000_000
_MAX_FRUITLESS_PAGES = 3
_LISTING = {
    "recursive": "true",
    "sortBy": "DateCreated,SortName",  # it cannot sort by id; this puts most of what is added meanwhile at the end
    "sortOrder": "Ascending",
    "collapseBoxSetItems": "false",  # or a collection may stand in for its films
    "enableUserData": "false",
}


class Dto(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: object) -> object:
        return {key: each for key, each in fields.items() if each is not None} if isinstance(fields, dict) else fields


class Person(Dto):
    id: str = ""
    name: str = ""
    role: str = ""
    type: str = "Unknown"
    primary_image_tag: str = ""


class MediaSource(Dto):
    """One version of an item. The first is the item itself."""

    id: str = ""
    path: str = ""
    protocol: str = "File"
    size: int = 0
    run_time_ticks: int = 0


class Item(Dto):
    id: str
    type: str = ""
    name: str = ""
    path: str = ""
    location_type: str = "FileSystem"
    is_place_holder: bool = False
    extra_type: str = ""
    part_count: int = 1
    series_id: str = ""
    season_id: str = ""
    series_name: str = ""
    people: list[Person] = []
    media_sources: list[MediaSource] = []
    run_time_ticks: int = 0


class _Page(Dto):
    items: list[Item]
    total_record_count: int | None = None


def is_id(text: str) -> bool:
    """Whether it can stand in a request's path."""
    return bool(re.fullmatch(r"[\w-]{1,64}", text, re.ASCII))


def list_items(client: Client, kinds: Sequence[str], fields: str, progress: Progress) -> tuple[list[Item], int]:
    """The items of these kinds, and how many more the server counts than it gave."""
    query = {**_LISTING, "includeItemTypes": ",".join(kinds), "fields": fields}
    found: dict[str, Item] = {}
    for _ in range(2):  # an item slips between two pages when one before it is removed
        items, total = _page_through(client, query, progress)
        found |= items
        if len(found) >= total:
            break
    return [item for item in found.values() if item.type in kinds], max(0, total - len(found))


def item_by_id(client: Client, item_id: str, fields: str) -> Item | None:
    page = _page(client, "/Items", {"ids": item_id, "fields": fields, "enableUserData": "false"})
    return next((item for item in page.items if item.id == item_id), None)


def additional_parts(client: Client, video_id: str) -> list[Item]:
    try:
        return _page(client, f"/Videos/{video_id}/AdditionalParts", {}).items if is_id(video_id) else []
    except NotFoundError:
        return []


def _page_through(client: Client, query: Mapping[str, object], progress: Progress) -> tuple[dict[str, Item], int]:
    """The items by id, and the most that the server has said there are."""

    def page_at(start: int) -> _Page:
        return _page(client, "/Items", {**query, "startIndex": start, "limit": _PAGE_SIZE})

    found: dict[str, Item] = {}
    page, start, fruitless, total = page_at(0), 0, 0, 0
    with progress.stage("Jellyfin", page.total_record_count or 0, "items") as advance_to:
        while True:
            before, total = len(found), max(total, page.total_record_count or 0)
            found |= {item.id: item for item in page.items}
            if len(found) > _MAX_ITEMS:
                raise SceneActorsError(f"{client.address}: lists more than the limit of {_MAX_ITEMS:,} items.")
            advance_to(len(found))
            # The server drops what it cannot show after it has cut the page, so a short or empty one is not the end.
            start += len(page.items) or _PAGE_SIZE
            fruitless = 0 if len(found) > before else fruitless + 1
            is_last = start >= page.total_record_count if page.total_record_count else not page.items
            if is_last or fruitless >= _MAX_FRUITLESS_PAGES:
                break
            page = page_at(start)
    return found, total


def _page(client: Client, path: str, query: Mapping[str, object]) -> _Page:
    body = client.get(path, query, _MAX_PAGE_BYTES).body
    try:
        return _Page.model_validate_json(body)
    except ValidationError:
        raise SceneActorsError(
            f"{client.address}: its reply is not Jellyfin's list of items. Check the address and its base URL, "
            "and that no login page stands in front of it."
        ) from None
