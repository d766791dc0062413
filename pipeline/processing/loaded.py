"""What no correction changes: a film's scan, its tracks, and who they are before the user's word.

That is most of the cost of a result, so a command reads it once, and the app keeps it between changes.
"""

from functools import cached_property

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TRACKLETS
from pipeline.identity.resolve import Resolver
from pipeline.records.scan import Scan
from pipeline.store.inputs import Inputs
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan
from pipeline.tracking.timeline import Timeline, build_timeline


class LoadedFilm:
    """Each part is read when it is first needed."""

    def __init__(self, out: OutFolder, inputs: Inputs | None = None) -> None:
        self.out, self.inputs = out, inputs or out.inputs()
        self._checked = b""  # the text of inputs.json when it last agreed

    def is_current(self) -> bool:
        """False once the film has been processed again with anything different."""
        text = self.out.inputs_file.read_bytes()
        if text != self._checked and self.out.inputs() == self.inputs:
            self._checked = text
        return text == self._checked

    @cached_property
    def scan(self) -> Scan:
        with open_scan(self.out.scan_file(self.inputs.scan_key)) as stored:
            if stored.has_more_tracklets_than(MAX_TRACKLETS):
                raise SceneActorsError(
                    f"{self.inputs.film_path}: has more stretches of face track than the limit of {MAX_TRACKLETS:,} "
                    f"for one film. Cut it into parts, and process each. The scan and any corrections stay in "
                    f"{self.out.path}."
                )
            return stored.load()

    @cached_property
    def timeline(self) -> Timeline:
        return build_timeline(self.scan, self.inputs.calibration, self.inputs.settings)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.timeline, self.inputs.actors(), self.inputs.calibration, self.inputs.settings)
