"""What a camera card holds beside its takes: their small copies, and sound in files of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.sources.folders import PROXY_FOLDER, file_key
from pipeline.video.container import NoPicture, open_film

_MARK = re.compile(r"[ .-]?(proxy|prox)$")
_SONY_MARK = re.compile(r"s\d\d$")  # as in SUB/C0001S03.MP4


def beside_the_takes(videos: Sequence[Path]) -> dict[Path, str]:
    """Each with the reason to leave it out. A proxy whose original is not here is all that there is of its take."""
    takes = {video: _proxy_of(video) for video in videos}
    originals = defaultdict(list)
    for video in (video for video, take in takes.items() if not take):
        originals[file_key(video.stem)].append(video)
    found = {}
    for video, take in takes.items():
        if take and any(each.is_relative_to(take[0]) for name in take[1] for each in originals[name]):
            found[video] = "proxy of another clip"
        elif video.suffix.lower() == ".mxf" and _is_sound_alone(video):
            found[video] = "sound with no picture"
    return found


def _proxy_of(video: Path) -> tuple[Path, list[str]] | None:
    """The folder under which its original would be, and what that may be called."""
    stem = file_key(video.stem)
    if folder := next((each for each in video.parents[:3] if PROXY_FOLDER.fullmatch(each.name)), None):
        return folder.parent, [stem, _MARK.sub("", stem), _SONY_MARK.sub("", stem)]
    return (video.parent, [_MARK.sub("", stem)]) if _MARK.search(stem) else None


def _is_sound_alone(video: Path) -> bool:
    try:
        open_film(video)[0].close()
    except (SceneActorsError, OSError) as error:  # any other fault is for its job to report
        return isinstance(error, NoPicture)
    return False
