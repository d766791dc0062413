"""Tracklets to tracks, and shots to scenes, with no files, pictures or models."""
