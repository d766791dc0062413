"""Write the results of an imaginary library of 2,000 features, for timing `people`, `find` and `name`.

python scripts/synthetic_library.py FOLDER

FOLDER/out has 20 whole features of 5,000 tracks, whose unnamed lead is L1, and FOLDER/spare-actors is one more, to
add. Making all 2,000 would take most of a day. So the rest are put straight into the index, with as many people, faces
and scenes, 50 named actors and 10 listed with no photo each. No timed command needs more of those films than that.
"""

import argparse
from pathlib import Path

import numpy as np
from synthetic_feature import CAST, RNG, directions, write_feature

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.people.database import open_index
from pipeline.people.home import Home, stamp_of
from pipeline.people.pages import note_batch
from pipeline.records.library import Link
from pipeline.records.results import CastMember, Summary

FILMS, WHOLE_FILMS, TRACKS, STARS, WITHOUT_PHOTO = 2000, 20, 5000, 30_000, 10


def write_whole(folder: Path) -> None:
    [lead] = directions(1)
    for number in range(WHOLE_FILMS + 1):
        out = folder / "out" / f"{number:04}-actors" if number < WHOLE_FILMS else folder / "spare-actors"
        write_feature(OutFolder(out), TRACKS, lead, 1 + number * CAST)
        api.name(out)
    api.people(folder / "out")


def recast(model: Summary, stars: dict[str, int], path: str) -> Summary:
    unseen = [f"Player {number}" for number in RNG.choice(STARS, WITHOUT_PHOTO, replace=False)]
    names = {name: f"Star {star}" for name, star in stars.items()}
    people = [person.model_copy(update={"name": names.get(person.name or "")}) for person in model.people]
    cast = [member.model_copy(update={"name": names[member.name]}) for member in model.cast]
    scenes = [scene.model_copy(update={"actors": [names[name] for name in scene.actors]}) for scene in model.scenes]
    cast += [CastMember(name=name, role=None, photos=0, status="not measured", screen_time=None) for name in unseen]
    film = model.film.model_copy(update={"path": path})
    return model.model_copy(update={"film": film, "people": people, "cast": cast, "scenes": scenes})


def index_the_rest(home: Home) -> None:
    model, changes = home.out("0000-actors").summary(), home.changes()
    star_faces, first_star = directions(STARS), changes.next_cluster
    fame = 1 / (30 + np.arange(STARS))  # the busiest is in some hundreds of films
    changes.next_cluster += STARS
    with open_index(home.index_file) as index:
        [(space,)] = index.rows("SELECT DISTINCT space FROM films")
        pooled = next(index.faces(space)).sums
        for number in range(WHOLE_FILMS, FILMS):
            out = home.out(f"{number:04}-actors")
            out.path.mkdir()
            out.result_file.touch()
            drawn = RNG.choice(STARS, CAST, replace=False, p=fame / fame.sum()).tolist()
            stars = {member.name: star for member, star in zip(model.cast, drawn, strict=True)}
            faces, links = directions(len(model.people)), []
            for place, person in enumerate(model.people):
                if person.name:
                    faces[place], cluster = star_faces[stars[person.name]], first_star + stars[person.name]
                else:
                    cluster, changes.next_cluster = changes.next_cluster, changes.next_cluster + 1
                links.append((place, Link(cluster=str(cluster), probability=1, anchors=[]), person.id))
            sums, size = pooled.copy(), faces.shape[1]
            sums[:, :size] = faces * np.linalg.norm(pooled[:, :size], axis=1, keepdims=True)
            film, summary = index.new_film(out.path.name), recast(model, stars, str(out.result_file))
            index.put_faces(film, "", space, [(place, link.cluster) for place, link, _ in links], sums)
            index.put_members(film, f"{number:08x}", summary, links)
            index.put_shown(film, summary, stamp_of(out.path))
        note_batch(home, index, home.path, "Synthetic", {})
    home.save(changes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    top = parser.parse_args().folder.resolve()
    write_whole(top)
    index_the_rest(Home(top / "out"))
