"""The pages that people read: a film's report and a library's index."""
