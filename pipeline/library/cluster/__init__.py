"""Run a library on a Ray cluster that the user has started."""
