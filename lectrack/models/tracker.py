"""The learned tracker as the method uses it, with any of its presets."""

import math
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lectrack.errors import ModelError
from lectrack.geometry import Box, Floats, Image, iou
from lectrack.models.base import Detections
from lectrack.models.crops import from_window
from lectrack.models.fingerprint import fingerprint
from lectrack.models.graphs import Graph
from lectrack.models.hub import SHIPPED
from lectrack.models.runtime import Blueprint, Runtime
from lectrack.models.tracker_presets import COMPACT, PRESETS, grid

if TYPE_CHECKING:
    from lectrack.models.onestream_net import OneStream
    from lectrack.models.stark_net import Stark
    from lectrack.models.tracker_nets import TemplateEncoder

SHIPPED_TRACKER = SHIPPED / "tracker.safetensors"
CANDIDATES = 5
"""The most that one search gives."""
FAINTEST = 0.02
"""The score below which only the best cell is a candidate."""
SAME_IOU = 0.5
"""Cells whose boxes overlap by more than this have found the same person."""


def tracker_version(preset: str, weights: Path | None) -> str:
    return f"{preset} {fingerprint(weights or SHIPPED_TRACKER)}"


class LearnedTracker:
    """`weights` is a file from `lectrack train tracker`, or the authors' own checkpoint."""

    def __init__(
        self, runtime: Runtime, preset: str = COMPACT.name, weights: Path | None = None
    ) -> None:
        self.preset = PRESETS[preset]
        self.steady, self.update_frames = self.preset.dense, self.preset.update_frames
        if weights is None and self.preset is not COMPACT:
            raise ModelError(f"the {preset} tracker needs weights, such as its authors' checkpoint")
        self.version = tracker_version(preset, weights)

        @cache
        def network() -> OneStream | Stark:
            from lectrack.models.tracker_nets import tracker_network

            return tracker_network(self.preset, weights or SHIPPED_TRACKER)

        def encoder() -> TemplateEncoder:
            from lectrack.models.tracker_nets import TemplateEncoder

            return TemplateEncoder(network())

        def graph(part: str) -> Graph | None:
            return None if weights else Graph(f"tracker-{part}", lambda: SHIPPED_TRACKER)

        tokens = self.preset.templates * math.prod(grid(self.preset.template))
        known = np.zeros((1, tokens, self.preset.width), np.float32)
        self.blueprints = [
            Blueprint(self.version, encoder, [self.preset.template.blank()], graph("template")),
            Blueprint(self.version, network, [self.preset.search.blank(), known], graph("search")),
        ]
        self._encode, self._search = map(runtime.load, self.blueprints)

    def template(self, image: Image, box: Box) -> Floats:
        framing = self.preset.template
        (tokens,) = self._encode(framing.cut(image, framing.window(box))[None])
        return np.array(tokens[0], np.float32)

    def propose(self, image: Image, around: Box, first: Floats, latest: Floats) -> Detections:
        """At least one candidate. Scores say nothing of the distance from `around`."""
        framing = self.preset.search
        window = framing.window(around)
        known = np.concatenate([first, latest][: self.preset.templates], dtype=np.float32)
        scores, boxes = self._search(framing.cut(image, window)[None], known[None])
        return peaks(from_window(boxes[0].astype(float), window), scores[0], self.preset.dense)

    def nearness(self, found: Detections, around: Box) -> Floats:
        """A Hann window over the search region: 1 at `around`, and 0 at the region's edge."""
        window = self.preset.search.window(around)
        away = (found.xywh[:, :2] + found.xywh[:, 2:] / 2 - window.centre) / window[2:]
        return np.asarray(np.cos(np.pi * np.clip(away, -0.5, 0.5)).prod(1) ** 2)


def peaks(xywh: Floats, scores: Floats, average: bool) -> Detections:
    """One candidate for each group of cells that agree; with `average`, at their mean box."""
    order = np.argsort(-scores)[: max(int((scores >= FAINTEST).sum()), 1)]
    xywh, scores = xywh[order], scores[order].astype(float)
    boxes = []
    best: list[float] = []
    while len(scores) and len(best) < CANDIDATES:
        same = iou(xywh[0], xywh) > SAME_IOU
        same[0] = True
        boxes.append(np.average(xywh[same], 0, scores[same] + 1e-9) if average else xywh[0])
        best.append(scores[0])
        xywh, scores = xywh[~same], scores[~same]
    return Detections(np.array(boxes), np.array(best))
