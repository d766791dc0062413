"""A file for each format that is written for other tools."""
