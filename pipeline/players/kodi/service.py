"""Watch for a pause or a key, and show the panel. Subtitles and the other settings of the film are never touched."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

import xbmc
import xbmcaddon
import xbmcgui
import xbmcvfs
from finding import NoGuide, guide_for
from panel import FACES, Panel

_ADDON_ID = "script.scene-actors"
_HERE = Path(__file__).parent
_TICK_S = 0.1
_NO_DIALOG, _CONTROLS = 9999, 12901  # Kodi's window ids
_KEYMAP = f"special://profile/keymaps/0-{_ADDON_ID}.xml"  # read first, so that the user's own keymaps overrule it
_TOGGLE = f"NotifyAll({_ADDON_ID},toggle)"
_KEYS = f"""<keymap><FullscreenVideo>
  <keyboard><w>{_TOGGLE}</w><blue>{_TOGGLE}</blue></keyboard>
  <remote><blue>{_TOGGLE}</blue></remote>
</FullscreenVideo></keymap>
"""


class Service(xbmc.Monitor):
    def __init__(self) -> None:
        super().__init__()
        self._panel: Panel | None = None
        self._was_paused = self._is_asked = self._have_keys_changed = False
        self._film = ""

    def run(self) -> None:
        self.onSettingsChanged()
        while not self.waitForAbort(_TICK_S):
            with suppress(RuntimeError):  # the film has stopped since it was seen to be playing
                self._tick()
        self._hide()
        xbmcvfs.rmdir(FACES, True)

    def onNotification(self, sender: str, method: str, data: str) -> None:
        self._is_asked |= sender == _ADDON_ID and method.endswith("toggle")

    def onSettingsChanged(self) -> None:
        """An add-on cannot carry a keymap, so it keeps one among the user's."""
        is_wanted = xbmcaddon.Addon().getSettingBool("keys")
        if is_wanted == bool(xbmcvfs.exists(_KEYMAP)):
            return
        if is_wanted:
            xbmcvfs.mkdirs(_KEYMAP.rpartition("/")[0])
            with xbmcvfs.File(_KEYMAP, "w") as file:
                file.write(_KEYS)
        else:
            xbmcvfs.delete(_KEYMAP)
        self._have_keys_changed = True

    def _tick(self) -> None:
        is_asked, self._is_asked = self._is_asked, False
        is_watching = xbmc.getCondVisibility("Player.HasVideo + Window.IsActive(fullscreenvideo)")
        film = xbmc.Player().getPlayingFile() if is_watching else ""
        is_paused = bool(film) and xbmc.getCondVisibility("Player.Paused")
        if film and xbmc.getCondVisibility("Player.Caching"):  # as after a seek, which neither begins nor ends a pause
            is_paused = self._was_paused
        has_paused, self._was_paused = is_paused and not self._was_paused, is_paused
        if film != self._film:
            self._film = film
            self._hide()
        dialog = xbmcgui.getCurrentWindowDialogId()
        if self._have_keys_changed and dialog == _NO_DIALOG:  # a dialog would swallow the action
            self._have_keys_changed = False
            xbmc.executebuiltin("Action(reloadkeymaps)")
        if self._panel and self._panel.is_open:
            if is_asked or (self._panel.is_by_pause and not is_paused):
                self._hide()
            else:
                self._panel.refresh()
        elif film and is_asked:
            self._show(is_by_pause=False)
        # Kodi also pauses for dialogs of its own, such as the search for subtitles.
        elif has_paused and dialog in (_NO_DIALOG, _CONTROLS) and xbmcaddon.Addon().getSettingBool("on_pause"):
            self._show(is_by_pause=True)

    def _show(self, is_by_pause: bool) -> None:
        """The guide is read afresh each time, so that corrections are seen."""
        folders = [xbmcaddon.Addon().getSetting("results"), *json.loads((_HERE / "resources/folders.json").read_text())]
        player, listed = xbmc.Player(), xbmc.getInfoLabel("Player.Filenameandpath")
        playing = listed if listed.startswith("stack://") else self._film
        try:
            guide, origin_s = guide_for(playing, player.getTime(), player.getTotalTime(), list(filter(None, folders)))
            if xbmc.getInfoLabel("Player.Cuts"):
                raise NoGuide("Kodi cuts this film by an .edl file, so the times do not match.")
        except NoGuide as why:
            if not is_by_pause:  # a pause in any other film is just a pause
                xbmcgui.Dialog().notification("scene-actors", str(why), time=8000, sound=False)
            return
        self._panel = Panel("scene-actors-panel.xml", str(_HERE), "Default", "1080i")
        self._panel.open(guide, origin_s, is_by_pause)

    def _hide(self) -> None:
        if self._panel:
            self._panel.shut()
        self._panel = None


if __name__ == "__main__":
    Service().run()
