"""Runs a torch module as fast as the device allows, behind one call on arrays."""

import hashlib
import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from numpy.typing import NDArray

from lectrack import __version__
from lectrack.errors import LectrackError, ModelError, first_line

if TYPE_CHECKING:
    import torch

Array = NDArray[Any]
Network = Callable[..., Sequence[Array]]
"""Takes one array for each input of the module, and returns one for each output."""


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

    def load(
        self, key: str, build: "Callable[[], torch.nn.Module]", examples: Sequence[Array]
    ) -> Network:
        """A network for inputs shaped like `examples`.

        `key` must change whenever the weights do. `build` is not called when an export is cached,
        so it is the place to import torch.
        """
        with self.faults(key):
            if self.device == "cpu":
                network = self._exported(key, build, examples)
            else:
                from lectrack.models.cuda import CudaNetwork

                check_card(self.device)
                network = CudaNetwork(build(), self.device, examples)
        return self.faults(key)(lambda *inputs: network(*inputs))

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

    def _exported(
        self, key: str, build: "Callable[[], torch.nn.Module]", examples: Sequence[Array]
    ) -> Network:
        shapes = [(example.shape, example.dtype.name) for example in examples]
        digest = hashlib.sha256(f"{__version__} {key} {shapes}".encode()).hexdigest()[:16]
        path = self.cache / f"{digest}.xml"
        if network := _compiled(path):
            return network
        self.cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if network := _compiled(path):
                return network
            _export(build(), examples, path)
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


_CPU_OPTIONS = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}


def import_openvino() -> Any:
    """OpenVINO with its telemetry shut out: without that package it falls back on a stub."""
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


def _export(module: "torch.nn.Module", examples: Sequence[Array], path: Path) -> None:
    import torch

    ov = import_openvino()
    inputs = tuple(torch.from_numpy(example) for example in examples)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        model = ov.convert_model(
            module.eval(), example_input=inputs, input=[list(e.shape) for e in examples]
        )
    draft = path.with_suffix(".draft.xml")
    ov.save_model(model, draft, compress_to_fp16=False)
    draft.with_suffix(".bin").replace(path.with_suffix(".bin"))
    draft.replace(path)
