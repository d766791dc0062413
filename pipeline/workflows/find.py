"""List the scenes, across a library's results, in which people appear together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.base.progress import SILENT, Progress
from pipeline.store.out import OutFolder
from pipeline.text.names import name_key


@dataclass(frozen=True)
class SharedScene:
    film: str
    report: str
    scene: int
    start: float
    end: float
    actors: list[str]


@plain_errors()
def find(folder: str | Path, names: Sequence[str], *, progress: Progress = SILENT) -> list[SharedScene]:
    """Scenes with every one of `names`, each an actor or a role, in any result under `folder`."""
    outs = [OutFolder(path.parent) for path in sorted(Path(folder).rglob("actors.json"))]
    if not outs:
        raise SceneActorsError(f"{folder}: holds no results. Give the --out folder of `scene-actors batch`.")
    wanted = [name_key(name) for name in names]
    known, scenes = set(), []
    for out in outs:
        try:
            summary = out.summary()
        except SceneActorsError as error:
            progress.note(f"Warning: {error}")
            continue
        known |= {name for member in summary.cast for name in (member.name, member.role) if name}
        answering = [
            {p.id for p in summary.people if key in (name_key(p.name or ""), name_key(p.role or ""))} for key in wanted
        ]
        scenes += [
            SharedScene(summary.film.path, str(out.report_file), scene.id, scene.start, scene.end, scene.actors)
            for scene in summary.scenes
            if all(people.intersection(scene.people) for people in answering)
        ]
    for name in names:
        if name_key(name) not in map(name_key, known):
            raise SceneActorsError(f'{folder}: no film\'s cast has "{name}".{suggestion(name, known)}')
    return scenes
