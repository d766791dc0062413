"""The commands that ask a library about its people."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pipeline.cli import flags
from pipeline.cli.flags import AsJson
from pipeline.cli.messages import PROGRESS
from pipeline.text.shell import command

Dir = Annotated[Path, Argument(metavar="DIR", help="The --out folder of `batch`.")]
_MAX_LISTED = 50
_MAX_TITLES = 2


def people(
    folder: Dir,
    as_json: AsJson = False,
    list_all: Annotated[bool, Option("--all", help=f"List more than the {_MAX_LISTED} seen longest.")] = False,
) -> None:
    """List the people of a whole library, named or not."""
    from pipeline.commands.people import listing

    with listing(folder, PROGRESS, by_title=not as_json) as everyone:
        if as_json:
            print(end="[")
            for place, part in enumerate(everyone.as_json()):
                print(", " * bool(place), part, sep="", end="")
            print("]")
            return
        listed, count = everyone.people(-1 if list_all else _MAX_LISTED), everyone.count()
        unnamed = next(iter(everyone.ids("unnamed", 0, 1)), None)
    from pipeline.cli.terminal import table
    from pipeline.text.clock import clock
    from pipeline.text.lists import counted

    rows = [
        (
            person.id,
            person.name or (f"({' or '.join(person.suggestions)}?)" if person.suggestions else ""),
            clock(person.screen_time),
            len(person.films),
            ", ".join(person.films[:_MAX_TITLES]) + (", ..." if person.films[_MAX_TITLES:] else ""),
        )
        for person in listed
    ]
    print(table(("Id", "Name", "Screen time", "Films", "Longest in"), rows, (0, 1, 4)) if rows else "Nobody was found.")
    if len(rows) < count:
        print(f"And {counted(count - len(rows), 'more person', 'more people')}: add --all.")
    if unnamed:
        print(f"To name someone in every film: {command('name', folder, unnamed, 'Their Name')}")


def find(
    folder: Dir,
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Actors, roles, or ids from `people`. Part of a name will do.")
    ],
    as_json: AsJson = False,
    appearances: Annotated[
        bool, Option("--appearances", help="List each stretch in which they are in the picture, with its timecode.")
    ] = False,
    faces_only: Annotated[
        bool, Option("--faces-only", help="Leave out the stretches in which a face is not visible.")
    ] = False,
    any_of: Annotated[bool, Option("--any-of", help="Any of them will do, and not only all at once.")] = False,
    only_them: flags.OnlyThem = False,
    scale: flags.Scale = None,
    min_length: flags.MinLength = None,
    min_probability: flags.MinProbability = None,
) -> None:
    """List the scenes, or the moments, in which people appear together."""
    from pipeline.commands import find as workflow

    narrower: dict[str, Any] = {"only_them": only_them, "faces_only": faces_only, "scale": scale}
    narrower |= {"min_length": min_length, "min_probability": min_probability}
    # Those are about shots, and mean nothing for a scene.
    appearances |= any(each is not None and each is not False for each in narrower.values())
    search: Callable[..., list] = workflow.find_appearances if appearances else workflow.find
    found = search(folder, names, any_of=any_of, progress=PROGRESS, **narrower if appearances else {})
    if as_json:
        print(json.dumps(found, default=vars, indent=1))
        return

    from pipeline.cli.terminal import table
    from pipeline.records.results import NO_FACE
    from pipeline.text.clock import clock

    rows = [
        (
            each.film,
            each.shot,
            clock(each.start, 3),
            clock(each.end, 3),
            each.start_timecode,
            each.end_timecode,
            each.scale or "",
            who,
        )
        if isinstance(each, workflow.SharedAppearance)
        else (each.film, each.scene, clock(each.start), clock(each.end), who)
        for each in found
        for who in [", ".join(f"{n} {NO_FACE}" if n in getattr(each, "without_face", ()) else n for n in each.actors)]
    ]
    header = ("Shot", "Start", "End", "In", "Out", "Scale") if appearances else ("Scene", "Start", "End")
    asked = (" or " if any_of else " and ").join(names) + (" like that" if any(narrower.values()) else "")
    nothing = f"No {'moment' if appearances else 'scene'} has {asked}."
    print(table(("Film", *header, "Who"), rows, (0, len(header) + 1)) if rows else nothing)
