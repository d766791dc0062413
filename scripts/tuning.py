"""Print what each term of the model of identity is worth, and how its numbers hold on films that did not choose them.

python scripts/tuning.py ../shared LONG WORK [--part terms held-out] [--variants default scrfd]
"""

import argparse
from pathlib import Path
from typing import Any

from tabulate import tabulate
from trial_films import Bench, Trials, f1, log_loss, show, total

from pipeline.api import Parameters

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
    "A well-seen cluster's independence": {"independence_exponent": 0},
    "Cannot-link": {"shared_frame_log_ratio": 0},
    "Joint naming": {"joint_naming": False},
    "Who is nearby": {"nearby_share": 0},
    "Clothes": {"clothes_weight": 0},
    "The cap on context": {"max_context_log_odds": _NEVER},
    "The cohort": {"cohort_prior_pairs": _NEVER, "calibration_prior_pairs": _NEVER},
    "The photos' shared likeness": {"likeness_prior_actors": _NEVER},
    "How much of the cast is found": {"presence_prior_actors": _NEVER},
    "An actor's second look": {"other_look_odds": 0},
}
STEPS: dict[str, tuple[float, float]] = {
    "evidence_scale": (0.35, 0.6),
    "film_weight": (1.0, 1.6),
    "stranger_prior": (0.3, 0.7),
    "weak_view_probability": (0.15, 0.5),
    "weak_view_likeness": (0.25, 0.55),
    "look_alike_probability": (0.01, 0.1),
    "look_alike_likeness": (0.4, 0.6),
    "max_view_likeness": (1.1, 1.6),
    "adaptation_prior_pairs": (1, 5),
    "next_track_pairs": (2, 8),
    "poor_look_prior_tracks": (5, 40),
    "cluster_weight": (1.0, 1.6),
    "cluster_log_odds": (1, 3),
    "shared_frame_log_ratio": (-5, -2),
    "newcomer_prior": (0.1, 0.4),
    "independence_exponent": (0.5, 1.5),
    "nearby_s": (60, 600),
    "nearby_share": (0.5, 0.9),
    "clothes_slope": (8, 18),
    "even_clothes_quantile": (0.7, 0.95),
    "max_clothes_log_ratio": (2, 4),
    "max_context_log_odds": (0, 2),
    "photo_weight": (1.2, 2),
    "likeness_prior_actors": (0.1, 1),
    "presence_prior_actors": (0.08, 0.5),
    "cohort_prior_pairs": (0.2, 1.5),
    "calibration_prior_pairs": (8, 50),
    "other_look_odds": (0.0005, 0.01),
}
VARIANTS = ["default", "fast", "scrfd", "mobilefacenet"]
SAME_SOURCE = {"night": "dynasty"}  # one episode


def terms(bench: Bench, variants: list[str]) -> None:
    """Counts are added over the films and the variants."""
    rows = []
    for label, off in WITHOUT.items():
        runs = [bench.ours(film, each, **off) for film in bench.long_films + bench.short_clips for each in variants]
        runs += [bench.excerpts(film, each, **off) for film in bench.long_films for each in variants]
        trials = total(runs)
        rates = [f1(trials["whole"]), f1(trials["half"]), trials["no cast"]["recall"] / trials["no cast"]["shots"]]
        rates += [log_loss(trials["stated"]), f1(trials["excerpts"]), log_loss(trials["excerpts"])]
        rows.append([label, *rates])
    header = ["Without", "Whole: F1", "Half: F1", "B-cubed R", "Log loss", "Excerpts: F1", "Log loss"]
    print(tabulate(rows, header, "github", floatfmt=".4f"), end="\n\n", flush=True)


def held_out(bench: Bench, variants: list[str]) -> None:
    """For each source, give every number whichever of its three values has the least log loss on the other sources."""
    sources = {film: SAME_SOURCE.get(film.name, film.name) for film in bench.long_films + bench.short_clips}

    def by_film(**parameters: Any) -> dict[Path, Trials]:
        return {film: total(bench.ours(film, each, **parameters) for each in variants) for film in sources}

    defaults, as_shipped = Parameters().model_dump(), by_film()
    tried = {
        key: {defaults[key]: as_shipped} | {value: by_film(**{key: value}) for value in values}
        for key, values in STEPS.items()
    }
    show("One step", {f"{key} {value}": total(runs.values()) for key in tried for value, runs in tried[key].items()})

    unseen: dict[Path, Trials] = {}
    for source in sorted(set(sources.values())):
        others = [film for film in sources if sources[film] != source]
        chosen: dict[str, Any] = {}
        for key, by_value in tried.items():
            loss = {value: log_loss(total(runs[film] for film in others)["stated"]) for value, runs in by_value.items()}
            chosen[key] = min(loss, key=loss.__getitem__)
        print(f"Without {source}:", {key: value for key, value in chosen.items() if value != defaults[key]})
        unseen |= {film: bench.ours(film, **chosen) for film in sources if film not in others}
    kinds = {"Long films": bench.long_films, "Short clips": bench.short_clips}
    show("Held out", {label: total(unseen[film] for film in films) for label, films in kinds.items()})


PARTS = {"terms": terms, "held-out": held_out}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    bench, arguments = Bench.from_arguments(parser)
    for part in arguments.part:
        PARTS[part](bench, arguments.variants)


if __name__ == "__main__":
    main()
