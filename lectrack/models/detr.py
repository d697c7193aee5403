"""The default detector: DETR from the hub, with an 8-bit backbone on the CPU."""

import math
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from lectrack.errors import ModelError
from lectrack.geometry import Image
from lectrack.models.base import Detections
from lectrack.models.hub import hub_folder
from lectrack.models.runtime import Network, Runtime

if TYPE_CHECKING:
    from lectrack.models.detr_net import Detr

PIXELS, FINE_PIXELS = 512 * 288, 800 * 448
"""The area of the network's input."""
STRIDE = 32
MIN_SCORE = 0.5


class DetrDetector:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self.version = name
        self._runtime = runtime
        self._networks: dict[tuple[int, int], Network] = {}

    def detect(self, images: Sequence[Image], fine: bool = False) -> list[Detections]:
        return [self._detect(image, fine) for image in images]

    def _detect(self, image: Image, fine: bool) -> Detections:
        height, width = image.shape[:2]
        size = _input_size(width / height, FINE_PIXELS if fine else PIXELS)
        batch = cv2.resize(image, size)[None]
        if size not in self._networks:
            self._networks[size] = self._runtime.load(
                f"detr {self.version}", lambda: self._build(size), [batch]
            )
        (scores,), (boxes,) = self._networks[size](batch)
        order = np.argsort(-scores)[: np.count_nonzero(scores >= MIN_SCORE)]
        xywh = boxes[order].astype(float) * (width, height, width, height)
        xywh[:, :2] -= xywh[:, 2:] / 2
        return Detections(xywh, scores[order].astype(float))

    def _build(self, size: tuple[int, int]) -> "Detr":
        weights = hub_folder(self.version, self._runtime.offline) / "model.safetensors"
        import torch
        from safetensors.torch import load_file

        from lectrack.models.detr_net import Detr
        from lectrack.models.quantize import quantize

        try:
            net = Detr(size[1], size[0]).with_weights(load_file(weights))
        except RuntimeError as error:
            raise ModelError(f"{self.version} is not a DETR with a ResNet-50 backbone") from error
        if self._runtime.device == "cpu":
            pictures = np.stack([cv2.resize(picture, size) for picture in _calibration_pictures()])
            quantize(net.backbone, lambda: net(torch.from_numpy(pictures)))
        return net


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
