"""Follow a server's sessions for any number of pages, with one request at a time and none while nobody asks.

A client reports on a pause, and otherwise every ten seconds or so. In between, the server adds a whole second to the
position once a second. So a playing position is up to a second behind, and each reading narrows down by how much.
"""

import math
import threading
from dataclasses import dataclass, field
from time import monotonic

from pipeline.base.errors import SceneActorsError
from pipeline.sources.jellyfin.client import Client, KeyRefusedError, NoAnswerError
from pipeline.sources.jellyfin.sessions import (
    PlayingItem,
    ServerFile,
    Session,
    files_in_session,
    files_playing,
    list_sessions,
)

_SERVER_STEP_S = 1.0
_PAUSE_S, _PAUSE_AFTER_REFUSAL_S = 1.0, 5.0  # between requests; the server logs each refusal
_TRUSTED_S = 4.0  # a reading outlasts a lost request or two
_WAIT_FOR_ANOTHER_S = 0.5  # a server that hangs must not hold all of the app's threads


@dataclass(frozen=True)
class Playback:
    session: Session
    item: PlayingItem
    files: list[ServerFile]
    position_s: float | None
    read_at_s: float

    def position_at(self, now_s: float) -> float | None:
        if self.position_s is None or self.session.play_state.is_paused:
            return self.position_s
        return self.position_s + now_s - self.read_at_s


@dataclass(frozen=True)
class Reading:
    playbacks: list[Playback] = field(default_factory=list)
    at_s: float = -math.inf


def refined_position(reported_s: float, expected_s: float | None) -> float:
    """The truth is within a step after `reported_s`. What was expected is kept within that, but for a seek."""
    middle_s = reported_s + _SERVER_STEP_S / 2
    if expected_s is None or abs(expected_s - middle_s) > _SERVER_STEP_S:
        return middle_s
    return min(max(expected_s, reported_s), reported_s + _SERVER_STEP_S)


class Watcher:
    def __init__(self, client: Client) -> None:
        self._client, self._lock = client, threading.Lock()
        self._reading, self._due_s = Reading(), -math.inf
        self._fault: SceneActorsError | None = None
        self._files: dict[tuple[str, str, str], list[ServerFile]] = {}

    def playbacks(self) -> list[Playback] | SceneActorsError | None:
        """Or else what is wrong, or None while another thread awaits the first answer."""
        if self._lock.acquire(timeout=_WAIT_FOR_ANOTHER_S):
            try:
                if monotonic() >= self._due_s:
                    self._ask()
            finally:
                self._lock.release()
        reading, fault = self._reading, self._fault
        is_trusted = monotonic() - reading.at_s < _TRUSTED_S and isinstance(fault, NoAnswerError | None)
        return reading.playbacks if is_trusted else fault

    def _ask(self) -> None:
        try:
            self._reading, self._fault = self._read(), None
        except SceneActorsError as error:
            self._fault = error
        self._due_s = monotonic() + (_PAUSE_AFTER_REFUSAL_S if isinstance(self._fault, KeyRefusedError) else _PAUSE_S)

    def _read(self) -> Reading:
        sessions, now_s = list_sessions(self._client), monotonic()
        earlier = {(each.session.id, each.item.id): each for each in self._reading.playbacks}
        known, self._files, playbacks = self._files, {}, []
        for session in sessions:
            if item := session.now_playing_item:
                position_s, before = session.position_s, earlier.get((session.id, item.id))
                if position_s is not None and not session.play_state.is_paused:
                    position_s = refined_position(position_s, before.position_at(now_s) if before else None)
                files = self._files_of(item, session.play_state.media_source_id, known)
                playbacks.append(Playback(session, item, files, position_s, now_s))
        return Reading(playbacks, monotonic())

    def _files_of(
        self, item: PlayingItem, source_id: str, known: dict[tuple[str, str, str], list[ServerFile]]
    ) -> list[ServerFile]:
        """Asked for once while an item plays."""
        if not item.is_recorded_video:
            return []
        key = item.id, source_id, item.path
        try:
            self._files[key] = known[key] if key in known else files_playing(self._client, item, source_id)
        except SceneActorsError:
            return files_in_session(item, source_id)
        return self._files[key]
