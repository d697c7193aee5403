"""A picture as video holds it, so that it can be scaled and encoded without passing through RGB."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from lectrack.geometry import Box, Image

BT601 = 5
"""FFmpeg's number for the colours that OpenCV converts to, and that an untagged video is given."""
BLACK = 16, 128, 128


@dataclass(frozen=True)
class Planes:
    """Y, U and V in video's limited range. U and V have half the rows and half the columns."""

    yuv: tuple[Image, ...]
    space: int
    """FFmpeg's number for the colour space."""

    @classmethod
    def of(cls, rgb: Image) -> Self:
        """An odd last row or column is dropped."""
        height, width = (max(side // 2 * 2, 2) for side in rgb.shape[:2])
        packed = np.asarray(cv2.cvtColor(rgb[:height, :width], cv2.COLOR_RGB2YUV_I420), np.uint8)
        return cls((packed[:height], *packed[height:].reshape(2, height // 2, -1)), BT601)

    @property
    def size(self) -> tuple[int, int]:
        return self.yuv[0].shape[1], self.yuv[0].shape[0]

    def view(self, window: Box, size: tuple[int, int]) -> Self:
        """A window of pixels, scaled to `size`. It may lie at fractions of a pixel, or beyond."""
        x, y, w, h = window
        across, down = w / size[0], h / size[1]
        border = cv2.BORDER_CONSTANT if min(x, y) < -1 else cv2.BORDER_REPLICATE
        flags, warped = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, []
        for plane, part, step, black in zip(self.yuv, sizes(size), (1, 2, 2), BLACK, strict=True):
            left, top = x / step + (across - 1) / 2, y / step + (down - 1) / 2
            matrix = np.array([[across, 0, left], [0, down, top]])
            image = cv2.warpAffine(plane, matrix, part, None, flags, border, (black,))
            warped.append(np.asarray(image, np.uint8))
        return replace(self, yuv=tuple(warped))


def sizes(size: tuple[int, int]) -> tuple[tuple[int, int], ...]:
    """The width and height of each plane of a picture."""
    half = (size[0] + 1) // 2, (size[1] + 1) // 2
    return size, half, half
