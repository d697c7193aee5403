"""Runs a network as fast as the device allows, behind one call on arrays."""

import hashlib
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from lectrack import __version__
from lectrack.errors import LectrackError, ModelError, first_line
from lectrack.extras import require
from lectrack.models.batches import Array, Network, in_batches
from lectrack.models.fingerprint import fingerprint
from lectrack.models.graphs import Graph, folded, import_openvino, traced
from lectrack.models.sharing import shared

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Blueprint:
    """How to make a network."""

    version: str
    """It must change whenever the weights do."""
    build: Callable[[], torch.nn.Module]
    """The place to import torch, since a CPU seldom needs to call it."""
    examples: Sequence[Array]
    """A batch of one for each input."""
    graph: Graph | None = None
    """What ships of it, if these are the default weights."""
    any_size: bool = False
    """Whether it takes pictures of other sizes than the example's."""

    @property
    def key(self) -> str:
        """The same for the same network, in any process."""
        return repr((self.version, [(it.shape, it.dtype.name) for it in self.examples]))

    def traced(self) -> Any:
        require("train", f"exporting {self.version.rpartition(' ')[0]} with these weights")
        return traced(self.build(), self.examples, self.any_size)


def choose_device(wanted: str) -> str:
    """The device to use. Without an NVIDIA driver, torch need not be imported to know it."""
    if wanted != "auto":
        return wanted
    if sys.platform == "linux" and not any(map(Path.exists, _DRIVER_SIGNS)):
        return "cpu"
    try:
        check_card("cuda")
    except ModelError as error:
        logging.getLogger(__name__).warning("%s, so the CPU is used", error)
        return "cpu"
    return "cuda"


def check_card(device: str) -> str:
    """The card's name, once a kernel has run on it: torch also counts cards that it cannot use."""
    require("gpu", f"using {device}")
    import torch

    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:
        raise ModelError(
            f"torch {torch.__version__} cannot use {device}: {first_line(error)}"
        ) from None
    return f"torch {torch.__version__}: {torch.cuda.get_device_name(device)}"


_DRIVER_SIGNS = (Path("/dev/nvidiactl"), Path("/dev/dxg"))


@dataclass(frozen=True)
class Runtime:
    """OpenVINO on the CPU, exported once into `cache`; torch in half precision on CUDA."""

    device: str
    cache: Path
    offline: Path | None = None
    """The folder to take hub models from, in place of the network."""
    networks: dict[str, Network] = field(default_factory=dict, init=False, compare=False)
    """Those that it has loaded, by their blueprints' keys."""

    def load(self, blueprint: Blueprint) -> Network:
        """A network for batches of any length. It is made when it is first called."""
        made = cache(lambda: self._made(blueprint))
        self.networks[blueprint.key] = lambda *inputs: made()(*inputs)
        return self.networks[blueprint.key]

    def _made(self, blueprint: Blueprint) -> Network:
        with self.faults(blueprint.version):
            if self.device == "cpu":
                network = in_batches(self._exported(blueprint), [1])
            elif served := shared(blueprint.key):
                network = served
            else:
                check_card(self.device)
                from lectrack.models.cuda import BATCH_LENGTHS, CudaNetwork

                network = in_batches(CudaNetwork(blueprint.build(), self.device), BATCH_LENGTHS)
        return self.faults(blueprint.version)(network)

    @contextmanager
    def faults(self, name: str) -> Iterator[None]:
        """Whatever a network raises is the machine's fault, and never the recording's."""
        try:
            yield
        except LectrackError:
            raise
        except Exception as error:
            cause = f"cannot run {name} on {self.device}: {first_line(error)}"
            raise ModelError(f"{cause}; `lectrack doctor` checks this machine") from error

    def _exported(self, blueprint: Blueprint) -> Network:
        graph = blueprint.graph
        terms = (__version__, blueprint.key, graph and fingerprint(graph.path))
        digest = hashlib.sha256(repr(terms).encode()).hexdigest()[:16]
        path = self.cache / f"{digest}.xml"
        if network := _compiled(path):
            return network
        self.cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if network := _compiled(path):
                return network
            _save(graph.with_weights() if graph else blueprint.traced(), path)
            return _compile(path)


def _compiled(path: Path) -> Network | None:
    """None if the export is missing or damaged."""
    with suppress(RuntimeError):
        return _compile(path) if path.exists() else None
    return None


def _compile(path: Path) -> Network:
    options = _CPU_OPTIONS | {"CACHE_DIR": str(path.parent / "compiled")}
    request = import_openvino().Core().compile_model(path, "CPU", options).create_infer_request()
    return lambda *inputs: request.infer(inputs, share_inputs=True).to_tuple()


_CPU_OPTIONS = {
    "PERFORMANCE_HINT": "LATENCY",
    "ENABLE_CPU_PINNING": False,
    # OpenVINO would use bfloat16 where it can, and results would differ between processors.
    "INFERENCE_PRECISION_HINT": "f32",
}


def _save(model: Any, path: Path) -> None:
    draft = path.with_suffix(".draft.xml")
    import_openvino().save_model(folded(model), draft, compress_to_fp16=False)
    draft.with_suffix(".bin").replace(path.with_suffix(".bin"))
    draft.replace(path)
