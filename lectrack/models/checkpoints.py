"""Reads weights from safetensors files, and from the authors' checkpoints without running them."""

import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from lectrack.errors import ModelError

_STORAGES = {
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "LongStorage": torch.int64,
}

Tensors = dict[str, Tensor]


def load_weights(
    network: nn.Module, path: Path, from_authors: Callable[[Tensors], Tensors] = dict
) -> None:
    """`from_authors` renames the tensors of a checkpoint that lectrack did not write."""
    try:
        theirs = zipfile.is_zipfile(path)
        tensors = from_authors(read_checkpoint(path)) if theirs else load_file(path)
    except (SafetensorError, OSError, zipfile.BadZipFile) as error:
        raise ModelError(f"cannot read the weights in {path}: {error}") from error
    wanted, given = (
        {name: tensor.shape for name, tensor in it.items() if "num_batches_tracked" not in name}
        for it in (network.state_dict(), tensors)
    )
    if odd := sorted(name for name, _ in wanted.items() ^ given.items()):
        raise ModelError(f"{path} holds the weights of another network: {odd[0]} does not fit")
    network.load_state_dict(tensors)


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """The tensors under `net` in a file from `torch.save`. Nothing that it names is imported.

    torch's own `weights_only` mode refuses such files, for the trainer's objects beside `net`.
    """
    with zipfile.ZipFile(path) as archive:
        try:
            folder = archive.namelist()[0].split("/")[0]
            with archive.open(f"{folder}/data.pkl") as stream:
                net = _Reader(stream).load()["net"]
            return {name: view.read(archive, folder) for name, view in net.items()}
        except Exception as error:  # A foreign pickle can fail in any way.
            raise ModelError(f"{path} is not a checkpoint with tensors under 'net'") from error


class _View(NamedTuple):
    """Where a tensor lies in the archive. Only those under `net` are ever read."""

    storage: tuple[Any, ...]
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def read(self, archive: zipfile.ZipFile, folder: str) -> Tensor:
        _, dtype, key, *_ = self.storage
        data = torch.frombuffer(bytearray(archive.read(f"{folder}/data/{key}")), dtype=dtype)
        return data.as_strided(self.shape, self.strides, self.offset)


class _Inert:
    """Stands in for every class and function that a pickle asks for."""

    def __init__(self, *args: object, **kwargs: object) -> None: ...

    def _ignore(self, *args: object) -> None: ...

    __call__ = __setstate__ = __setitem__ = append = extend = add = _ignore


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *fields: _View(*fields[:4])
        if module == "torch" and name in _STORAGES:
            return _STORAGES[name]
        return type(name, (_Inert,), {})

    def persistent_load(self, storage: Any) -> Any:
        return storage
