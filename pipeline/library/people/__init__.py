"""One set of people across a library's results."""
