"""The mpv script, the Kodi add-on, and the small file from which they say who is on screen."""
