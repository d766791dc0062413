"""Stored formats of earlier releases, converted as they are opened."""
