"""Find the spans of time that reach a moment, without a look at every one."""

import numpy as np


class SpanIndex:
    def __init__(self, starts: np.ndarray, ends: np.ndarray) -> None:
        """Any order gives the right answers. Order of starting gives them quickly."""
        self._starts, self._ends = starts, ends
        self._latest_end = np.maximum.accumulate(ends)  # up to each
        self._earliest_start = np.minimum.accumulate(starts[::-1])[::-1]  # from each on

    def reaching(self, starts_by: float, ends_from: float) -> list[int]:
        """The spans that start no later than the one time, and end no earlier than the other."""
        near = slice(self._latest_end.searchsorted(ends_from), self._earliest_start.searchsorted(starts_by, "right"))
        found = np.flatnonzero((self._starts[near] <= starts_by) & (self._ends[near] >= ends_from))
        return list((near.start + found).tolist())
