"""Before any film of a library is judged finished: move its OUT to it, repair that, and see which films are gone."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.batch.move_plan import plan_for_one_film, plan_moves
from pipeline.batch.mover import make_moves
from pipeline.batch.pruning import hand_on
from pipeline.batch.pruning import prune as prune_outs
from pipeline.files.writing import write_all
from pipeline.film.folder import OutFolder
from pipeline.film.repair import damaged_files
from pipeline.film.subtitles import FORMATS, Sidecar, sidecar_of, sidecars_from
from pipeline.text.names import printable


@dataclass(frozen=True)
class Followed:
    """What was done or, in a dry run, would be."""

    moved: dict[Path, str]  # films whose OUTs followed them, and their earlier paths
    repaired: list[Path]
    waiting: dict[Path, str]  # films that must not be run now, and why
    gone: list[str]  # the last paths of films that are gone
    pruned: list[str]


def follow_films(
    top: Path, library: Path | None, outs: Mapping[Path, OutFolder], progress: Progress, *, prune: bool, dry_run: bool
) -> Followed:
    """`outs` has every film, even one that cannot run. With no `library`, it is the folder that holds them all."""
    if not outs:
        return Followed({}, [], {}, [], [])
    plan = plan_moves(top, library or _common_folder(list(outs)), outs, progress)
    for absent in plan.away if prune else []:
        progress.note(f"The results of {absent.film} are kept although it is missing: {absent.reason}.")
    leaving = [move.source for move in plan.moves if not move.is_copy] + [each.out for each in plan.gone if prune]
    sidecars = {} if dry_run else {out: _sidecars_from(out) for out in leaving}
    if dry_run:
        waiting, repaired = plan.unread, [film for film, out in outs.items() if _is_damaged(out)]
    else:
        waiting, repaired = make_moves(plan, progress)
    made = [move for move in plan.moves if move.film not in waiting]
    for move in made:
        if move.is_copy:
            progress.note(printable(f"{move.film} is a copy of {move.was}, and takes its scan and corrections."))
    upgraded = [] if dry_run else hand_on(plan.gone, outs)
    pruned = plan.gone if prune and dry_run else prune_outs(plan.gone if prune else upgraded, top, progress)
    films_by_out = {move.source: move.film for move in made if not move.is_copy} | {each.out: None for each in pruned}
    new_films = {sidecar: film for out, film in films_by_out.items() for sidecar in sidecars.get(out, ())}
    _move_sidecars(new_films, outs, progress)
    return Followed(
        moved={move.film: move.was for move in made if not move.is_copy},
        repaired=repaired,
        waiting=waiting,
        gone=[absent.film for absent in plan.gone],
        pruned=[absent.film for absent in pruned],
    )


def follow_one_film(film: Path, out: Path, progress: Progress) -> None:
    """The default OUT is named after its film, so a renamed film's results lie beside it under the earlier name."""
    if out.exists():
        return
    plan = plan_for_one_film(film.absolute(), OutFolder(out.absolute()), progress)
    for move in plan.moves:
        for reason in make_moves(plan, progress).waiting.values():
            raise SceneActorsError(reason)
        how = "copied" if move.is_copy else "moved"
        progress.note(printable(f"{move.source.name} held this film's scan and corrections. They are {how} to {out}."))


def _sidecars_from(out: Path) -> list[Sidecar]:
    record = None
    with suppress(SceneActorsError, OSError):
        record = OutFolder(out).film_record()
    return sidecars_from(OutFolder(out), record.film) if record else []


def _move_sidecars(new_films: Mapping[Sidecar, Path | None], films: Collection[Path], progress: Progress) -> None:
    """Left behind, they would name the wrong people in the next film of that name. None is a film that was pruned."""
    old_films = {sidecar.film for sidecar in new_films}
    others = set(films).difference(old_films, new_films.values())  # a.mkv shares the subtitles of a.mp4
    try:
        with plain_errors():
            in_use = {sidecar_of(film, format) for film in others for format in FORMATS}
            for path in {sidecar_of(each.film, each.format) for each in new_films} - in_use:
                path.unlink()
            for sidecar, film in new_films.items():
                if film and not sidecar_of(film, sidecar.format).exists():
                    write_all({sidecar_of(film, sidecar.format): sidecar.content})
    except SceneActorsError as error:
        progress.note(f"Warning: some subtitles have not followed their films. {error}")


def _common_folder(films: list[Path]) -> Path:
    with suppress(ValueError):  # they are on several drives
        return Path(os.path.commonpath([film.parent for film in films]))
    return films[0].parent


def _is_damaged(out: OutFolder) -> bool:
    with suppress(SceneActorsError, OSError):
        return out.finished_file.exists() and bool(damaged_files(out))
    return False
