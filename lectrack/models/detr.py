"""The default detector: DETR from the hub, mostly in 8 bits on the CPU."""

import json
import math
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from lectrack.errors import ModelError
from lectrack.geometry import Image
from lectrack.models.base import Detections
from lectrack.models.hub import hub_fingerprint, hub_folder
from lectrack.models.runtime import Network, Runtime

if TYPE_CHECKING:
    from lectrack.models.detr_net import Detr

PIXELS, FINE_PIXELS = 512 * 288, 800 * 448
"""The area of the network's input."""
STRIDE = 32
MIN_SCORE = 0.5


class DetrDetector:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self.version = detr_version(name, runtime.offline)
        self._name, self._runtime = name, runtime
        self._network = lru_cache(maxsize=2)(self._load)  # Each size of input takes 150 MB.

    def detect(self, images: Sequence[Image], fine: bool = False) -> list[Detections]:
        return [self._detect(image, fine) for image in images]

    def _detect(self, image: Image, fine: bool) -> Detections:
        height, width = image.shape[:2]
        size = _input_size(width / height, FINE_PIXELS if fine else PIXELS)
        (scores,), (boxes,) = self._network(size)(cv2.resize(image, size)[None])
        order = np.argsort(-scores)[: np.count_nonzero(scores >= MIN_SCORE)]
        xywh = boxes[order].astype(float) * (width, height, width, height)
        xywh[:, :2] -= xywh[:, 2:] / 2
        return Detections(xywh, scores[order].astype(float))

    def _load(self, size: tuple[int, int]) -> Network:
        blank = np.zeros((1, size[1], size[0], 3), np.uint8)
        return self._runtime.load(self.version, lambda: self._build(size), [blank])

    def _build(self, size: tuple[int, int]) -> "Detr":
        folder = hub_folder(self._name, self._runtime.offline)
        _check_configuration(self._name, json.loads((folder / "config.json").read_bytes()))
        import torch
        from safetensors.torch import load_file

        from lectrack.models.detr_net import Detr
        from lectrack.models.quantize import quantize

        try:
            net = Detr(size[1], size[0]).with_weights(load_file(folder / "model.safetensors"))
        except RuntimeError as error:
            raise ModelError(f"{self._name} is not a DETR with a ResNet-50 backbone") from error
        if self._runtime.device == "cpu":
            pictures = np.stack([cv2.resize(picture, size) for picture in _calibration_pictures()])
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


def _input_size(aspect: float, pixels: int) -> tuple[int, int]:
    rows = max(round(math.sqrt(pixels / aspect) / STRIDE), 1)
    return max(round(pixels / rows / STRIDE**2), 1) * STRIDE, rows * STRIDE


def _calibration_pictures() -> list[Image]:
    """The photographs of people that Ultralytics installs."""
    folder = Path(str(distribution("ultralytics").locate_file("ultralytics/assets")))
    pictures = (
        cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(folder.glob("*.jpg"))
    )
    return [np.asarray(picture, np.uint8) for picture in pictures]
