"""The commands that draw on many subjects: process, demo, doctor and player."""
