"""Tables for pandas and R. `codebook.py` says what each column means."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

from pipeline.exports.codebook import COLUMNS
from pipeline.exports.footage import SourceClock
from pipeline.exports.screen_time import Interval, ScreenTimes, covered_s
from pipeline.film.label_cells import names_cell
from pipeline.records.query import Query, moments
from pipeline.records.results import CastMember, Person, Result, Shot, Track
from pipeline.text.names import is_placeholder, name_key
from pipeline.text.spreadsheet import Cell, data_lines

Row = dict[str, Cell]
MAX_FILMS_DRAWN = 6
_NO_TIME: dict[str, float] = {"together_faces_s": 0.0, "together_in_frame_s": 0.0, "same_scene_s": 0.0, "scenes": 0}
_AMOUNTS = ("time_in_shot_s", "time_in_scene_s", "shots", "appearances", "corrected_tracks")


@dataclass(frozen=True)
class TabledFilm:
    title: str
    result: Result
    people: Sequence[Person]  # those who get rows
    unseen: Collection[CastMember]  # likewise
    library_ids: Mapping[int, str]
    has_corrections: bool
    chosen: Sequence[set[int]] | None = None
    is_alone: bool = True

    def label_of(self, person: Person) -> str:
        return person.label if self.is_alone else f"{person.label} ({self.title})"


class Study:
    """The rows of every table. No result is kept once its rows are made."""

    def __init__(self, films: Iterable[TabledFilm], query: Query) -> None:
        self.people, self.pairs, self.drawn = list[Row](), list[Row](), list[Row]()
        self._lines, ids_by_name = defaultdict[str, list[str]](list), dict[str, str]()
        for count, film in enumerate(films):
            run = _film_row(film)
            if film.result.times_are_estimates:
                self.people += [run | _without_amounts(row) for row in _people_rows(film)]
                self._lines["films"].append(_lines("films", [run]))
                continue
            self.people += [run | row for row in _people_rows(film)]
            self.pairs += [run | row for row in _pair_rows(film)]
            if count < MAX_FILMS_DRAWN:
                self.drawn += [run | row for row in _appearance_rows(film, Query(in_frame=query.in_frame))]
            rows: dict[str, Iterable[Row]] = {
                "films": [{}],
                "appearances": _appearance_rows(film, query),
                "shots": _shot_rows(film),
                "scenes": _scene_rows(film),
            }
            for table, own in rows.items():
                self._lines[table].append(_lines(table, (run | row for row in own)))
            named = (person for person in film.people if person.name and person.id in film.library_ids)
            ids_by_name |= {name_key(person.label): film.library_ids[person.id] for person in named}
        for row in self.people:
            if row["person"] is None:  # known to the library only from the films that show them
                row["library_id"] = ids_by_name.get(name_key(str(row["name"])))

    def texts(self, groups: Iterable[Row] | None) -> dict[str, str]:
        """By each table's key in `COLUMNS`."""
        rows = {"people": self.people, "pairs": self.pairs} | ({} if groups is None else {"groups": groups})
        bodies = {table: "".join(self._lines[table]) for table in ("films", "appearances", "shots", "scenes")}
        bodies |= {table: _lines(table, own) for table, own in rows.items()}
        return {table: data_lines([COLUMNS[table]]) + bodies[table] for table in COLUMNS if table in bodies}


def _lines(table: str, rows: Iterable[Row]) -> str:
    return data_lines([row[column] for column in COLUMNS[table]] for row in rows)


def _film_row(film: TabledFilm) -> Row:
    result, info, frames = film.result, film.result.film, SourceClock(film.result.film)

    def used(part: str, key: str) -> str | None:
        return (result.provenance.get(part) or {}).get(key)

    def measured_s(tracks: Sequence[Track]) -> float | None:
        return None if result.times_are_estimates else covered_s(tracks)

    return {
        "film": film.title,
        "file": info.path,
        "running_time_s": info.duration,
        "face_time_s": measured_s(result.tracks),
        "unattributed_face_time_s": measured_s([track for track in result.tracks if not _is_name(track.actor)]),
        "unlisted_face_time_s": measured_s([track for track in result.tracks if track.person is None]),
        "embedder": used("embedder", "name"),
        "has_corrections": film.has_corrections,
        "has_library_names": result.library_people > 0,
        "shots": None if result.times_are_estimates else len(result.shots),
        "scenes": None if result.times_are_estimates else len(result.scenes),
        "frame_rate": round(float(info.exact_rate), 3),
        "first_timecode": frames.timecode(0),
        "has_own_timecode": frames.has_timecode,
        "detector": used("detector", "name"),
        "body_detector": used("body_detector", "name"),
        "embedder_sha256": used("embedder", "sha256"),
        "calibration_sha256": used("calibration", "sha256"),
        "software_version": used("versions", "scene-actors"),
        "film_sha256": info.sha256,
        "warnings": " ".join(result.warnings),
    }


