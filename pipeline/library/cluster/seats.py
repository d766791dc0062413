"""Ask a node what it can do, and divide it into seats, each of which runs one film at a time."""

from dataclasses import dataclass
from importlib.metadata import version

from pipeline.base.errors import SceneActorsError
from pipeline.faces.runtime import choose_device
from pipeline.library.jobs import Setup
from pipeline.library.sharing import even_shares

CORES_PER_FILM = 4


@dataclass(frozen=True)
class Seat:
    cores: int
    device: str

    @property
    def resources(self) -> dict[str, int]:
        return {"num_cpus": self.cores, "num_gpus": int(self.device == "cuda")}


def device_of_node(setup: Setup, drivers_version: str, gpus: int) -> str:
    """Runs on the node. Ray counts AMD, Intel and Apple chips as GPUs too, and knows nothing of the runtime."""
    if (installed := version("scene-actors")) != drivers_version:
        raise SceneActorsError(f"It has scene-actors {installed}. Install {drivers_version} there.")
    if not (folder := setup.photo_cache.parent).is_dir():  # it would write its results where nobody looks
        raise SceneActorsError(f"It does not see {folder}. Mount it there at the same path.")
    if not gpus and setup.options.device == "cuda":
        raise SceneActorsError("It has no GPU. Use --device auto or cpu.")
    return choose_device(setup.options.device if gpus else "cpu").name


def seats_of(cores: int, cuda_gpus: int, threads: int, only_cuda: bool) -> list[Seat]:
    """A film for each GPU, and films on the CPU for the cores that those leave. `threads` is the setting."""
    each = min(cores, threads or CORES_PER_FILM)
    on_gpus = min(cuda_gpus, cores)
    on_cpus = 0 if only_cuda else max(0, cores // each - on_gpus)
    shares = even_shares(cores, on_gpus + on_cpus)
    return [
        Seat(min(share, threads or share), "cuda" if number < on_gpus else "cpu") for number, share in enumerate(shares)
    ]
