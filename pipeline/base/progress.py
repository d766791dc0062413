"""How long work reports on itself. The base class is silent; the command line uses the terminal one."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    def note(self, message: str) -> None:
        """Something that the user should read now."""

    def outcome(self, message: str) -> None:
        """What a change did, which may wait to be shown with the result."""
        self.note(message)

    @contextmanager
    def stage(self, label: str, total: float, unit: str, done: float = 0) -> Iterator[Callable[[float], None]]:
        """Yields a function to call with how much of `total` is done so far."""
        yield lambda _: None


SILENT = Progress()


class TerminalProgress(Progress):
    def note(self, message: str) -> None:
        from tqdm import tqdm

        tqdm.write(message, file=sys.stderr)

    @contextmanager
    def stage(self, label: str, total: float, unit: str, done: float = 0) -> Iterator[Callable[[float], None]]:
        from tqdm import tqdm

        layout = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} {unit}, {remaining} left"
        every_s = 0.2 if sys.stderr.isatty() else 10  # a log file wants few lines
        with tqdm(
            desc=label, total=max(total, done) or 1, initial=done, unit=unit, bar_format=layout, mininterval=every_s
        ) as bar:

            def advance_to(now: float) -> None:
                bar.total = max(total, now)  # a file's declared length can be short
                bar.update(now - bar.n)

            yield advance_to
