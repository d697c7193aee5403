"""The default networks as OpenVINO graphs without weights, so that a CPU needs no torch.

`make graphs` writes them again, after a change to a network's code.
"""

import hashlib
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from lectrack.models.hub import SHIPPED

if TYPE_CHECKING:
    import torch

WEIGHT = "weight:"


@dataclass(frozen=True)
class Graph:
    """Each tensor of the weights is one more input of it, named `WEIGHT` and its own name."""

    name: str
    weights: Callable[[], Path]
    """It may have to download them."""

    @property
    def path(self) -> Path:
        return SHIPPED / f"{self.name}.graph.zip"

    def with_weights(self) -> Any:
        ov, tensors = import_openvino(), load_file(self.weights())
        with ZipFile(self.path) as files:
            model = ov.Core().read_model(files.read("graph.xml"), files.read("graph.bin"))
        for parameter in model.get_parameters():
            if name := parameter.friendly_name.partition(WEIGHT)[2]:
                values = tensors.pop(name).astype(np.float32).reshape(tuple(parameter.shape))
                parameter.output(0).replace(ov.op.Constant(values).output(0))
                model.remove_parameter(parameter)
        return model

    def save(self, model: Any) -> None:
        """Write a traced model, less each constant that the weights hold."""
        ov, inputs = import_openvino(), dict[str, Any]()
        names = {_digest(it): name for name, it in load_file(self.weights()).items()}
        for node in model.get_ordered_ops():
            floats = node.get_type_name() == "Constant" and node.get_element_type() == ov.Type.f32
            if floats and (name := names.get(_digest(node.data))):
                if name not in inputs:
                    inputs[name] = ov.opset13.parameter(node.data.shape, np.float32)
                    inputs[name].friendly_name = WEIGHT + name
                node.output(0).replace(inputs[name].output(0))
        model.add_parameters(list(inputs.values()))
        with TemporaryDirectory() as folder, ZipFile(self.path, "w") as files:
            ov.save_model(model, Path(folder, "graph.xml"), compress_to_fp16=False)
            for path in sorted(Path(folder).iterdir()):
                files.writestr(ZipInfo(path.name), path.read_bytes(), ZIP_DEFLATED)


def import_openvino() -> Any:
    """OpenVINO with its telemetry shut out: without that package it falls back on a stub."""
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


def traced(module: torch.nn.Module, examples: Sequence[NDArray[Any]], any_size: bool) -> Any:
    """A module as an OpenVINO model. Unlike `convert_model`, this leaves the weights as they are.

    With `any_size`, its first input is a picture of any height and width. The module must then
    never read those, since it is exported at the example's size.
    """
    import torch

    ov = import_openvino()
    from openvino.frontend import FrontEndManager
    from openvino.frontend.pytorch.fx_decoder import TorchFXPythonDecoder

    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.export.export(module.eval(), tuple(map(torch.from_numpy, examples)))
        decoder = TorchFXPythonDecoder.from_exported_program(program, dynamic_shapes=any_size)
        converter = FrontEndManager().load_by_framework("pytorch")
        unconverted = converter.load(decoder)
        for place, example in zip(unconverted.get_inputs(), examples, strict=True):
            shape = [1, -1, -1, 3] if any_size and example is examples[0] else list(example.shape)
            unconverted.set_partial_shape(place, ov.PartialShape(shape))
            unconverted.set_element_type(place, ov.Type(example.dtype))
        return converter.convert(unconverted)


def folded(model: Any) -> Any:
    """The passes of `convert_model`: norms go into the weights, and marked ones become 8 bits."""
    from openvino import _offline_transformations as passes

    passes.apply_moc_transformations(model, cf=False, smart_reshape=True)
    passes.compress_quantize_weights_transformation(model)
    return model


def _digest(values: NDArray[Any]) -> bytes:
    return hashlib.sha256(values.astype(np.float32).tobytes()).digest()
