"""Print what each term of the model of identity is worth, and how its numbers hold on films that did not choose them.

python scripts/tuning.py ../shared LONG WORK [--part terms held-out] [--variants default scrfd]
"""

import argparse
import multiprocessing
from functools import partial
from pathlib import Path
from typing import Any

from tabulate import tabulate
from trial_films import EXCERPT_COLUMNS, Bench, Trials, excerpt_cells, f1, log_loss, show, show_excerpts, total

_NEVER = 1e9
WITHOUT: dict[str, dict[str, Any]] = {
    "Nothing": {},
    "The discount (`rho_max` 0)": {"rho_max": 0},
    "The film's views (`film_weight` 0)": {"film_weight": 0},
    "Weak views": {"weak_view_probability": 0},
    "Look-alikes": {"look_alike_probability": 0},
    "The limit on a view's likeness": {"max_view_likeness": _NEVER},
    "The film's common look": {"adaptation_prior_pairs": _NEVER},
    "Poor faces' common look": {"poor_look_prior_tracks": _NEVER},
    "Fewer newcomers in a longer film": {"newcomer_exponent": 0},
    "Cannot-link": {"shared_frame_log_ratio": 0},
    "Joint naming": {"joint_naming": False},
    "Who is nearby": {"nearby_share": 0},
    "Clothes": {"clothes_weight": 0},
    "The cap on context": {"max_context_log_odds": _NEVER},
    "The cohort": {"cohort_prior_pairs": _NEVER},
    "Doubt of a lone photo": {"assumed_stranger_level": 0},
    "How much of the cast is found": {"presence_prior_actors": _NEVER},
    "An actor's second look": {"other_look_odds": 0},
}
STEPS: dict[str, tuple[float, float]] = {
    "evidence_scale": (0.35, 0.6),
    "film_weight": (1.2, 1.8),
    "stranger_prior": (0.3, 0.7),
    "weak_view_probability": (0.15, 0.5),
    "weak_view_likeness": (0.25, 0.55),
    "look_alike_probability": (0.01, 0.1),
    "look_alike_likeness": (0.3, 0.5),
    "max_view_likeness": (1.3, 1.8),
    "adaptation_prior_pairs": (1, 5),
    "next_track_pairs": (4, 16),
    "poor_look_prior_tracks": (5, 40),
    "cluster_log_odds": (1, 3),
    "shared_frame_log_ratio": (-5, -2.5),
    "newcomer_prior": (0.15, 0.4),
    "newcomer_exponent": (0.5, 0.9),
    "nearby_s": (60, 600),
    "nearby_share": (0.7, 0.97),
    "clothes_slope": (8, 18),
    "even_clothes_quantile": (0.7, 0.95),
    "max_clothes_log_ratio": (2, 4),
    "max_context_log_odds": (1, 3),
    "photo_weight": (1.9, 3),
    "presence_prior_actors": (0.2, 1.2),
    "cohort_prior_pairs": (1.2, 3.5),
    "assumed_stranger_level": (1, 2),
    "other_look_odds": (0.01, 0.15),
}
VARIANTS = ["default", "fast", "scrfd", "mobilefacenet"]
SAME_SOURCE = {"night": "dynasty", "squad": "depot", "bar": "depot"}  # one episode, and one film


def _by_film(bench: Bench, variants: list[str], films: list[Path], parameters: dict[str, Any]) -> dict[Path, Trials]:
    """Counts are added over the variants."""
    runs = (bench.ours, bench.excerpts)
    return {film: total(run(film, each, **parameters) for each in variants for run in runs) for film in films}


def _tried(bench: Bench, variants: list[str], choices: list[dict[str, Any]]) -> list[dict[Path, Trials]]:
    """The first is run here, so that the workers inherit its scans."""
    on_all = partial(_by_film, bench, variants, [film for films in bench.by_kind.values() for film in films])
    first = on_all(choices[0])
    with multiprocessing.get_context("fork").Pool() as pool:
        return [first, *pool.map(on_all, choices[1:], 1)]


def terms(bench: Bench, variants: list[str]) -> None:
    rows = []
    for label, by_film in zip(WITHOUT, _tried(bench, variants, [*WITHOUT.values()]), strict=True):
        trials = total(by_film.values())
        rates = [f1(trials["whole"]), f1(trials["half"]), trials["no cast"]["recall"] / trials["no cast"]["shots"]]
        rows.append(
            [label, *(f"{rate:.3f}" for rate in (*rates, log_loss(trials["stated"]))), *excerpt_cells(trials)[1:]]
        )
    header = ["Without", "Whole: F1", "Half: F1", "B-cubed R", "Log loss", *EXCERPT_COLUMNS[1:]]
    print(tabulate(rows, header, "github", disable_numparse=True), end="\n\n", flush=True)


def held_out(bench: Bench, variants: list[str]) -> None:
    """For each source, give every number whichever of its three values has the least log loss on the other sources."""
    steps: list[dict[str, Any]] = [{}, *({key: value} for key, values in STEPS.items() for value in values)]
    tried = _tried(bench, variants, steps)
    sources = {film: SAME_SOURCE.get(film.name, film.name) for film in tried[0]}
    unseen: dict[Path, Trials] = {}
    for source in sorted(set(sources.values())):
        totals = [total(each[film] for film in sources if sources[film] != source) for each in tried]
        nats = [each["stated"]["nats"] + each["excerpts stated"]["nats"] for each in totals]
        chosen: dict[str, Any] = {}
        for _, step in sorted(
            ((n, step) for n, step in zip(nats, steps, strict=True) if n < nats[0]), key=lambda x: -x[0]
        ):
            chosen |= step
        print(f"Without {source}:", chosen)
        unseen |= _by_film(bench, variants, [film for film in sources if sources[film] == source], chosen)
    show("Held out", {label: total(unseen[film] for film in films) for label, films in bench.by_kind.items()})
    show_excerpts(total(unseen.values()))


PARTS = {"terms": terms, "held-out": held_out}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["default"])
    bench, arguments = Bench.from_arguments(parser)
    for part in arguments.part:
        PARTS[part](bench, arguments.variants)


if __name__ == "__main__":
    main()
