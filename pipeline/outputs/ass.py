"""Who is in this shot, as Advanced SubStation subtitles, whose place at the top of the picture players respect."""

import math

from pipeline.outputs.captions import captions, marked
from pipeline.records.results import Result
from pipeline.text.clock import clock

SIGNATURE = "[Script Info]\n; Who is in this shot, by scene-actors"
# The top margin clears the seek bar that Kodi shows there at a pause.
_HEADER = """ScriptType: v4.00+
Title: Actors
PlayResX: 1280
PlayResY: 720
ScaledBorderAndShadow: yes

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, Bold, Italic, Underline, \
StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding
Style: Actors,Arial,32,&H00FFFFFF,&H00FFFFFF,&H00000000,&H00000000,0,0,0,0,100,100,0,0,1,2,0,8,40,40,52,1

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
"""
_AT_THE_TOP = r"{\an8}"  # in each line too, since that outlasts a user's own style and a change to SubRip
# Renderers disagree about escapes, so braces and the backslash become letters that only look like them.
_AS_TEXT = str.maketrans(
    "{}\\", "\N{FULLWIDTH LEFT CURLY BRACKET}\N{FULLWIDTH RIGHT CURLY BRACKET}\N{FULLWIDTH REVERSE SOLIDUS}"
)


def subtitles(result: Result) -> str:
    lines = [
        f"Dialogue: 0,{_time(start_s)},{_time(end_s)},Actors,,0,0,0,,{_AT_THE_TOP}{text.translate(_AS_TEXT)}\n"
        for _, start_s, end_s, text in captions(result)
    ]
    return marked(SIGNATURE, _HEADER + "".join(lines), result)


def _time(time_s: float) -> str:
    """Rounded up, a shot's line would still be there on the next shot's first frame."""
    return clock(math.floor(round(time_s * 100, 1)) / 100, 2)
