"""Print the accuracy tables in docs/figures.md. Scoring is by the shared, independent trials.py.

python scripts/accuracy.py ../shared LONG WORK [--part peers films variants casts]
"""

import argparse
import pickle
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from trial_films import Bench, Trials, f1, precision, show, show_excerpts, total

PEERS = {"OpenCV loop at 0.363": ("opencv", 0.363), "OpenCV loop at 0.5": ("opencv", 0.5)}
VARIANTS = {"`fast`": "fast", "SCRFD-2.5G detector": "scrfd", "MobileFaceNet embedder": "mobilefacenet"}
PEER_FPS, EXTRA_NAMES = 5.0, 40


@dataclass(frozen=True)
class SeenFrame:
    """Stands in for a frame that the peer has embedded, so that each cast and threshold costs no decoding."""

    time: float
    embeddings: list[np.ndarray]

    def to_ndarray(self, format: str) -> "SeenFrame":
        return self


def peer(bench: Bench, film: Path, kind: str, threshold: float) -> Trials:
    tool: Any = bench.tool("peer")
    embed, decode = getattr(tool, f"{kind}_peer")(), tool.decode
    kept = bench.work / f"peer-{kind}-{film.name}.pickle"
    if not kept.exists():
        seen, due = [], 0.0
        for frame in decode(film / "film.mp4"):
            if frame.time >= due:
                due = (frame.time * PEER_FPS // 1 + 1) / PEER_FPS
                seen.append((frame.time, embed(frame.to_ndarray(format="bgr24"))))
        kept.write_bytes(pickle.dumps(seen))

    def recall_or_embed(picture: Any) -> Any:
        return picture.embeddings if isinstance(picture, SeenFrame) else embed(picture)

    def answer(members: list[Path]) -> dict[str, Any]:
        cast = cast_of(bench, members)
        tracks = tool.name_faces(recall_or_embed, film / "film.mp4", cast, PEER_FPS, threshold) if members else []
        return {"tracks": [track | {"probability": 0} for track in tracks], "scenes": []}

    tool.decode = lambda _: (SeenFrame(*each) for each in pickle.loads(kept.read_bytes()))
    try:
        return bench.trials(film, answer)
    finally:
        tool.decode = decode


def cast_of(bench: Bench, members: list[Path]) -> Path:
    folder = bench.work / "cast"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for member in members:
        (shutil.copytree if member.is_dir() else shutil.copyfile)(member, folder / member.name)
    return folder


def peers(bench: Bench) -> None:
    for title, films in bench.by_kind.items():
        show(title, {label: total(peer(bench, film, *how) for film in films) for label, how in PEERS.items()})


def by_film(bench: Bench) -> None:
    for title, films in bench.by_kind.items():
        rows = {f"`{film.name}`": bench.ours(film) for film in films}
        show(title, {label: total([row]) for label, row in rows.items()} | {"All": total(rows.values())})
    show_excerpts(total(bench.excerpts(film) for film in bench.long_films + bench.varied_films))


def variants(bench: Bench) -> None:
    for title, films in bench.by_kind.items():
        show(title, {label: total(bench.ours(film, each) for film in films) for label, each in VARIANTS.items()})


def other_casts(bench: Bench) -> None:
    """On the short clips, whose photos come from elsewhere."""

    def report(label: str, casts: dict[Path, list[Path]], variant: str = "default") -> None:
        counts: Counter[str] = Counter()
        for film, members in casts.items():
            result = bench.process(film, variant, cast_of(bench, members)) / "actors.json"
            counts += bench.tool("score").count(result, film / "labels.csv")
        print(f"{label}: precision {precision(counts):.3f}, F1 {f1(counts):.3f}", flush=True)

    own = {film: sorted((film / "cast").iterdir()) for film in bench.short_clips}
    absent = sorted((bench.shared / "data" / "faces").iterdir())[:EXTRA_NAMES]
    report("Untidy photos", {film: sorted(web.iterdir()) for film in own if (web := film / "cast-web").exists()})
    report(f"{EXTRA_NAMES} absent people added", {film: members + absent for film, members in own.items()})
    report("`thorough`", own, "thorough")
    report("`test_exchanges`", own, "exchanges")
    report("`--calibration film`", {film: own[film] for film in own if film.name != "bow"}, "film")  # too short


PARTS = {"peers": peers, "films": by_film, "variants": variants, "casts": other_casts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    bench, arguments = Bench.from_arguments(parser)
    for part in arguments.part:
        PARTS[part](bench)


if __name__ == "__main__":
    main()