def _without_amounts(row: Row) -> Row:
    """For the quick pass, which measures nothing, and whose "not seen" says little."""
    kept = ("who", "person", "library_id", "name", "role", "is_named", "confidence", "photos")
    return {column: cell if column in kept else None for column, cell in row.items()} | {"status": "not measured"}


def _people_rows(film: TabledFilm) -> Iterator[Row]:
    corrected = Counter(track.person for track in film.result.tracks if track.corrected)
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
            "corrected_tracks": corrected[person.id],
            "time_in_frame_s": person.time_in_frame if has_bodies else None,
        }
    for member in film.unseen:
        is_measured = member.status != "not measured"
        yield {
            "who": member.name,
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


def _appearance_rows(film: TabledFilm, query: Query) -> Iterator[Row]:
    clock = SourceClock(film.result.film)
    for moment in moments(film.result, film.chosen, query):
        for each in moment.people:
            yield {
                **_who(film, each.person),
                **_shot_row(moment.shot),
                **_times(clock, moment.start_s, moment.end_s),
                "probability": each.probability,
                "is_corrected": each.is_corrected,
                "is_face_visible": each.has_face,
            }


def _shot_rows(film: TabledFilm) -> Iterator[Row]:
    clock, labels, in_frame = SourceClock(film.result.film), film.result.labels(), defaultdict(set)
    for body in (body for body in film.result.body_tracks if body.person):
        in_frame[body.shot].add(body.person or 0)
    for shot in film.result.shots:
        yield {
            **_shot_row(shot),
            **_times(clock, shot.start, shot.end),
            "faces": len(shot.people),
            "people": names_cell(labels[number] for number in shot.people),
            "people_in_frame": names_cell(labels[number] for number in sorted({*shot.people, *in_frame[shot.id]})),
        }


def _scene_rows(film: TabledFilm) -> Iterator[Row]:
    clock, labels = SourceClock(film.result.film), film.result.labels()
    for scene in film.result.scenes:
        shots: Row = {"scene": scene.id, "first_shot": scene.shots[0], "shots": len(scene.shots)}
        people: Row = {"faces": len(scene.people), "people": names_cell(labels[number] for number in scene.people)}
        yield shots | _times(clock, scene.start, scene.end) | people


def _pair_rows(film: TabledFilm) -> Iterator[Row]:
    """For those who share a scene."""
    result, people = film.result, {person.id: person for person in film.people}
    times_s = defaultdict[tuple[int, int], dict[str, float]](_NO_TIME.copy)
    for scene in result.scenes:
        for pair in combinations(sorted(people.keys() & scene.people), 2):
            times_s[pair]["same_scene_s"] += scene.end - scene.start
            times_s[pair]["scenes"] += 1
    for _, in_shot in groupby(moments(result, [people], Query(in_frame=True)), lambda moment: moment.shot.id):
        for one, other in combinations(in_shot, 2):
            [a], [b] = one.people, other.people
            if (shared_s := min(one.end_s, other.end_s) - max(one.start_s, other.start_s)) > 0:
                own = times_s[min(a.person.id, b.person.id), max(a.person.id, b.person.id)]
                own["together_in_frame_s"] += shared_s
                own["together_faces_s"] += shared_s * (a.has_face and b.has_face)
    for pair, own in sorted(times_s.items()):
        row: Row = {column: round(value, 3) for column, value in own.items()}
        for side, number in zip("ab", pair, strict=True):
            row |= {f"{column}_{side}": cell for column, cell in _who(film, people[number]).items()}
        yield row | ({} if "body_detector" in result.provenance else {"together_in_frame_s": None})


def _shot_row(shot: Shot) -> Row:
    return {"shot": shot.id, "scene": shot.scene, "shot_scale": shot.scale, "head_count": shot.head_count}


def _times(clock: SourceClock, start_s: float, end_s: float) -> Row:
    frames = clock.frames(start_s, end_s)
    timecodes: Row = {"start_timecode": clock.timecode(frames.start), "end_timecode": clock.timecode(frames.stop)}
    return {"start_s": start_s, "end_s": end_s, "duration_s": round(end_s - start_s, 3), **timecodes}


def _who(film: TabledFilm, person: Person) -> Row:
    stand_in = f"Person {film.library_ids[person.id]}" if film.library_ids.get(person.id) else None
    return {
        "who": person.label if _is_name(person.name) else stand_in or film.label_of(person),  # for the figures
        "person": person.id,
        "library_id": film.library_ids.get(person.id),
        "name": person.label,
        "role": person.role,
        "is_named": _is_name(person.name),
    }


def _is_name(name: str | None) -> bool:
    return name is not None and not is_placeholder(name)
