"""One colour for each person, the same in the report and the video. All take black text."""

COLOURS = (
    *("#5eb1ff", "#ffb454", "#5fd39a", "#ff8fa3", "#c3a1ff", "#e8d44d"),
    *("#4fd6d6", "#ff9668", "#a5d65b", "#f29be8", "#9fb0ff", "#d2b48c"),
)


def person_colour(person: int) -> str:
    return COLOURS[(person - 1) % len(COLOURS)]
