"""The expensive stage: run the decoder, the workers and the store together, resuming where a run stopped."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_FACES_IN_FRAME
from pipeline.base.machine import one_blas_thread
from pipeline.base.progress import Progress
from pipeline.faces.cuda_sessions import EMBEDDER_BATCH
from pipeline.faces.embed import Embedder
from pipeline.faces.engine import Engine
from pipeline.faces.parallel import ordered_map
from pipeline.files.reading import ReadFault, SteadyFile
from pipeline.records.scan import Face, Film
from pipeline.records.settings import ScanSettings
from pipeline.scanning.scan_file import ScanFile
from pipeline.scanning.segment import Cutout, ScannedSegment, SegmentScanner, faces_of
from pipeline.text.clock import clock
from pipeline.video.decode import DecodeOptions, Decoder
from pipeline.video.packets import DamageLog
from pipeline.video.render import Renderer
from pipeline.video.shots import Bookmark, SampledSegment, segments
from pipeline.video.skimming import skimmed

# Raise this when a release would store better cuts, faces or pictures for the same film, models and settings.
# Earlier scans then still resolve, are offered a rescan, and are never carried on.
SCANNER_VERSION = 5
Facts = dict[str, Any]
Job = tuple[SampledSegment, Facts]
_MAX_DECODER_THREADS = 16  # FFmpeg advises no more
Stretch = tuple[float, float]  # start_s, end_s
_MAX_WAITING_SEGMENTS = 16
_MAX_WARNINGS = 20  # of each kind


def scan_film(
    source: SteadyFile,
    film: Film,
    stored: ScanFile,
    engine: Engine,
    settings: ScanSettings,
    progress: Progress,
    on_scanned: Callable[[float], None],
    cuts_s: Sequence[float] = (),
) -> None:
    """Start or carry on an unfinished scan. After a `ReadFault`, all that is stored comes from before the fault."""
    facts = stored.facts()
    resume = Bookmark(**facts["bookmark"]) if facts else None
    if resume:
        progress.note(f"Resuming the scan at {clock(resume.start_s)}.")
    renderer, embedder = Renderer(film), engine.embedder
    scanner = SegmentScanner(film, renderer, engine.detector, settings, engine.body_detector)
    made_with = {"device": engine.device.name, "body_detector": engine.body_model and engine.body_model.identity}
    # Each decoding thread spends some time waiting for the frame before, so one more than the cores fills them.
    on_gpu, threads = engine.device.name == "cuda", min(engine.threads + (engine.threads > 1), _MAX_DECODER_THREADS)
    options = DecodeOptions(
        settings.sample_interval_s, settings.skip_loop_filter, on_gpu and not settings.quick, threads
    )

    def sampled(decoder: Decoder) -> Iterator[tuple[SampledSegment, Bookmark | None]]:
        if settings.quick:
            return (each for each in skimmed(decoder, renderer) if not resume or each[0].start_s >= resume.start_s)
        frames = decoder.frames(facts.get("restart_s", -1.0))
        return segments(frames, renderer, settings.sample_interval_s, resume, cuts_s)

    def jobs(decoder: Decoder) -> Iterator[Job]:
        for segment, bookmark in sampled(decoder):
            damage = merged(facts.get("damage", []), decoder.damage.stretches)
            if bookmark:
                state = {"bookmark": asdict(bookmark), "restart_s": decoder.restart_point(bookmark.start_s)}
            else:
                segment.end_s = max(decoder.clock.end_s, segment.samples[-1].time_s + decoder.clock.frame_s)
                whole = replace(film, duration_s=max([segment.end_s, *(end_s for _, end_s in damage)]))
                state = {"complete": True, "film": asdict(whole)}
            yield segment, state | {"damage": damage} | made_with

    def work(job: Job) -> tuple[ScannedSegment, Facts]:
        try:
            found = scanner(job[0])
            return found if on_gpu else found.with_faces(faces_of(found.cutouts, embedder)), job[1]
        except SceneActorsError as error:
            raise SceneActorsError(f"{source.path}, at {clock(job[0].start_s)}: {error}") from error

    crowded = facts.get("crowded", [])
    faults: list[ReadFault] = []
    with (
        closing(Decoder(source.path, options)) as decoder,
        progress.stage("Scanning", film.duration_s, "s", done=resume.start_s if resume else 0) as advance_to,
        one_blas_thread(),
    ):
        searched = ordered_map(work, _until_a_fault(jobs(decoder), faults), engine.threads)
        for scanned, state in _embedded_in_full_batches(searched, embedder) if on_gpu else searched:
            source.check_unchanged()
            state["crowded"] = crowded = merged(crowded, scanned.crowded)
            if state.get("complete"):
                state["warnings"] = damage_warnings(state["damage"]) + crowd_warnings(crowded)
            stored.append(scanned.segment, scanned.keyframe, scanned.thumbnails, state)
            advance_to(scanned.segment.end_s)
            on_scanned(min(1, scanned.segment.end_s / max(film.duration_s, 1)))
    if faults:
        raise faults[0]


def _embedded_in_full_batches(
    searched: Iterable[tuple[ScannedSegment, Facts]], embedder: Embedder
) -> Iterator[tuple[ScannedSegment, Facts]]:
    """A GPU takes as long over a batch that is mostly blank, so a segment waits for the faces of the next few."""
    waiting, cutouts, faces = deque[tuple[ScannedSegment, Facts]](), list[Cutout](), list[Face]()
    for each in chain(searched, [None]):
        if each:
            waiting.append(each)
            cutouts += each[0].cutouts
        may_wait = each and len(waiting) < _MAX_WAITING_SEGMENTS
        count = len(cutouts) - (len(cutouts) % EMBEDDER_BATCH if may_wait else 0)
        faces += faces_of(cutouts[:count], embedder)
        del cutouts[:count]
        while waiting and (count := len(waiting[0][0].cutouts)) <= len(faces):
            scanned, state = waiting.popleft()
            yield scanned.with_faces(faces[:count]), state
            del faces[:count]


def _until_a_fault(jobs: Iterator[Job], faults: list[ReadFault]) -> Iterator[Job]:
    """End quietly, so that the segments which were read whole are still scanned and stored."""
    try:
        yield from jobs
    except ReadFault as fault:
        faults.append(fault)


def merged(*lists: Iterable[Sequence[float]]) -> list[Stretch]:
    """In order, with neighbours joined."""
    log = DamageLog()
    for start_s, end_s in sorted((start_s, end_s) for stretches in lists for start_s, end_s in stretches):
        log.add(start_s, end_s)
    return log.stretches


def damage_warnings(stretches: list[Stretch]) -> list[str]:
    return _warnings(stretches, "The film is damaged or missing {times}; faces there may be lost.", "are damaged")


def crowd_warnings(stretches: list[Stretch]) -> list[str]:
    crowd = f"more than {MAX_FACES_IN_FRAME} faces in a frame, the limit"
    return _warnings(stretches, f"The film has {crowd}, {{times}}; that stretch was skipped.", f"have {crowd}")


def _warnings(stretches: list[Stretch], of_each: str, of_the_rest: str) -> list[str]:
    warnings = [
        of_each.format(times=f"from {clock(max(0, start_s), 2)} to {clock(max(0, end_s), 2)}")
        for start_s, end_s in stretches[:_MAX_WARNINGS]
    ]
    if rest := stretches[_MAX_WARNINGS:]:
        between = f"between {clock(rest[0][0])} and {clock(rest[-1][1])}"
        warnings.append(f"{len(rest)} more stretches {of_the_rest}, {between}.")
    return warnings
