"""Boxes and polygons. A box is left, top, width and height, in pixels."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Image = NDArray[np.uint8]
"""Rows by columns, grey or RGB."""
Polygon = tuple[tuple[float, float], ...]
"""Corners as fractions of the frame's width and height."""


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def of(cls, xywh: ArrayLike) -> Self:
        return cls(*np.asarray(xywh, dtype=float).tolist())

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    def scaled(self, factor: float) -> Box:
        """The same box in an image `factor` times as large."""
        return Box(self.x * factor, self.y * factor, self.w * factor, self.h * factor)

    def moved(self, dx: float, dy: float) -> Box:
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def clipped(self, width: float, height: float) -> Box:
        """The part inside the frame; its area is zero if there is none."""
        left, top = min(max(self.x, 0.0), width), min(max(self.y, 0.0), height)
        right, bottom = min(self.x + self.w, width), min(self.y + self.h, height)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.w and self.y <= y <= self.y + self.h


def intersection(a: ArrayLike, b: ArrayLike) -> Floats:
    """The area shared by xywh boxes, broadcast over all but the last axis."""
    first, second = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    return np.asarray(np.maximum(high - low, 0).prod(axis=-1))


def iou(a: ArrayLike, b: ArrayLike) -> Floats:
    """Intersection over union, broadcast like `intersection`. Empty or NaN boxes give 0."""
    first, second = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    shared = intersection(first, second)
    union = first[..., 2:].prod(axis=-1) + second[..., 2:].prod(axis=-1) - shared
    return np.asarray(np.divide(shared, union, out=np.zeros_like(shared), where=union > 0))


def inside(polygon: Polygon, points: ArrayLike) -> Flags:
    """Which of the (..., 2) points lie in the polygon, by the even-odd rule."""
    xy = np.asarray(points, dtype=float)
    x, y = xy[..., 0], xy[..., 1]
    result = np.zeros(x.shape, dtype=bool)
    for (x0, y0), (x1, y1) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        if y0 != y1:
            result ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return result


def runs(flags: Flags) -> list[tuple[int, int]]:
    """The start and stop (exclusive) of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
