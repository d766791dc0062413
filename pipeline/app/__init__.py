"""The local app that `serve` starts: its server, and the pages that only it has."""
