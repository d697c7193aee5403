"""What a person looks like, as a unit vector: one less the dot product of two is their distance.

Half of it is TRSM's learned embedding and half is colour, since the two fail on different people.
Neither can tell faces apart.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lectrack.geometry import Box, Floats, Image
from lectrack.models.base import Scorer
from lectrack.models.crops import crop

WHITE = 200
"""The grey level of the highlights in the pictures that are embedded."""
STRIPS, COLUMNS = 16, 24
BANDS = (0, 2, 5, 9, 15)
"""The strips at which head, chest, hips and legs begin and end."""
BINS = (6, 5, 3)
"""Of lightness, of blue to red, and of purple to green."""


def embeddings(scorer: Scorer, image: Image, boxes: Sequence[Box]) -> Floats:
    """A row for each box on a relit picture."""
    height, width = image.shape[:2]
    boxes = [box.scaled(width).clipped(width, height) for box in boxes]
    halves = scorer.embed(image, boxes), [_colours(image, box) for box in boxes]
    return np.hstack(halves, dtype=np.float32) / np.float32(np.sqrt(2))


def upper_body(rows: Floats) -> Floats:
    """Of embeddings, TRSM's part for the head and torso: what any framing of a person shows."""
    learned = rows.shape[1] - (len(BANDS) - 1) * int(np.prod(BINS))
    part = rows[:, : 2 * learned // 3]
    return np.asarray(part / (np.linalg.norm(part, axis=1, keepdims=True) + 1e-6))


def shades(rows: Floats) -> Floats:
    """Of embeddings, how light each band of the body is: what is left when the lights go down."""
    bins = rows[:, -(len(BANDS) - 1) * int(np.prod(BINS)) :].reshape(
        len(rows), -1, BINS[1] * BINS[2]
    )
    return np.asarray(np.sqrt(2 * np.square(bins).sum(axis=2)))


def _colours(image: Image, box: Box) -> Floats:
    """A histogram for each band of the body, less the colours that lie beside the person too."""
    window = Box(box.x - box.w / 2, box.y, 2 * box.w, box.h)
    bins = _binned(crop(image, window, (2 * COLUMNS, 3 * STRIPS), cv2.BORDER_REFLECT))
    bins = bins.reshape(STRIPS, 3, 2 * COLUMNS, -1).sum(axis=1)
    inner = bins[:, COLUMNS // 2 : -COLUMNS // 2]
    central = np.exp(-2 * np.linspace(-1, 1, COLUMNS, dtype=np.float32) ** 2)
    own, beside = _shares(central @ inner), _shares(np.abs(bins.sum(axis=1) - inner.sum(axis=1)))
    bands = np.add.reduceat(own * (own / (own + 2 * beside + 1e-6)) ** 2, BANDS)[:-1]
    return np.sqrt(_shares(bands) / len(bands)).ravel()


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _binned(patch: Image) -> Floats:
    """Each pixel shared out among the nearest bins."""
    red, green, blue = np.moveaxis(patch / np.float32(WHITE), -1, 0)
    total = red + green + blue
    axes = (
        1 - np.log(total / 3 + 0.04) / np.float32(np.log(0.04)),
        0.5 + 2.5 * (red - blue) / (total + 0.25),
        0.5 + 5 * (2 * green - red - blue) / (total + 0.25),
    )
    light, warm, tint = (
        (1 - np.abs(axis.clip(0, 1)[..., None] * (n - 1) - np.arange(n, dtype=np.float32))).clip(0)
        for axis, n in zip(axes, BINS, strict=True)
    )
    hue = (warm[..., :, None] * tint[..., None, :]).reshape(*total.shape, 1, -1)
    return np.asarray(light[..., None] * hue).reshape(*total.shape, -1)
