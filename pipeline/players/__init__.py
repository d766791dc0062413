"""The mpv script and the Kodi add-on."""
