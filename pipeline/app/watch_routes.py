"""What the Activity page may ask: how a watched DIR is getting on, and for a new one, which folder has the films."""

from pathlib import Path
from typing import Literal

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel

from pipeline.app.replies import body, json_reply
from pipeline.app.watching import Watcher
from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT
from pipeline.batch.remembered import recall
from pipeline.files.batch_options import read_batch_options, write_batch_options
from pipeline.sources.catalogue import Catalogue
from pipeline.sources.folders import why_not_entered
from pipeline.sources.titles import is_video
from pipeline.text.names import as_path, printable

_MAX_LISTED = 200


class _Order(BaseModel):
    action: Literal["pause", "resume", "retry", "look", "start", "fetch"]
    subject: str | None = None  # the film to retry, the folder to start on, or the host to fetch from


def watch_routes(watcher: Watcher) -> Blueprint:
    routes = Blueprint("watch", __name__, url_prefix="/api/activity")

    def check_is_new() -> None:
        """Once a library is chosen, the app shows nothing else of this machine."""
        if read_batch_options(watcher.folder):
            abort(409, "The folder of films is chosen already. To add another, run `batch` on it.")

    @routes.get("")
    def activity() -> Response:
        report, libraries = watcher.report, read_batch_options(watcher.folder)
        failed = [{"title": title, "reason": each.reason} for title, each in report.failed.items()]
        return json_reply(
            report.model_dump(exclude={"recent"})
            | {
                "libraries": [printable(each.library or each.jellyfin) for each in libraries],
                "is_paused": watcher.is_paused,
                "is_working": watcher.is_working,
                "interval_s": watcher.interval_s,
                "looked_at_s": watcher.looked_at_s,
                "growing": report.growing[:_MAX_LISTED],
                "failed": failed[:_MAX_LISTED],
                "failed_count": len(failed),
                "notes": list(watcher.notes.items())[::-1],
            }
        )

    @routes.get("/folders")
    def folders() -> Response:
        check_is_new()
        folder = _folder_meant(request.args.get("path") or str(Path.home()))
        children = sorted(folder.iterdir())
        inside = [each for each in children if _is_open_folder(each)]
        listed = [{"name": printable(each.name), "path": printable(each)} for each in inside[:_MAX_LISTED]]
        parent = printable(folder.parent) if folder.parent != folder else None
        counts = {"folder_count": len(inside), "video_count": sum(map(is_video, children))}
        return json_reply({"path": printable(folder), "parent": parent, "folders": listed, **counts})

    @routes.post("")
    def order() -> Response:
        asked = body(_Order)
        if asked.action == "start":
            check_is_new()
            recalled = recall(watcher.folder, {"library": _folder_meant(asked.subject or "")}, ())
            Catalogue.of(recalled.options, watcher.folder, SILENT)  # which says if it has no films, or holds DIR
            recalled.remember(watcher.folder)
        elif asked.action == "fetch":
            if asked.subject not in watcher.report.photos_at:
                abort(404, "No cast list points to that host.")
            libraries = read_batch_options(watcher.folder)
            allowed = [
                each.model_copy(update={"fetch_photos": [*dict.fromkeys([*each.fetch_photos, asked.subject])]})
                for each in libraries
            ]
            write_batch_options(watcher.folder, allowed)
        if asked.action in ("pause", "resume"):
            watcher.pause(asked.action == "pause")
        elif asked.action == "retry":
            watcher.retry(asked.subject)
        else:
            watcher.start_again()
        return activity()

    return routes


def _folder_meant(typed: str) -> Path:
    folder = as_path(typed.strip().strip("\"'")).expanduser()
    if not (folder.is_absolute() and folder.is_dir()):
        raise SceneActorsError(f"{typed}: no such folder where the app runs. Give its whole path there.")
    return folder.resolve()


def _is_open_folder(path: Path) -> bool:
    try:
        return path.is_dir() and not why_not_entered(path)
    except OSError:
        return False
