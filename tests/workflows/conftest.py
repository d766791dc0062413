import errno
import io
import os
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from pipeline import api


@dataclass
class Notes(api.Progress):
    said: list[str] = field(default_factory=list)

    def note(self, message):
        self.said.append(message)

    def __contains__(self, words):
        return any(words in message for message in self.said)


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def share(monkeypatch):
    """The decoder's next `failures` reads past `from_share` of a film fail. An `error` of None reads short."""
    state = SimpleNamespace(failures=0, from_share=0.6, error=errno.EIO)

    class OnTheShare(io.FileIO):
        def read(self, size):
            is_past = self.tell() >= state.from_share * os.fstat(self.fileno()).st_size
            if not (is_past and state.failures):
                return super().read(min(size, 4096))
            state.failures -= 1
            if state.error:
                raise OSError(state.error, os.strerror(state.error))
            return b""

    monkeypatch.setattr("pipeline.video.film_file.io", SimpleNamespace(FileIO=OnTheShare))
    return state
