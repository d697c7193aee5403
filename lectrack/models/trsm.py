"""The tracking result scoring module as the method uses it. Once exported it needs no torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lectrack.geometry import Box, Floats, Image
from lectrack.models.crops import crop
from lectrack.models.fingerprint import fingerprint
from lectrack.models.hub import SHIPPED
from lectrack.models.runtime import Runtime
from lectrack.models.trsm_shapes import EMBEDDING, FEATURES, FRAMING

if TYPE_CHECKING:
    from lectrack.models.trsm_net import Trsm

SHIPPED_TRSM = SHIPPED / "trsm.safetensors"


def trsm_version(weights: Path | None) -> str:
    return f"trsm {fingerprint(weights or SHIPPED_TRSM)}"


class TrsmScorer:
    def __init__(self, runtime: Runtime, weights: Path | None = None) -> None:
        self.version = trsm_version(weights)

        @cache
        def network() -> "Trsm":
            from lectrack.models.checkpoints import load_weights
            from lectrack.models.trsm_net import Trsm

            built = Trsm()
            load_weights(built, weights or SHIPPED_TRSM)
            return built

        triple = np.zeros((1, 3, FEATURES), np.float32)
        self._describe = runtime.load(self.version, lambda: network().describer, [FRAMING.blank()])
        self._judge = runtime.load(self.version, lambda: network().judge, [triple])

    def describe(self, image: Image, box: Box) -> Floats:
        features, _ = self._describe(crop(image, FRAMING.window(box), FRAMING.size)[None])
        return np.array(features[0], np.float32)

    def embed(self, image: Image, boxes: Sequence[Box]) -> Floats:
        rows = np.array([self.describe(image, box)[-EMBEDDING:] for box in boxes])
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def score(self, first: Floats, latest: Floats, result: Floats) -> float:
        (logit,) = self._judge(np.stack([first, latest, result], dtype=np.float32)[None])
        return float(0.5 + 0.5 * np.tanh(logit.item() / 2))
