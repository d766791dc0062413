"""What every format's writer is given: the films, the options, and a safe way to write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.exports.targets import Targets, earlier_text, is_stream
from pipeline.files.writing import cache_folder, check_writable, write_all
from pipeline.people.gathering import GatheredFilm
from pipeline.records.query import Query

IsOurs = Callable[[str, str], bool]  # from a file's text and what is about to replace it


@dataclass(frozen=True)
class ExportJob:
    source: Path
    is_one_film: bool  # `source` is an OUT, and not a folder of them
    films: Sequence[GatheredFilm]  # with those in which --person is not seen
    to: Path
    people: Sequence[str]  # --person, as typed
    handles_s: float
    start_timecode: str | None
    overwrite: bool
    progress: Progress
    query: Query = Query()  # noqa: RUF009 (it is frozen)
    attributes: Path | None = None
    is_for_final_cut: bool = False

    @property
    def film(self) -> GatheredFilm:
        """For the formats that take one film."""
        [film] = self.films
        return film

    @cached_property
    def targets(self) -> Targets:
        return Targets([film.out for film in self.films], cache_folder() / "exports", self.overwrite)

    def nothing_fits(self) -> SceneActorsError:
        return SceneActorsError(f"{self.source}: no shot fits all of that, so nothing was written. Ask for less.")

    def write(self, texts: str | Mapping[Path, str | bytes], is_ours: IsOurs) -> None:
        """One text to `to`, or each to its path, as UTF-8. If any file may not be replaced, none is written."""
        by_path = {self.to: texts} if isinstance(texts, str) else texts
        contents = {
            path: text.encode(errors="replace") if isinstance(text, str) else text for path, text in by_path.items()
        }
        files = {path: content for path, content in contents.items() if not is_stream(path)}

        def looks_ours(path: Path) -> bool:
            return is_ours(earlier_text(path, len(files[path])), files[path].decode(errors="replace"))

        for path, content in files.items():
            self.targets.protect(path)
            check_writable(path)
            self.targets.check(path, partial(looks_ours, path), content)
        write_all(files)
        for path, content in contents.items():
            if path in files:
                self.targets.remember(path)
            else:
                with path.open("ab") as stream:
                    stream.write(content)
