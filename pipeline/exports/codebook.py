"""The columns of the researcher's tables, in order, and the page that explains them."""

from collections.abc import Mapping

FORMAT_VERSION = 3
TITLE = "# Codebook of the scene-actors tables"

_FILM = {
    "film": "The film's path in its library or, for one result, its file's name. It joins the tables.",
    "file": "Where the video was when it was processed.",
}
_WHO = {
    "person": "A number within this film. NA for someone who was not found in it.",
    "library_id": "The same in every film of a library, as `people` lists it. NA outside a library's export.",
    "name": 'Their name. "Person 3" and the like stand in for one, and hold only within a film.',
    "role": "From the film's cast list.",
    "is_named": "FALSE for someone who was found, and whose name is not known.",
}
_RUN = {
    "running_time_s": "The length of the file, credits included.",
    "face_time_s": "Time in which any face was found.",
    "unattributed_face_time_s": "Time in which a face with no name shows. Some of it may belong to named people.",
    "unlisted_face_time_s": "The part of that whose faces are too fleeting or unclear to have a row.",
    "embedder": "The model that compared the faces.",
    "has_corrections": "Whether somebody's corrections to this film are in its figures.",
    "has_library_names": "Whether its library named or hid anyone, from other films or by `name DIR`.",
}
COLUMNS = {
    "people": {
        **_FILM,
        **_WHO,
        "status": "seen; not seen (looked for, so 0); or not measured (no usable photo, or only the quick "
        "pass, so NA).",
        "screen_time_s": "Time in which their face shows. Two faces of one person count once.",
        "screen_time_low_s": "The lower end of the interval, as below.",
        "screen_time_high_s": "The upper end.",
        "share_of_running_time": "screen_time_s over running_time_s. As people share the screen, the sum can pass 1.",
        "time_in_shot_s": "The whole length of the shots in which their face shows.",
        "time_in_scene_s": "Likewise of the scenes.",
        "shots": "How many shots show their face.",
        "appearances": "How many rows they have in the table of appearances.",
        "confidence": "The mean probability of their name over their tracks. NA if they have none.",
        "photos": "How many usable photos of them the run had.",
        "corrected_tracks": "How many of their tracks were set by a correction.",
        **_RUN,
        "time_in_frame_s": "Time in the picture, with or without a visible face. NA if bodies were not looked for.",
    },
    "appearances": {
        **_FILM,
        **_WHO,
        "shot": "Counted from 1. An appearance lies within one shot.",
        "scene": "Counted from 1.",
        "start_s": "On the player's clock.",
        "end_s": "Likewise.",
        "duration_s": "These add up to the person's screen_time_s or, with --in-frame, to time_in_frame_s.",
        "start_timecode": "Of the first frame, counted from the film's first_timecode.",
        "end_timecode": "Of the frame after the last.",
        "probability": "That the surest of its tracks is this person.",
        "is_corrected": "Whether a correction set one of its tracks.",
        "embedder": _RUN["embedder"],
        "is_face_visible": "FALSE for the rows that --in-frame adds, in which they are known by their body.",
        "shot_scale": "close-up (from the chest up), medium (from the knees up) or wide.",
        "head_count": "The most people who were found in that shot at once, named or not.",
    },
    "films": {
        **_FILM,
        **_RUN,
        "shots": "How many were found.",
        "scenes": "Likewise.",
        "frame_rate": "Frames a second.",
        "first_timecode": "The file's own or, if it has none, 00:00:00:00.",
        "has_own_timecode": "Whether the file has one.",
        "detector": "The model that found the faces.",
        "embedder_sha256": "Of the embedder's file.",
        "calibration_sha256": "Of the calibration that turned its similarities into probabilities.",
        "software_version": "Of scene-actors, when the result was made.",
        "film_sha256": "Of the video file.",
        "warnings": "What the run warned of, such as a damaged stretch that could not be read.",
        "body_detector": "The model that found people with no visible face. NA if they were not looked for.",
    },
}
_OF_APPEARANCES = COLUMNS["appearances"]
_TIMES = {column: _OF_APPEARANCES[column] for column in ("start_s", "end_s", "start_timecode", "end_timecode")}
_PEOPLE = {
    "duration_s": "Its length.",
    "faces": "How many people have a visible face in it.",
    "people": "Their names, with semicolons between. NA if there is nobody.",
}
COLUMNS |= {
    "shots": {
        **_FILM,
        **{column: _OF_APPEARANCES[column] for column in ("shot", "scene", "shot_scale", "head_count")},
        **_TIMES,
        **_PEOPLE,
        "people_in_frame": "Likewise, with those who are known by their body.",
    },
    "scenes": {
        **_FILM,
        "scene": _OF_APPEARANCES["scene"],
        "first_shot": "The number of its first shot.",
        "shots": "How many it has.",
        **_TIMES,
        **_PEOPLE,
    },
    "pairs": {
        **_FILM,
        **{f"{column}_{side}": f"As `{column}`." for side in "ab" for column in ("person", "library_id", "name")},
        "together_faces_s": "Time in which both faces show.",
        "together_in_frame_s": "Time in which both are in the picture. NA if bodies were not looked for.",
        "same_scene_s": "The whole length of the scenes in which both faces show, at any time.",
        "scenes": "How many such scenes there are.",
    },
    "groups": {
        "film": "As in the other tables, or (all films).",
        "attribute": "A column of your own file.",
        "group": "One of its values, or (not given) for the people who have none, named or not.",
        "people": "How many of them were measured.",
        "screen_time_s": "The sum of theirs, so two of them in one frame count twice.",
        "screen_time_low_s": "The sum of their lower ends.",
        "screen_time_high_s": "The sum of their upper ends.",
        "share": "Of the sum for everyone in the table of people.",
        "share_low": "With this group at its lower end, and the others at their upper ends.",
        "share_high": "The reverse.",
    },
}
_ROWS = {
    "shots": "A row for each shot, with or without people.",
    "scenes": "A row for each scene.",
    "pairs": "A row for each two people of a film who share a scene or a moment. Any other two have 0.",
    "groups": "A row for each group of each attribute that you gave. Nothing here is inferred from a face.",
    "people": "A row for each cast member of each film, and for each unnamed person in it. Someone with no row for a "
    "film was not looked for there: after a pivot, fill with NA and not with 0.",
    "appearances": "A row for each stretch in which one person's face shows. With --in-frame, also for each in "
    "which they are in the picture without it. A query narrows this table alone.",
    "films": "A row for each film, even one in which nobody was found.",
}
_READING = """\
Format version {version}. The files are UTF-8, for `pandas.read_csv` or R's `read.csv` with no other arguments. Times
are in seconds. NA means not measured or not known, and 0 means looked for and not seen. Text that would be taken for
something else, such as the name NA, the role 007 or a formula, has an apostrophe put before it."""
_INTERVAL = """\
## The interval

It allows for doubt about whose each found face is, and for faces that were missed within the person's shots. Each end
is the expected error and two standard deviations, by the tracks' probabilities. It is meant to hold the true time in 19
cases of 20. If none of someone's tracks is 0.95 sure, the lower end is 0.

It leaves out:

- shots in which their face was never found, and time in the picture with no face to see;
- probabilities that are too sure, as for a look-alike with no photo, and those below 0.001, which are not stored;
- screens, mirrors and posters that are taken for people, and one unnamed person who is listed as two.

Check the names on your own material with `scene-actors export OUT --format labels` and `scene-actors evaluate`."""


def codebook(file_names: Mapping[str, str]) -> str:
    """`file_names` are by table. A column is explained where it first occurs."""
    parts, explained = [TITLE, _READING.format(version=FORMAT_VERSION)], set[tuple[str, str]]()
    for table, columns in ((table, COLUMNS[table]) for table in file_names):
        again = ", ".join(f"`{column}`" for column, meaning in columns.items() if (column, meaning) in explained)
        new = [
            f"| `{column}` | {meaning} |" for column, meaning in columns.items() if (column, meaning) not in explained
        ]
        parts += [f"## {file_names[table]}", _ROWS[table] + (f" As above: {again}." if again else "")]
        parts.append("\n".join(["| Column | Meaning |", "|---|---|", *new]))
        explained |= set(columns.items())
    return "\n\n".join([*parts, _INTERVAL]) + "\n"
