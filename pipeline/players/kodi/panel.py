"""The list of people at the side of the picture."""

from __future__ import annotations

import base64
import hashlib
import json
from typing import Any

import xbmc
import xbmcgui
import xbmcvfs
from listing import Row, entrance, rows_at, shot_at

FACES = "special://temp/scene-actors/"
_BUTTON, _LIST = 10, 20  # in scene-actors-panel.xml
_KEYS = {
    _BUTTON: "OK: play on · Down: choose · Back: close",
    _LIST: "OK or Right: their next scene · Left: previous",
}
_STEPS = {xbmcgui.ACTION_MOVE_RIGHT: 1, xbmcgui.ACTION_MOVE_LEFT: -1}
_CLOSING = (xbmcgui.ACTION_NAV_BACK, xbmcgui.ACTION_PREVIOUS_MENU, xbmcgui.ACTION_STOP)
_FRAMES_INTO_THE_SHOT = 3.5  # while paused, Kodi stops two frames short of the time that it is given


class Panel(xbmcgui.WindowXMLDialog):
    """Kodi calls the methods that begin with `on`, in the service's thread."""

    def open(self, guide: dict[str, Any], origin_s: float, is_by_pause: bool) -> None:
        """`origin_s` is where the guide's film begins on Kodi's clock."""
        self._guide, self._origin_s, self.is_by_pause, self.is_open = guide, origin_s, is_by_pause, True
        self.setProperty("side", guide["shots"][shot_at(guide, self._now_s())]["clear_side"])
        self._rows: list[Row] | None = None
        self._is_ready = False
        self.show()

    def shut(self) -> None:
        self.is_open = False
        self.close()

    def onInit(self) -> None:
        self._is_ready = True
        self.refresh()

    def onFocus(self, control: int) -> None:
        self.setProperty("keys", _KEYS.get(control, ""))

    def onClick(self, control: int) -> None:
        if control == _LIST:
            self._jump(1)
        elif control == _BUTTON:  # it has the focus at first, so that OK does what it would have done: play on
            self.shut()
            if xbmc.getCondVisibility("Player.Paused"):
                xbmc.Player().pause()

    def onAction(self, action: Any) -> None:
        if action.getId() in _CLOSING:
            self.shut()
        elif action.getId() == xbmcgui.ACTION_SHOW_INFO:
            self._give_way_to_info()
        elif action.getId() in _STEPS and self.getFocusId() == _LIST:
            self._jump(_STEPS[action.getId()])
        elif action.getId() in _STEPS:
            xbmc.executebuiltin(f"PlayerControl(SmallSkip{'Forward' if _STEPS[action.getId()] > 0 else 'Backward'})")

    def refresh(self) -> None:
        if not self._is_ready or (rows := rows_at(self._guide, self._now_s())) == self._rows:
            return
        people, chosen = self.getControl(_LIST), self._selected()
        focus = _LIST if rows and self.getFocusId() == _LIST else _BUTTON
        self._rows = rows
        self.setProperty("heading", _heading(rows))
        people.reset()
        people.addItems([self._item(row) for row in rows])
        if focus == _LIST and chosen:  # so that the same key goes on to their scene after that
            people.selectItem(next((place for place, row in enumerate(rows) if row.person == chosen), 0))
        self.setFocusId(focus)
        self.onFocus(focus)
        shown = [[row.is_in_shot, row.name, row.detail] for row in rows]
        xbmc.log(f"scene-actors: showing {json.dumps(shown)}", xbmc.LOGDEBUG)

    def _give_way_to_info(self) -> None:
        """In a dialog, the key turns on an overlay that no key in the film turns off. A second press here does."""
        if xbmc.getCondVisibility("Player.ShowInfo"):
            xbmc.executebuiltin("Action(Info)")
        else:
            self.shut()
            xbmc.executebuiltin("ActivateWindow(fullscreeninfo)")

    def _now_s(self) -> float:
        return float(xbmc.Player().getTime() - self._origin_s)

    def _selected(self) -> int:
        place = self.getControl(_LIST).getSelectedPosition()
        return int(self._rows[place].person) if self._rows and 0 <= place < len(self._rows) else 0

    def _jump(self, step: int) -> None:
        if not (person := self._selected()):
            self.setProperty("keys", "This face was matched to no other")
        elif (start_s := entrance(self._guide, person, self._now_s(), step)) is None:
            self.setProperty("keys", f"They are in no {'later' if step > 0 else 'earlier'} shot")
        else:
            xbmc.Player().seekTime(self._origin_s + start_s + _FRAMES_INTO_THE_SHOT / self._guide["fps"])

    def _item(self, row: Row) -> Any:
        detail = row.detail if row.is_in_shot else " · ".join(filter(None, ["not in this shot", row.detail]))
        item = xbmcgui.ListItem(_as_text(row.name), _as_text(detail), offscreen=True)
        item.select(not row.is_sure)
        item.setProperty("away", "" if row.is_in_shot else "true")
        if face := row.person and self._guide["people"][row.person - 1]["face"]:
            item.setArt({"thumb": _face_file(face)})
        return item


def _heading(rows: list[Row]) -> str:
    """Kodi's list can have none between its rows."""
    if not (rows and rows[0].is_in_shot):
        return "No face was found in this shot"
    return "In this shot" if rows[-1].is_in_shot else "In this shot, then in this scene"


def _as_text(text: str) -> str:
    """Kodi has no escape for [B], [CR] and the like, but an empty pair of tags after the bracket parts them."""
    return text.replace("[", "[[B][/B]")


def _face_file(face: str) -> str:
    """Named by its content, since Kodi remembers a picture by its name."""
    path = f"{FACES}{hashlib.sha256(face.encode()).hexdigest()[:24]}.jpg"
    if not xbmcvfs.exists(path):
        xbmcvfs.mkdirs(FACES)
        with xbmcvfs.File(path, "w") as file:
            file.write(bytearray(base64.b64decode(face)))
    return path
