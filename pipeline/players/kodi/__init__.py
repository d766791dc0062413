"""The add-on's own code. It runs in Kodi's Python (3.8 or later), where its files import each other by name."""
