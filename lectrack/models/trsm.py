"""The tracking result scoring module as the method uses it. Once exported it needs no torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lectrack.geometry import Box, Floats, Image
from lectrack.models.crops import crop
from lectrack.models.fingerprint import fingerprint
from lectrack.models.graphs import Graph
from lectrack.models.hub import SHIPPED
from lectrack.models.runtime import Blueprint, Runtime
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
        def network() -> Trsm:
            from lectrack.models.checkpoints import load_weights
            from lectrack.models.trsm_net import Trsm

            built = Trsm()
            load_weights(built, weights or SHIPPED_TRSM)
            return built

        def blueprint(part: str, example: Floats | Image) -> Blueprint:
            graph = None if weights else Graph(f"trsm-{part}", lambda: SHIPPED_TRSM)
            return Blueprint(self.version, lambda: network().get_submodule(part), [example], graph)

        triple = np.zeros((1, 3, FEATURES), np.float32)
        self.blueprints = [blueprint("describer", FRAMING.blank()), blueprint("judge", triple)]
        self._describe, self._judge = map(runtime.load, self.blueprints)

    def describe(self, image: Image, box: Box) -> Floats:
        return np.asarray(self._features(image, [box])[0])

    def embed(self, image: Image, boxes: Sequence[Box]) -> Floats:
        rows = self._features(image, boxes)[:, -EMBEDDING:]
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def score(self, first: Floats, latest: Floats, result: Floats) -> float:
        (logit,) = self._judge(np.stack([first, latest, result], dtype=np.float32)[None])
        return float(0.5 + 0.5 * np.tanh(logit.item() / 2))

    def _features(self, image: Image, boxes: Sequence[Box]) -> Floats:
        crops = [crop(image, FRAMING.window(box), FRAMING.size) for box in boxes]
        return self._describe(np.stack(crops))[0]
