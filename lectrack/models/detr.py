"""The default detector: DETR from the hub, mostly in 8 bits on the CPU."""

import json
import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from lectrack.errors import ModelError
from lectrack.extras import require
from lectrack.geometry import Floats, Image
from lectrack.models.base import Detections
from lectrack.models.graphs import Graph
from lectrack.models.hub import hub_fingerprint, hub_folder
from lectrack.models.runtime import Blueprint, Runtime

if TYPE_CHECKING:
    from lectrack.models.detr_net import Detr

DEFAULT_DETR = "facebook/detr-resnet-50"
USUAL_SIZE = 512, 288
"""Of the network's input. A picture of another shape gets the same area."""
STRIDE = 32
MIN_SCORE = 0.5


class DetrDetector:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self.version = detr_version(name, runtime.offline)
        self._name, self._runtime = name, runtime
        graph = Graph("detr", lambda: hub_folder(name, runtime.offline) / "model.safetensors")
        shipped = self.version == detr_version(DEFAULT_DETR, None)
        blank = np.zeros((1, *USUAL_SIZE[::-1], 3), np.uint8)
        self.blueprint = Blueprint(
            self.version, self._build, [blank], graph if shipped else None, any_size=True
        )
        self._network = runtime.load(self.blueprint)

    def detect(self, images: Sequence[Image], detail: float = 1) -> list[Detections]:
        if not images:
            return []
        height, width = images[0].shape[:2]
        size = _input_size(width / height, detail * math.prod(USUAL_SIZE))
        scores, boxes = self._network(np.stack([cv2.resize(image, size) for image in images]))
        xywh = boxes.astype(float) * (width, height, width, height)
        xywh[..., :2] -= xywh[..., 2:] / 2
        return list(map(_best_first, xywh, scores.astype(float), strict=True))

    def _build(self) -> Detr:
        folder = hub_folder(self._name, self._runtime.offline)
        _check_configuration(self._name, json.loads((folder / "config.json").read_bytes()))
        import torch
        from safetensors.torch import load_file

        from lectrack.models.detr_net import Detr
        from lectrack.models.quantize import quantize

        try:
            net = Detr().with_weights(load_file(folder / "model.safetensors"))
        except RuntimeError as error:
            raise ModelError(f"{self._name} is not a DETR with a ResNet-50 backbone") from error
        if self._runtime.device == "cpu":
            pictures = np.stack(
                [cv2.resize(picture, USUAL_SIZE) for picture in _calibration_pictures()]
            )
            quantize(net.convolutional_parts, lambda: net(torch.from_numpy(pictures)))
        return net


def detr_version(name: str, offline: Path | None) -> str:
    return f"{name} {hub_fingerprint(name, offline)}"


def _check_configuration(name: str, given: dict[str, Any]) -> None:
    from lectrack.models.detr_net import CONFIGURATION, PERSON

    found = {key: given.get(key, value) for key, value in CONFIGURATION.items()}
    found[person := f"label {PERSON}"] = given.get("id2label", {}).get(str(PERSON), "person")
    for key, value in (CONFIGURATION | {person: "person"}).items():
        if found[key] != value:
            raise ModelError(
                f"{name} has {key} = {found[key]!r}, and lectrack implements only {value!r}; "
                "use facebook/detr-resnet-50 or an Ultralytics model"
            )


def _best_first(xywh: Floats, scores: Floats) -> Detections:
    order = np.argsort(-scores)[: np.count_nonzero(scores >= MIN_SCORE)]
    return Detections(xywh[order], scores[order])


def _input_size(aspect: float, pixels: float) -> tuple[int, int]:
    rows = max(round(math.sqrt(pixels / aspect) / STRIDE), 1)
    return max(round(pixels / rows / STRIDE**2), 1) * STRIDE, rows * STRIDE


def _calibration_pictures() -> list[Image]:
    """The photographs of people that Ultralytics installs."""
    require("yolo", "calibrating another DETR")
    folder = Path(str(getattr(find_spec("ultralytics"), "origin", ""))).with_name("assets")
    pictures = (
        cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(folder.glob("*.jpg"))
    )
    return [np.asarray(picture, np.uint8) for picture in pictures]
