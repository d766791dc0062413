"""Running the add-on, as a key of the user's own may, shows or hides the panel."""

import xbmc

xbmc.executebuiltin("NotifyAll(script.scene-actors,toggle)")
