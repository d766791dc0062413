"""What the server's clients are playing, and from which file.

An API key sees every user's sessions. A session's item has the Path of its main version and no MediaSources, so the
version that is playing, and any file's size, take one more request.
"""

import re
from contextlib import suppress
from dataclasses import dataclass

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from pipeline.base.errors import SceneActorsError
from pipeline.sources.jellyfin.client import Client, NotFoundError
from pipeline.sources.jellyfin.items import Dto, Item, MediaSource, additional_parts, item_by_id
from pipeline.text.names import tidy

_TICKS_PER_S = 10_000_000
_MAX_BYTES = 20_000_000
_LIVE_KINDS = ("TvChannel", "LiveTvChannel", "Program", "LiveTvProgram", "TvProgram")
_CHROMIUM = re.compile(r"(Chrome|Edge Chromium|Opera)( Android)?")  # as the web client names its device


@dataclass(frozen=True)
class ServerFile:
    path: str
    size: int  # 0 if the server does not say, as is the duration
    duration_s: float

    @property
    def is_stream(self) -> bool:
        return "://" in self.path or self.path.lower().endswith(".strm")


class PlayingItem(Item):
    id: str = ""  # a client may report an item of its own
    media_type: str = ""
    production_year: int | None = None
    parent_index_number: int | None = None
    index_number: int | None = None

    @property
    def is_music(self) -> bool:
        return self.media_type == "Audio" or self.type in ("Audio", "AudioBook")

    @property
    def is_recorded_video(self) -> bool:
        return self.media_type in ("Video", "Unknown", "") and not self.is_music and self.type not in _LIVE_KINDS

    @property
    def title(self) -> str:
        if not self.series_name:
            year = str(self.production_year or "") if self.type == "Movie" else ""
            return tidy(self.name if year in self.name else f"{self.name} ({year})")
        season, episode = self.parent_index_number, self.index_number
        numbers = "" if season is None or episode is None else f"S{season:02}E{episode:02}"
        return tidy(f"{self.series_name} · {numbers} {self.name}")


class PlayState(Dto):
    position_ticks: int | None = None
    is_paused: bool = False
    media_source_id: str = ""
    play_method: str = ""


class Session(Dto):
    id: str = ""  # a hash of the client's name and its device's id, so it is the same another day
    client: str = ""
    device_name: str = ""
    user_name: str = ""
    last_activity_date: AwareDatetime | None = None
    last_playback_check_in: AwareDatetime | None = None
    now_playing_item: PlayingItem | None = None
    play_state: PlayState = PlayState()

    @property
    def position_s(self) -> float | None:
        ticks = self.play_state.position_ticks
        return None if ticks is None else max(0, ticks) / _TICKS_PER_S

    @property
    def silent_s(self) -> float:
        """For how long the server has moved the position on with no word from the client. Both dates are its own."""
        active, heard = self.last_activity_date, self.last_playback_check_in
        return (active - heard).total_seconds() if active and heard and heard.year > 1 else 0  # year 1 is never

    @property
    def counts_from_timestamp_zero(self) -> bool:
        """Players count from the container's start, but Chromium, given the file itself, shows its timestamps."""
        is_chromium = self.client == "Jellyfin Web" and bool(_CHROMIUM.fullmatch(self.device_name))
        return is_chromium and self.play_state.play_method == "DirectPlay"


_SESSIONS = TypeAdapter(list[Session])


def list_sessions(client: Client) -> list[Session]:
    try:
        return _SESSIONS.validate_json(client.get("/Sessions", {}, _MAX_BYTES).body)
    except ValidationError:
        raise SceneActorsError(
            f"{client.address}: its reply is not Jellyfin's list of sessions. Check the address and its base URL, "
            "and that no login page stands in front of it."
        ) from None


def files_playing(client: Client, item: PlayingItem, source_id: str) -> list[ServerFile]:
    """The version that is playing, then any later parts of it. Empty if the server does not say which that is."""
    listed = None
    with suppress(NotFoundError):
        listed = item_by_id(client, item.id, "Path,MediaSources") if item.id else None
    sources = listed.media_sources if listed else []
    source = next((each for each in sources if _bare(each.id) == _bare(source_id or item.id)), None)
    files = [_file(source)] if source and source.path else files_in_session(item, source_id)
    if files and item.part_count > 1:
        files += map(_own_file, additional_parts(client, source.id if source else item.id))
    return files


def files_in_session(item: PlayingItem, source_id: str) -> list[ServerFile]:
    """All that is known with no further request. Another version may be another cut, so the main one will not do."""
    return [_own_file(item)] if item.path and _bare(source_id or item.id) == _bare(item.id) else []


def part_at(files: list[ServerFile], position_s: float) -> tuple[ServerFile, float]:
    """With the position in it. The web client plays each part as an item, but another may count on through them."""
    for file in files[:-1]:
        if not 0 < file.duration_s < position_s:
            return file, position_s
        position_s -= file.duration_s
    return files[-1], position_s


def _own_file(item: Item) -> ServerFile:
    size = next((source.size for source in item.media_sources if source.path == item.path), 0)
    return ServerFile(item.path, size, item.run_time_ticks / _TICKS_PER_S)


def _file(source: MediaSource) -> ServerFile:
    return ServerFile(source.path, source.size, source.run_time_ticks / _TICKS_PER_S)


def _bare(guid: str) -> str:
    return guid.replace("-", "").lower()
