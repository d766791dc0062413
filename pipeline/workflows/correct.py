"""Record the user's corrections and apply them. Nothing is decoded and no model is loaded."""

import re
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.processing.publish import publish
from pipeline.records.annotations import Action, Correction
from pipeline.records.results import Result, Track
from pipeline.store.corrections import corrections_text, read_corrections
from pipeline.store.out import OutFolder
from pipeline.text.clock import clock
from pipeline.text.names import name_key, tidy

_NUMBERED = re.compile(r"(track|t|person|p|)[ :#-]*(\d{1,9})")


@plain_errors()
def name(
    out: str | Path,
    who: str | int | None = None,
    new_name: str | None = None,
    *,
    reject: bool = False,
    unknown: bool = False,
    corrections: str | Path | None = None,
) -> Result:
    """Correct a result and return the new one.

    `who` is a person (3, "Person 3" or their name) or one track ("track:12"). `corrections` is a file saved
    from the report. With neither, OUT/corrections.csv is applied as it stands.
    """
    if (new_name is not None) + reject + unknown != (who is not None):
        raise SceneActorsError("Give a person or track:N, and then one of: a name, --reject, --unknown.")
    if new_name is not None and not name_key(new_name):
        raise SceneActorsError("The name is empty. Give a name, or --unknown to take one away.")
    folder = OutFolder(Path(out))
    folder.inputs()  # before the lock creates a folder that was only mistyped
    with folder.locked():
        added = read_corrections(Path(corrections)) if corrections else []
        if who is not None:
            action: Action = "reject" if reject else "unknown" if unknown else "name"
            added += _corrections_for(folder, str(who), action, tidy(new_name or ""))
        everything = folder.corrections() + added
        changed = {folder.corrections_file: corrections_text(everything)} if added else {}
        return publish(folder, folder.inputs(), everything, changed)


def _corrections_for(folder: OutFolder, who: str, action: Action, new_name: str) -> list[Correction]:
    result = folder.result()
    labels = result.labels()
    namesakes = {p.id for p in result.people if p.name is None and name_key(p.label) == name_key(new_name)}
    return [
        Correction(
            *track.anchor, action, new_name, f"{clock(track.anchor[0])}, was {labels.get(track.person or 0, 'unnamed')}"
        )
        for track in _tracks_of(result, who, folder.path)
        + [track for track in result.tracks if track.person in namesakes]
    ]


def _tracks_of(result: Result, who: str, out: Path) -> list[Track]:
    numbered = _NUMBERED.fullmatch(name_key(who))
    person = next((person.id for person in result.people if name_key(person.label) == name_key(who)), None)
    if person is None and numbered and numbered[1].startswith("t"):
        if tracks := [track for track in result.tracks if track.id == int(numbered[2])]:
            return tracks
        raise SceneActorsError(f"{out}: has no track {numbered[2]}. The report shows each track's number.")
    person = person or (int(numbered[2]) if numbered else -1)
    if tracks := [track for track in result.tracks if track.person == person]:
        return tracks
    hint = suggestion(who, result.labels().values())
    raise SceneActorsError(f'{out}: nobody in it is "{who}".{hint} Give a number or a name from the summary.')
