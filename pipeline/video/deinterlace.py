"""Unweave interlaced frames, whose combing ruins a moving face. Progressive films pay nothing."""

from collections.abc import Iterator
from itertools import groupby

import av
from av.filter import Graph


def deinterlaced(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    # A filter graph takes one size and format, so each stretch gets its own.
    for _, stretch in groupby(frames, key=lambda frame: (frame.width, frame.height, frame.format.name)):
        graph = None
        for frame in stretch:
            if graph is None and frame.interlaced_frame:
                graph = _bwdif(frame)
            if graph is None:
                yield frame
            else:
                graph.vpush(frame)
                yield from _ready(graph)
        if graph is not None:
            graph.vpush(None)
            yield from _ready(graph)


def _bwdif(frame: av.VideoFrame) -> Graph:
    graph = Graph()
    graph.link_nodes(
        graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _ready(graph: Graph) -> Iterator[av.VideoFrame]:
    while True:
        try:
            yield graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return
