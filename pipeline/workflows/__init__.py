"""One file for each command's work."""
