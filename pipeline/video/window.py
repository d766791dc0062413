"""Look a little way before and after each item of a stream.

Whatever is decided from such a window alone comes out the same when a scan resumes, given a long enough run-up.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar


class Timed(Protocol):
    @property
    def time_s(self) -> float: ...


Item = TypeVar("Item", bound=Timed)


@dataclass(frozen=True)
class Window(Generic[Item]):
    """Good only until the next one is taken. It always holds the item's neighbours, however far off they are."""

    items: list[Item]
    times_s: list[float]
    index: int

    @property
    def now(self) -> Item:
        return self.items[self.index]

    def before(self, reach_s: float, at_least: int = 0) -> list[Item]:
        """Nearest first."""
        first = bisect_left(self.times_s, self.now.time_s - reach_s)
        return self.items[max(0, min(first, self.index - at_least)) : self.index][::-1]

    def after(self, reach_s: float, at_least: int = 0) -> list[Item]:
        past = bisect_right(self.times_s, self.now.time_s + reach_s)
        return self.items[self.index + 1 : max(past, self.index + 1 + at_least)]

    def nearest(self, offset_s: float) -> Item:
        time_s = self.now.time_s + offset_s
        later = min(bisect_left(self.times_s, time_s), len(self.items) - 1)
        is_earlier = later and time_s - self.times_s[later - 1] < self.times_s[later] - time_s
        return self.items[later - 1 if is_earlier else later]


def windows(stream: Iterable[Item], reach_s: float, at_least: int = 1) -> Iterator[Window[Item]]:
    """One for each item, reaching more than `reach_s` and `at_least` items either way, or to the stream's end."""
    items: list[Item] = []
    times_s: list[float] = []
    index = 0
    for item in stream:
        items.append(item)
        times_s.append(item.time_s)
        while index + at_least < len(items) and times_s[-1] - times_s[index] > reach_s:
            yield Window(items, times_s, index)
            index += 1
            while index > at_least and times_s[index] - times_s[1] > reach_s:
                del items[0], times_s[0]
                index -= 1
    yield from (Window(items, times_s, rest) for rest in range(index, len(items)))
