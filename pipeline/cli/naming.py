"""The commands that correct one film, name someone in a whole library, or erase either."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import TerminalProgress
from pipeline.cli.messages import PROGRESS, show_result

if TYPE_CHECKING:
    from pipeline.records.annotations import Change
    from pipeline.records.library import NameChange


class _HeldNotes(TerminalProgress):
    """What changed is part of the result, and would scroll away above a long summary."""

    def __init__(self) -> None:
        self.held: list[str] = []

    def outcome(self, message: str) -> None:
        self.held.append(message)


def name(
    out: Annotated[Path, Argument(metavar="OUT|DIR", help="One film's folder, or the --out folder of `batch`.")],
    person: Annotated[
        str | None,
        Argument(metavar="[PERSON]", help="A name; in OUT, a number or track:N; in DIR, an id from `people`."),
    ] = None,
    new_name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Another person's name, or in DIR their id, merges the two.")
    ] = None,
    reject: Annotated[
        bool, Option("--reject", "--hide", help="In OUT, it is not a face. In DIR, hide them in every film.")
    ] = False,
    unknown: Annotated[bool, Option("--unknown", help="It is nobody in the cast: take the name away.")] = False,
    split: Annotated[str | None, Option(metavar="FILM", help="In DIR: this film has somebody else.")] = None,
    corrections: Annotated[
        Path | None, Option("--from", metavar="FILE", help="Another corrections file, to add to OUT's.")
    ] = None,
    same_film: Annotated[
        bool, Option("--same-film", help="FILE was made for another encode of this film: apply it all the same.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the latest change. It can be repeated.")] = False,
    redo: Annotated[bool, Option("--redo", help="Bring back the change that was undone last.")] = False,
    change: Annotated[int | None, Option(metavar="N", help="With --undo or --redo: that change instead.")] = None,
    list_history: Annotated[bool, Option("--history", help="List the changes, and change nothing.")] = False,
) -> None:
    """Name a person or correct a track, in one film or a whole library.

    With OUT alone, apply OUT/corrections.csv as it stands.
    """
    from pipeline.changes.command import history, name
    from pipeline.records.results import Result

    if list_history:
        if person or reject or unknown or split or corrections or same_film or undo or redo or change is not None:
            raise SceneActorsError("--history only lists the changes. Give it with the folder alone.")
        _show_history(history(out))
        return
    notes = _HeldNotes()
    outcome = name(
        out,
        person,
        new_name,
        reject=reject,
        unknown=unknown,
        split=split,
        corrections=corrections,
        same_film=same_film,
        undo=undo,
        redo=redo,
        change=change,
        progress=notes,
    )
    if isinstance(outcome, Result):
        show_result(outcome, out, notes.held)
    else:
        print(*notes.held, sep="\n")


def erase(
    out: Annotated[Path, Argument(metavar="OUT|DIR", help="One film's folder, or the --out folder of `batch`.")],
    person: Annotated[
        str | None, Argument(metavar="[PERSON]", help="A name; in OUT, a number; in DIR, an id from `people`.")
    ] = None,
    film: Annotated[str | None, Option("--film", metavar="FILM", help="In DIR: erase this film's results.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do it. Without this, only say what would be erased.")] = False,
) -> None:
    """Erase a person or a film for good: vectors, pictures, paths and names.

    With OUT alone, erase that film's results and corrections. The film and the cast photos are never touched.
    """
    from pipeline.changes.erasing import erase

    print(erase(out, person, film=film, yes=yes, progress=PROGRESS).description)


def _show_history(changes: Sequence["Change | NameChange"]) -> None:
    from pipeline.cli.terminal import table

    rows = [(each.number or "-", each.date or "-", each.description, "undone" * each.is_undone) for each in changes]
    print(table(("Change", "Date", "What was said", ""), rows, (1, 2, 3)) if rows else "There are no changes yet.")
