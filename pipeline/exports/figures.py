"""Three figures for a paper, from the study's tables: a timeline, shares of time, and the network."""

import io
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from pipeline.text.clock import clock

Row = dict[str, Any]
MAKER = "scene-actors"
_MAX_PEOPLE, _MAX_PEOPLE_IN_A_FILM, _MAX_LETTERS = 20, 10, 28
_WIDTH_IN, _ROW_IN, _DOTS_PER_INCH = 6.5, 0.22, 300  # a page's text width
_INK, _PALE = "#0072b2", "#a9cfe6"  # which stay apart in grey and for the colour-blind
_STYLE: Any = {
    **{"font.size": 8, "axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": 9},
    **{"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": MAKER},  # names stay text, and files the same
}


def figures(people: Sequence[Row], appearances: Sequence[Row], pairs: Sequence[Row]) -> dict[str, bytes]:
    """By file name. Each row has `who`, which is the same for one person in every film. Empty if nobody is seen."""
    if not (seen := [row for row in people if row["screen_time_s"]]):
        return {}
    files = {}
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the SVG has the letters that this font lacks
        drawn = {"timeline": _timeline(seen, appearances), "shares": _shares(seen), "network": _network(seen, pairs)}
        for name, figure in drawn.items():
            for suffix, about in (("svg", {"Creator": MAKER, "Date": None}), ("png", {"Software": MAKER})):
                figure.savefig(content := io.BytesIO(), format=suffix, dpi=_DOTS_PER_INCH, metadata=about)
                files[f"{name}.{suffix}"] = content.getvalue()
    return files


def _timeline(people: Sequence[Row], appearances: Sequence[Row]) -> Figure:
    by_film, spans = defaultdict(list), defaultdict(list)
    for row in people:
        by_film[row["film"]].append(row)
    for row in appearances:
        spans[row["film"], row["who"], row["is_face_visible"]].append((row["start_s"], row["duration_s"]))
    most = _MAX_PEOPLE if len(by_film) == 1 else _MAX_PEOPLE_IN_A_FILM
    drawn = {row["film"] for row in appearances} or {people[0]["film"]}
    films = {film: own[:most] for film, own in by_film.items() if film in drawn}
    heights = [_ROW_IN * len(own) for own in films.values()]
    figure = Figure((_WIDTH_IN, sum(heights) + 0.6 * len(films) + 0.3), layout="constrained")
    panels = figure.subplots(len(films), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (film, own) in zip(panels, films.items(), strict=True):
        for place, row in enumerate(own):
            for has_face, colour in ((False, _PALE), (True, _INK)):
                axes.broken_barh(spans[film, row["who"], has_face], (place - 0.35, 0.7), color=colour, linewidth=0)
        axes.set(xlim=(0, own[0]["running_time_s"]), ylim=(len(own) - 0.5, -0.5))
        axes.set_title(_short(film, 3 * _MAX_LETTERS), loc="left")
        axes.set_yticks(range(len(own)), [_short(row["who"]) for row in own])
        axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 1.2, 3, 6, 9, 10], integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda time_s, _: clock(max(0, time_s))))
    has_pale = not all(row["is_face_visible"] for row in appearances)
    panels[-1].set_xlabel("Time in the film. Dark: the face shows" + (". Pale: in the picture without it" * has_pale))
    return figure


def _shares(people: Sequence[Row]) -> Figure:
    running_s = sum({row["film"]: row["running_time_s"] for row in people}.values())
    longest, ends = _longest(people), defaultdict[str, np.ndarray](lambda: np.zeros(2))
    for row in people:
        own_s, low_s, high_s = (row[f"screen_time{end}_s"] for end in ("", "_low", "_high"))
        ends[row["who"]] += (0, 0) if low_s is None else (max(0, own_s - low_s), max(0, high_s - own_s))
    figure = Figure((_WIDTH_IN, _ROW_IN * len(longest) + 0.7), layout="constrained")
    axes, errors = figure.subplots(), np.transpose([ends[who] for who in longest]) / running_s
    shares = np.divide([*longest.values()], running_s)
    axes.barh(range(len(longest)), shares, color=_PALE, xerr=errors, error_kw={"linewidth": 0.8, "capsize": 2})
    axes.set_yticks(range(len(longest)), list(map(_short, longest)))
    axes.set(ylim=(len(longest) - 0.4, -0.6), xlabel="Share of the running time with a visible face, and its interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _network(people: Sequence[Row], pairs: Sequence[Row]) -> Figure:
    """On a circle, which hides nobody, with each person next to the one whom they are with most."""
    longest, together_s = _longest(people), defaultdict[frozenset[str], float](float)
    for row in (row for row in pairs if {row["who_a"], row["who_b"]} <= longest.keys()):
        together_s[frozenset((row["who_a"], row["who_b"]))] += row["same_scene_s"]
    order, rest = [*longest][:1], [*longest][1:]
    while rest:
        order.append(max(rest, key=lambda who: together_s.get(frozenset((who, order[-1])), 0)))
        rest.remove(order[-1])
    points = dict(zip(order, 1j * np.exp(-2j * np.pi * (np.arange(len(order)) + 0.5) / len(order)), strict=True))
    figure, most_s = Figure((_WIDTH_IN, 4.5), layout="constrained"), max([1, *together_s.values()])
    axes = figure.subplots()
    for pair, time_s in together_s.items():
        line = np.array([points[who] for who in sorted(pair)])
        axes.plot(line.real, line.imag, color="0.35", alpha=0.15 + 0.5 * time_s / most_s, lw=0.3 + 4 * time_s / most_s)
    for who, point in points.items():
        axes.scatter(point.real, point.imag, 15 + 450 * longest[who] / max(longest.values()), _INK, zorder=3)
        axes.text(
            1.17 * point.real, 1.17 * point.imag, _short(who), va="center", ha="left" if point.real > 0 else "right"
        )
    axes.set(xlim=(-2, 2), ylim=(-1.3, 1.3), aspect=1)
    axes.set_axis_off()
    figure.supxlabel(
        f"A circle's area is screen time. A line's width is time in the same scenes, up to {clock(most_s)}.", size=8
    )
    return figure


def _longest(people: Sequence[Row]) -> dict[str, float]:
    times_s = Counter[str]()
    for row in people:
        times_s[row["who"]] += row["screen_time_s"]
    return dict(times_s.most_common(_MAX_PEOPLE))


def _short(text: str, most: int = _MAX_LETTERS) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
