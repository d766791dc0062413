"""The expensive stage: run the decoder, the workers and the store together, resuming where a run stopped."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.faces.engine import Engine
from pipeline.faces.parallel import ordered_map
from pipeline.records.scan import Film
from pipeline.records.settings import ScanSettings
from pipeline.scanning.segment import ScannedSegment, SegmentScanner
from pipeline.store.scan import ScanFile
from pipeline.text.clock import clock
from pipeline.video.decode import DecodeOptions, Decoder
from pipeline.video.packets import DamageLog
from pipeline.video.render import Renderer
from pipeline.video.shots import Bookmark, SampledSegment, segments

Facts = dict[str, Any]
_MAX_DAMAGE_WARNINGS = 20
_MAX_DECODER_THREADS = 16  # FFmpeg advises no more


def scan_film(
    path: Path,
    film: Film,
    stored: ScanFile,
    engine: Engine,
    settings: ScanSettings,
    progress: Progress,
    on_scanned: Callable[[float], None],
) -> None:
    facts = stored.facts()
    if facts.get("complete"):
        progress.note("Using the stored scan; the film is not decoded again.")
        return
    resume = Bookmark(**facts["bookmark"]) if facts else None
    if resume:
        progress.note(f"Resuming the scan at {clock(resume.start_s)}.")
    renderer = Renderer(film)
    scanner = SegmentScanner(film, renderer, engine.detector, engine.embedder, settings)
    use_cuda, threads = engine.device.name == "cuda", min(engine.threads, _MAX_DECODER_THREADS)
    options = DecodeOptions(settings.sample_interval_s, settings.skip_loop_filter, use_cuda, threads)

    def jobs(decoder: Decoder) -> Iterator[tuple[SampledSegment, Facts]]:
        frames = decoder.frames(facts.get("restart_s", -1.0))
        for segment, bookmark in segments(frames, renderer, settings.sample_interval_s, resume):
            damage = _merged([*facts.get("damage", []), *decoder.damage.stretches])
            if bookmark:
                state = {"bookmark": asdict(bookmark), "restart_s": decoder.restart_point(bookmark.start_s)}
            else:
                segment.end_s = max(decoder.clock.end_s, segment.samples[-1].time_s + decoder.clock.frame_s)
                whole = replace(film, duration_s=max([segment.end_s, *(end_s for _, end_s in damage)]))
                state = {"complete": True, "film": asdict(whole), "warnings": _damage_warnings(damage)}
            yield segment, state | {"damage": damage, "device": engine.device.name}

    def work(job: tuple[SampledSegment, Facts]) -> tuple[ScannedSegment, Facts]:
        try:
            return scanner(job[0]), job[1]
        except SceneActorsError as error:
            raise SceneActorsError(f"{path}, at {clock(job[0].start_s)}: {error}") from error

    with (
        closing(Decoder(path, options)) as decoder,
        progress.stage("Scanning", film.duration_s, "s", done=resume.start_s if resume else 0) as advance_to,
    ):
        for scanned, state in ordered_map(work, jobs(decoder), engine.threads):
            stored.append(scanned.segment, scanned.keyframe, scanned.thumbnails, state)
            advance_to(scanned.segment.end_s)
            on_scanned(min(1, scanned.segment.end_s / max(film.duration_s, 1)))


def _merged(stretches: list[tuple[float, float]]) -> list[tuple[float, float]]:
    log = DamageLog()
    for start_s, end_s in sorted(map(tuple, stretches)):
        log.add(start_s, end_s)
    return log.stretches


def _damage_warnings(stretches: list[tuple[float, float]]) -> list[str]:
    warnings = [
        f"The film is damaged or missing from {clock(max(0, start_s), 2)} to {clock(max(0, end_s), 2)}; "
        "faces there may be lost."
        for start_s, end_s in stretches[:_MAX_DAMAGE_WARNINGS]
    ]
    if rest := stretches[_MAX_DAMAGE_WARNINGS:]:
        warnings.append(
            f"{len(rest)} more stretches are damaged, between {clock(rest[0][0])} and {clock(rest[-1][1])}."
        )
    return warnings
