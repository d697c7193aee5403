"""Cuts the networks' inputs out of a frame."""

import math
from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Box, Floats, Image

Size = tuple[int, int]
"""Width and height, in pixels."""

ALIASING = 1.5
"""A crop that shrinks by more than this factor is sampled twice as finely, then averaged."""


@dataclass(frozen=True)
class Framing:
    """How a network wants a box shown."""

    size: Size
    context: tuple[float, float]
    """The window's width and height, as multiples of the box's."""
    squareness: float
    """At 1 both multiply sqrt(w·h), so nothing is stretched; at 0 every box takes one shape."""
    masked: bool = False
    """A crop has a fourth channel, which is 1 within the frame and 0 beyond it."""

    def window(self, box: Box) -> Box:
        width, height = max(box.w, 1e-3), max(box.h, 1e-3)
        stretch = math.sqrt(height / width) ** self.squareness
        w, h = width * stretch * self.context[0], height / stretch * self.context[1]
        x, y = box.centre
        return Box(x - w / 2, y - h / 2, w, h)

    def blank(self) -> Image:
        """A batch of one black crop."""
        return np.zeros((1, self.size[1], self.size[0], 3 + self.masked), np.uint8)

    def cut(self, image: Image, window: Box) -> Image:
        return self.marked(crop(image, window, self.size), window, Box(0, 0, *image.shape[1::-1]))

    def marked(self, picture: Image, window: Box, frame: Box) -> Image:
        """The picture of a window, with its mask if the network takes one."""
        if not self.masked:
            return picture
        x, y = (
            abs(window[axis] + window[axis + 2] * (np.arange(count) + 0.5) / count - middle)
            for axis, (count, middle) in enumerate(zip(self.size, frame.centre, strict=True))
        )
        return np.dstack([picture, np.outer(2 * y < frame.h, 2 * x < frame.w)])


def crop(image: Image, window: Box, size: Size, border: int = 0) -> Image:
    """The window scaled to `size`. Beyond the image it is black, or as OpenCV's `border` says."""
    import cv2  # Here, so that the networks' shapes can be read with numpy alone.

    fineness = 2 if window.area > ALIASING**2 * size[0] * size[1] else 1
    width, height = size[0] * fineness, size[1] * fineness
    sx, sy = window.w / width, window.h / height
    matrix = np.array([[sx, 0, window.x + (sx - 1) / 2], [0, sy, window.y + (sy - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, matrix, (width, height), flags=flags, borderMode=border)
    if fineness > 1:
        patch = cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
    return np.asarray(patch, np.uint8)


def to_window(xywh: Floats, window: Box) -> Floats:
    """Boxes of the image as centre and size, in fractions of the window."""
    centres = xywh[..., :2] + xywh[..., 2:] / 2 - window[:2]
    return np.asarray(np.concatenate([centres, xywh[..., 2:]], -1) / (window[2:] * 2))


def from_window(boxes: Floats, window: Box) -> Floats:
    """The inverse of `to_window`."""
    scaled = boxes * (window[2:] * 2)
    return np.concatenate([scaled[..., :2] - scaled[..., 2:] / 2 + window[:2], scaled[..., 2:]], -1)
