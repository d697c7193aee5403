"""Stages a person among others, and renders any window on the scene straight at crop size."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from lectrack.geometry import Box, Floats, Image
from lectrack.models.crops import Size, crop

EVERYWHERE = Box(-1e5, -1e5, 2e5, 2e5)
SWAY = 0.05
"""How far a photograph is bent, in sizes of its person."""


@dataclass(frozen=True)
class Layer:
    """An RGBA picture, and where it lies in the scene."""

    picture: Image
    place: Box
    is_target: bool = False


@dataclass(frozen=True)
class Camera:
    """What all the views of one sample have in common."""

    colour: Floats
    blur: float
    """The deviation of a Gaussian, in pixels of the crop."""

    @classmethod
    def random(cls, rng: Generator) -> Camera:
        saturation, contrast = rng.uniform(0.45, 1.15), rng.uniform(0.6, 1.1)
        mix = (
            (saturation * np.eye(3) + (1 - saturation) / 3) * contrast * rng.normal(1, 0.05, (3, 1))
        )
        haze = np.full((3, 1), max(1 - contrast, 0) * rng.uniform(0, 150))
        if rng.random() < 0.15:  # Other hues, since the data has so few people.
            mix = mix[:, rng.permutation(3)]
        blur = rng.uniform(0, 0.9) if rng.random() < 0.8 else rng.uniform(0.9, 1.5)
        return cls(np.hstack([mix, haze]), blur)

    def another(self, rng: Generator) -> Camera:
        """A second camera in the room, with its own white balance, saturation and sharpness."""
        saturation = math.exp(rng.normal(0, 0.2))
        balance = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.normal(1, 0.05, (3, 1))
        colour = balance @ self.colour * math.exp(rng.normal(0, 0.15))
        return Camera(colour + np.eye(1, 4, 3) * rng.normal(0, 8), rng.uniform(0, 1.2))

    def expose(self, image: Image, rng: Generator) -> Image:
        """The picture under light of its own: now and then the room is dimmed, and grainy."""
        dimmed = rng.random() < 0.08
        gain = rng.uniform(0.3, 0.7) if dimmed else math.exp(rng.normal(0, 0.11))
        lit = cv2.transform(image, self.colour * gain * rng.normal(1, 0.025, (3, 1)))
        if dimmed:
            lit = cv2.add(lit, rng.integers(-6, 7, lit.shape, np.int16), dtype=cv2.CV_8U)
        blur = self.blur * math.exp(rng.normal(0, 0.35))
        return np.asarray(cv2.GaussianBlur(lit, (5, 5), blur) if blur > 0.4 else lit, np.uint8)


@dataclass
class Scene:
    backdrop: Image
    place: Box
    """Where the backdrop lies. It is mirrored beyond that."""
    box: Box
    """The part of the subject that is in view."""
    frame: Box = EVERYWHERE
    """All outside it is black."""
    layers: list[Layer] = field(default_factory=list)
    others: list[Box] = field(default_factory=list)

    def render(
        self, window: Box, size: Size, camera: Camera, rng: Generator
    ) -> tuple[Image, Floats]:
        """The picture, and how much of each pixel is the cut-out marked as the target."""
        source = _within(window, self.place, self.backdrop.shape[1::-1])
        canvas = crop(self.backdrop, source, size, cv2.BORDER_REFLECT)
        mask = np.zeros(canvas.shape[:2], np.float32)
        for layer in self.layers:
            _paste(canvas, mask, layer, _within(layer.place, window, size))
        x, y, w, h = _within(self.frame, window, size).clipped(*size)
        seen = np.s_[round(y) : round(y + h), round(x) : round(x + w)]
        image, seen_mask = np.zeros_like(canvas), np.zeros_like(mask)
        image[seen], seen_mask[seen] = camera.expose(canvas, rng)[seen], mask[seen]
        return image, seen_mask


def overlap(box: Box, frame: Box) -> Box:
    return box.moved(-frame.x, -frame.y).clipped(frame.w, frame.h).moved(frame.x, frame.y)


def jittered(box: Box, rng: Generator, shift: tuple[float, float], scale: float) -> Box:
    """The box moved by `shift` of its sides and scaled by `scale`, as normal deviations."""
    dx, dy, grow, wide, tall = np.clip(rng.normal(size=5), -2.5, 2.5).tolist()
    w = box.w * math.exp(scale * (0.7 * grow + wide))
    h = box.h * math.exp(scale * (0.7 * grow + 0.6 * tall))
    x, y = box.centre
    return Box(x + dx * shift[0] * box.w - w / 2, y + dy * shift[1] * box.h - h / 2, w, h)


def swayed(picture: Image, place: Box, boxes: list[Box], rng: Generator) -> tuple[Image, list[Box]]:
    """A photograph bent a little, so that two views of it cannot be matched pixel for pixel."""
    coarse = rng.normal(0, SWAY * math.sqrt(boxes[0].area), (6, 6, 2)).astype(np.float32)
    height, width = picture.shape[:2]
    shift = cv2.resize(coarse, (width, height))
    bent = cv2.remap(
        picture,
        shift * (width / place.w),
        None,
        cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP,
        None,
        cv2.BORDER_REFLECT,
    )

    def moved(x: float, y: float) -> Floats:
        row, column = (
            np.array([y / place.h, x / place.w]).clip(0, 0.999) * (height, width)
        ).astype(int)
        return np.asarray(np.array([x, y]) - shift[row, column])

    def followed(box: Box) -> Box:
        x, y = box.centre
        left, right = (moved(side, y)[0] for side in (box.x, box.x + box.w))
        top, bottom = (moved(x, side)[1] for side in (box.y, box.y + box.h))
        return overlap(
            Box(left, top, max(right - left, box.w / 2), max(bottom - top, box.h / 2)), place
        )

    return np.asarray(bent, np.uint8), [followed(boxes[0]), *boxes[1:]]


def _within(box: Box, window: Box, size: tuple[int, ...]) -> Box:
    """A box of the scene, in the pixels of a picture of the window."""
    sx, sy = size[0] / window.w, size[1] / window.h
    return Box((box.x - window.x) * sx, (box.y - window.y) * sy, box.w * sx, box.h * sy)


def _paste(canvas: Image, mask: Floats, layer: Layer, place: Box) -> None:
    x, y, w, h = place.clipped(canvas.shape[1], canvas.shape[0])
    left, top, right, bottom = int(x), int(y), math.ceil(x + w), math.ceil(y + h)
    if w < 1 or h < 1:
        return
    area = Box(left, top, right - left, bottom - top)
    source = _within(area, place, layer.picture.shape[1::-1])
    patch = crop(layer.picture, source, (right - left, bottom - top))
    alpha = patch[..., 3] * np.float32(1 / 255)
    clear = 1 - alpha
    under = np.s_[top:bottom, left:right]
    canvas[under] = cv2.blendLinear(
        cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB), canvas[under], alpha, clear
    )
    mask[under] = mask[under] * clear + alpha * layer.is_target
