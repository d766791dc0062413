"""Write the results of an imaginary library of 2,000 features, for timing `people`, `find` and `name`.

python scripts/synthetic_library.py FOLDER

FOLDER/out has 20 whole features of 5,000 tracks, whose unnamed lead is L1, and FOLDER/spare-actors is one more, to
add. Making all 2,000 would take most of a day. So the rest are put straight into the database, with as many people,
faces and scenes, 50 named actors and 10 listed with no photo each. Those films' own files cannot be written.
"""

import argparse
from pathlib import Path

import numpy as np
from synthetic_feature import CAST, RNG, directions, write_feature

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.film.folder import OutFolder
from pipeline.identity.faces import Galleries
from pipeline.people.casts import put_credit
from pipeline.people.database import SUMMED, Database
from pipeline.people.gallery import put_faces, stored_faces
from pipeline.people.ids import new_clusters
from pipeline.people.index_page import note_batch
from pipeline.people.library import Library, stamp_of
from pipeline.text.names import name_key

FILMS, WHOLE_FILMS, TRACKS, STARS, WITHOUT_PHOTO = 2000, 20, 5000, 30_000, 10


def write_whole(folder: Path) -> None:
    [lead] = directions(1)
    for number in range(WHOLE_FILMS + 1):
        out = folder / "out" / f"{number:04}-actors" if number < WHOLE_FILMS else folder / "spare-actors"
        write_feature(OutFolder(out), TRACKS, lead, 1 + number * CAST)
        api.name(out)
    api.people(folder / "out")


def add_like(database: Database, model: int, out: OutFolder, stars: dict[int, tuple[int, np.ndarray]]) -> None:
    """A film like `model`, with new strangers, and with these `stars` for its cast: each one's cluster and face."""
    about = out.path.name[:4] * 2, out.path.name.encode(), str(out.result_file), stamp_of(out)
    film = database.value("INSERT INTO films (key, folder, path, stamp) VALUES (?, ?, ?, ?) RETURNING id", *about)
    database.rows("INSERT INTO outlines SELECT ?, facts, scenes FROM outlines WHERE film = ?", film, model)
    [(_, pooled)] = stored_faces(database, "film = ?", model)
    faces, unplaced, rows = directions(len(pooled.sums)), iter(stars.items()), []
    kept = "link, anchors, face_row, number, shown_number, screen_time, picture"
    links = database.rows(f"SELECT photo, face_row, {kept} FROM links WHERE film = ?", model)
    for (photo, face_row, *same), stranger in zip(links, new_clusters(database, len(links)), strict=True):
        face, piece, name = f"L{stranger}", f"L{stranger}", None
        if photo and (star := next(unplaced, None)):
            name, (cluster, faces[face_row]) = f"Star {star[0]}", star[1]
            face, piece, actor = f"L{cluster}", f"A{cluster}", f"name:{name_key(name)}"
            put_credit(database, film, name, None, actor, True, True)
            database.insert("photos", [(piece, face, actor, 1, 1)])
        rows.append((film, *same, face, 1, piece, piece, name and piece, 1, name and name_key(name), *[name] * 3))
    who = "face, probability, piece, person, photo, photo_since, key, name, own_name, credit"
    database.insert(f"links (film, {kept}, {who})", rows)
    for name in (f"Player {number}" for number in RNG.choice(STARS, WITHOUT_PHOTO, replace=False)):
        put_credit(database, film, name, None, f"name:{name_key(name)}", False, False)
    sums, size = pooled.sums.copy(), faces.shape[1]
    sums[:, :size] = faces * np.linalg.norm(sums[:, :size], axis=1, keepdims=True)
    put_faces(database, film, "", database.value("SELECT space FROM faces WHERE film = ?", model), Galleries(sums))


def add_the_rest(library: Library) -> None:
    fame = 1 / (30 + np.arange(STARS))  # the busiest is in some hundreds of films
    with library.editing(SILENT) as database:
        stars = list(zip(new_clusters(database, STARS), directions(STARS), strict=True))
        for number in range(WHOLE_FILMS, FILMS):
            out = library.out(f"{number:04}-actors")
            out.path.mkdir()
            out.result_file.touch()
            drawn = RNG.choice(STARS, CAST, replace=False, p=fame / fame.sum()).tolist()
            add_like(database, 1, out, {star: stars[star] for star in drawn})
        database.rows("INSERT OR REPLACE INTO people " + SUMMED.format("TRUE"))
        note_batch(library, database, library.path, "Synthetic", {})
        library.commit(database)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    top = parser.parse_args().folder.resolve()
    write_whole(top)
    add_the_rest(Library(top / "out"))
