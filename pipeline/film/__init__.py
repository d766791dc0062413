"""One film's OUT folder: its files, which film it is, and how its result is made and published."""
