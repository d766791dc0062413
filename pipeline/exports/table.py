"""Tables for pandas and R: film by person, appearances, and films. `codebook.py` says what each column means."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

from pipeline.exports.codebook import COLUMNS
from pipeline.exports.footage import FrameClock
from pipeline.exports.screen_time import Interval, ScreenTimes, covered_s
from pipeline.records.results import CastMember, Person, Result, Track
from pipeline.text.names import is_placeholder, name_key
from pipeline.text.spreadsheet import Cell, data_lines
from pipeline.text.timecode import is_timecode

Row = dict[str, Cell]
_AMOUNTS = ("time_in_shot_s", "time_in_scene_s", "shots", "appearances", "corrected_tracks")


@dataclass(frozen=True)
class TabledFilm:
    title: str
    result: Result
    people: Sequence[Person]  # those who get rows
    unseen: Collection[CastMember]  # likewise
    library_ids: Mapping[int, str]
    has_corrections: bool


def tables(films: Iterable[TabledFilm], *, in_frame: bool = False) -> dict[str, str]:
    """Each table's text, by its key in `COLUMNS`. No result is kept once its rows are made."""
    people, appearances, runs = list[Row](), list[str](), list[Row]()
    ids_by_name: dict[str, str] = {}
    for film in films:
        runs.append(run := _film_row(film))
        tracks: dict[int | None, list[Track]] = defaultdict(list)
        for track in film.result.tracks:
            tracks[track.person].append(track)
        people += [run | row for row in _people_rows(film, tracks)]
        in_order = sorted(_appearance_rows(film, in_frame), key=itemgetter("start_s", "person"))
        appearances.append(_lines("appearances", (run | row for row in in_order)))
        named = (person for person in film.people if person.name and person.id in film.library_ids)
        ids_by_name |= {name_key(person.label): film.library_ids[person.id] for person in named}
    for row in people:
        if row["person"] is None:  # known to the library only from the films that show them
            row["library_id"] = ids_by_name.get(name_key(str(row["name"])))
    bodies = {"people": _lines("people", people), "appearances": "".join(appearances), "films": _lines("films", runs)}
    return {table: data_lines([COLUMNS[table]]) + body for table, body in bodies.items()}


def _lines(table: str, rows: Iterable[Row]) -> str:
    return data_lines([row[column] for column in COLUMNS[table]] for row in rows)


def _film_row(film: TabledFilm) -> Row:
    result, info, frames = film.result, film.result.film, FrameClock.of(film.result.film, None)

    def used(part: str, key: str) -> str | None:
        return (result.provenance.get(part) or {}).get(key)

    return {
        "film": film.title,
        "file": info.path,
        "running_time_s": info.duration,
        "face_time_s": covered_s(result.tracks),
        "unattributed_face_time_s": covered_s([track for track in result.tracks if not _is_name(track.actor)]),
        "unlisted_face_time_s": covered_s([track for track in result.tracks if track.person is None]),
        "embedder": used("embedder", "name"),
        "has_corrections": film.has_corrections,
        "has_library_names": result.library_people > 0,
        "shots": len(result.shots),
        "scenes": len(result.scenes),
        "frame_rate": round(float(info.exact_rate), 3),
        "first_timecode": frames.timecode(frames.first_frame),
        "has_own_timecode": bool(info.timecode and is_timecode(info.timecode)),
        "detector": used("detector", "name"),
        "body_detector": used("body_detector", "name"),
        "embedder_sha256": used("embedder", "sha256"),
        "calibration_sha256": used("calibration", "sha256"),
        "software_version": used("versions", "scene-actors"),
        "film_sha256": info.sha256,
        "warnings": " ".join(result.warnings),
    }


def _people_rows(film: TabledFilm, tracks: Mapping[int | None, Sequence[Track]]) -> Iterator[Row]:
    times, photos = ScreenTimes(film.result.tracks), {member.name: member.photos for member in film.result.cast}
    has_bodies = "body_detector" in film.result.provenance

    def screen_time(seen_s: float | None, interval: Interval | None) -> Row:
        low_s, high_s = interval or (None, None)
        share = round(seen_s / film.result.film.duration, 6) if seen_s and film.result.film.duration else seen_s
        return {
            "screen_time_s": seen_s,
            "screen_time_low_s": low_s,
            "screen_time_high_s": high_s,
            "share_of_running_time": share,
        }

    for person in film.people:
        yield {
            **_who(film, person),
            "status": "seen",
            **screen_time(person.screen_time, times.of_person(person)),
            "time_in_shot_s": person.time_in_shot,
            "time_in_scene_s": person.time_in_scene,
            "shots": person.shots,
            "appearances": len(person.appearances),
            "confidence": person.confidence,
            "photos": photos.get(person.name or "", 0),
            "corrected_tracks": sum(track.corrected for track in tracks[person.id]),
            "time_in_frame_s": person.time_in_frame if has_bodies else None,
        }
    for member in film.unseen:
        is_measured = member.status != "not measured"
        yield {
            "person": None,
            "name": member.name,
            "role": member.role,
            "is_named": True,
            "status": member.status,
            **screen_time(member.screen_time, times.of_unseen(member.name) if is_measured else None),
            **dict.fromkeys(_AMOUNTS, 0 if is_measured else None),
            "confidence": None,
            "photos": member.photos,
            "time_in_frame_s": 0 if is_measured and has_bodies else None,
        }


def _appearance_rows(film: TabledFilm, in_frame: bool) -> Iterator[Row]:
    frames, by_shot = FrameClock.of(film.result.film, None), defaultdict(list)
    for track in film.result.all_tracks():
        by_shot[track.person, track.shot, isinstance(track, Track)].append(track)
    for person in film.people:
        for seen, has_face in person.in_frame(with_faceless=in_frame):
            own = [t for t in by_shot[person.id, seen.shot, has_face] if t.start < seen.end and seen.start < t.end]
            stated = [t.person_probability if isinstance(t, Track) and not person.name else t.probability for t in own]
            first = max(frames.first_frame, frames.frame(seen.start))
            yield {
                **_who(film, person),
                "shot": seen.shot,
                "scene": film.result.shots[seen.shot - 1].scene,
                "start_s": seen.start,
                "end_s": seen.end,
                "duration_s": round(seen.end - seen.start, 3),
                "start_timecode": frames.timecode(first),
                "end_timecode": frames.timecode(max(first + 1, frames.frame(seen.end))),
                "probability": max((each for each in stated if each is not None), default=None),
                "is_corrected": any(track.corrected for track in own),
                "is_face_visible": has_face,
                "shot_scale": film.result.shots[seen.shot - 1].scale,
                "head_count": film.result.shots[seen.shot - 1].head_count,
            }


def _who(film: TabledFilm, person: Person) -> Row:
    return {
        "person": person.id,
        "library_id": film.library_ids.get(person.id),
        "name": person.label,
        "role": person.role,
        "is_named": _is_name(person.name),
    }


def _is_name(name: str | None) -> bool:
    return name is not None and not is_placeholder(name)
