"""From a decoded frame to the picture that a player shows, at the size asked for."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Self

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from lectrack.geometry import Image
from lectrack.video.planes import BT601, Planes, sizes

PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (411, 420, 422, 440, 444)}
RGB_SPACE = 0
"""FFmpeg's number for the colour space of pictures that are not YUV."""
OTHER_THAN_BT601 = (1, 4, 7, 9)
CONVERTIBLE = (RGB_SPACE, 2, BT601, 6, *OTHER_THAN_BT601)
"""The colour spaces that it can convert from. A file that names another is taken for BT.709."""

_per_thread = threading.local()


@dataclass(frozen=True)
class Display:
    """How stored pictures are turned and stretched for showing."""

    width: int
    height: int
    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: av.AVRational) -> Self:
        width, height = max(round(frame.width * float(pixel_aspect or 1)), 1), frame.height
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        if abs(b) > abs(a):
            return cls(height, width, True, c < 0, b < 0)
        return cls(width, height, False, a < 0, d < 0)

    def stored_size(self, width: int | None) -> tuple[int, int]:
        """The size to scale to, before turning, for a picture shown `width` wide."""
        width = width or self.width
        height = max(round(self.height * width / self.width), 1)
        return (height, width) if self.transposed else (width, height)

    def upright(self, image: Image) -> Image:
        if self.transposed:
            image = np.asarray(cv2.transpose(image))
        if self.mirrored:
            image = np.asarray(cv2.flip(image, 1))
        return np.asarray(cv2.flip(image, 0)) if self.upside_down else image


class Pyramid:
    """Scales an image by halving it first, which is quick and keeps fine patterns from aliasing."""

    def __init__(self, image: Image) -> None:
        self._levels = [image]

    def scaled(self, size: tuple[int, int]) -> Image:
        """The image at a width and height. It may share memory with the original."""
        image, depth = self._levels[0], 0
        while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
            depth += 1
            if depth == len(self._levels):
                self._levels.append(_resized(image, (image.shape[1] // 2, image.shape[0] // 2)))
            image = self._levels[depth]
        return image if image.shape[1::-1] == size else _resized(image, size)


class Picture:
    """A `Frame` from PyAV. Planes are scaled first, so that few pixels need converting."""

    def __init__(self, index: int, time: float, frame: av.VideoFrame, display: Display) -> None:
        self.index, self.time = index, time
        self._frame, self._display = frame, display
        if frame.colorspace not in CONVERTIBLE:
            frame.colorspace = 1
        self._planes: list[Pyramid] = []

    def rgb(self, width: int | None = None) -> Image:
        size, frame = self._display.stored_size(width), self._frame
        if size != (frame.width, frame.height) or frame.interlaced_frame:
            frame = av.VideoFrame(*size, "yuv420p")
            for plane, pyramid in zip(frame.planes, self._pyramids(), strict=True):
                pixels(plane)[:] = pyramid.scaled((plane.width, plane.height))
            frame.colorspace = self._frame.colorspace
            frame.color_range = ColorRange.JPEG if self._full_range else ColorRange.MPEG
        return self._display.upright(_to_rgb(frame))

    def grey(self, width: int | None = None) -> Image:
        luma = self._pyramids()[0].scaled(self._display.stored_size(width))
        return self._display.upright(np.asarray(cv2.LUT(luma, _luma_to_grey(self._full_range))))

    def planes(self, width: int | None = None) -> Planes:
        parts = zip(self._pyramids(), sizes(self._display.stored_size(width)), strict=True)
        yuv = [self._display.upright(pyramid.scaled(size)) for pyramid, size in parts]
        if self._full_range:
            yuv = [
                np.asarray(cv2.convertScaleAbs(plane, alpha=levels / 255, beta=16))
                for plane, levels in zip(yuv, (219, 224, 224), strict=True)
            ]
        space = self._frame.colorspace
        return Planes(tuple(yuv), space if space in OTHER_THAN_BT601 else BT601)

    @property
    def _full_range(self) -> bool:
        return self._frame.color_range == ColorRange.JPEG or "yuvj" in self._frame.format.name

    def _pyramids(self) -> list[Pyramid]:
        if not self._planes:
            field = 2 if self._frame.interlaced_frame else 1
            if self._frame.format.name not in PLANAR:
                space = "ITU601" if self._frame.colorspace == RGB_SPACE else None
                self._frame = self._frame.reformat(
                    format="yuv420p", dst_colorspace=space, dst_color_range="MPEG", threads=1
                )
            self._planes = [Pyramid(pixels(plane)[::field]) for plane in self._frame.planes]
        return self._planes


def pixels(plane: VideoPlane) -> Image:
    return np.asarray(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def _to_rgb(frame: av.VideoFrame) -> Image:
    if not hasattr(_per_thread, "converter"):
        _per_thread.converter = VideoReformatter()
    converted = _per_thread.converter.reformat(
        frame, format="rgb24", src_color_range=frame.color_range, threads=1
    )
    return np.array(converted.to_ndarray(), np.uint8, order="C", copy=converted is frame or None)


def _resized(image: Image, size: tuple[int, int]) -> Image:
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


@cache
def _luma_to_grey(full_range: bool) -> Image:
    levels = np.arange(256) if full_range else (np.arange(256) - 16) * 255 / 219
    return np.asarray(levels.round().clip(0, 255), np.uint8)
