"""What a person looks like, as a unit vector: the dot product of two is their likeness."""

from dataclasses import dataclass

import cv2
import numpy as np

from lectrack.geometry import Box, Floats, Image
from lectrack.models.base import Scorer
from lectrack.models.crops import crop
from lectrack.tracking.samples import Sample

WIDTH, HEIGHT = 24, 48
BANDS = (0, 6, 15, 27, 45)
"""The rows at which head, chest, hips and legs begin and end."""
BINS = (6, 5, 3)
"""Of lightness, of blue to red, and of purple to green."""


@dataclass(frozen=True)
class Appearance:
    scorer: Scorer

    def look(self, sample: Sample, box: Box) -> Floats:
        height, width = sample.rgb.shape[:2]
        x, y, w, h = box.scaled(width).clipped(width, height)
        patch = crop(
            sample.rgb, Box(x - w / 2, y, 2 * w, h), (2 * WIDTH, HEIGHT), cv2.BORDER_REFLECT
        )
        white = max(float(np.percentile(sample.thumbnail[::2, ::2], 90)), 40)
        bins = _colour_bins(patch, white)
        inner = bins[:, WIDTH // 2 : WIDTH // 2 + WIDTH]
        prior = np.exp(-0.5 * (np.linspace(-1, 1, WIDTH) / 0.5) ** 2).astype(np.float32)
        own = (prior @ inner).reshape(16, 3, -1).sum(axis=1)
        around = (bins.sum(axis=1) - inner.sum(axis=1)).reshape(16, 3, -1).sum(axis=1)
        own, around = (h / h.sum(axis=1, keepdims=True) for h in (own, around))
        bands = np.add.reduceat(own * (own / (own + 2 * around + 1e-6)) ** 2, np.array(BANDS) // 3)[
            :-1
        ]
        return np.sqrt(bands / bands.sum(axis=1, keepdims=True) / len(bands)).ravel()


def _colour_bins(patch: Image, white: float) -> Floats:
    red, green, blue = np.moveaxis(patch / np.float32(white), -1, 0)
    total = red + green + blue
    axes = (
        1 - np.log(total / 3 + 0.04) / np.log(0.04),
        0.5 + 2.5 * (red - blue) / (total + 0.25),
        0.5 + 5 * (2 * green - red - blue) / (total + 0.25),
    )
    a, b, c = (
        np.maximum(1 - np.abs(axis.clip(0, 1)[..., None] * (n - 1) - np.arange(n)), 0).astype(
            np.float32
        )
        for axis, n in zip(axes, BINS, strict=True)
    )
    return np.asarray(np.einsum("yxa,yxb,yxc->yxabc", a, b, c).reshape(*total.shape, -1))
