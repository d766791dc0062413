"""The expensive stage: a film's pictures to its stored scan."""
