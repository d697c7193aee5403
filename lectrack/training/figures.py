"""Makes many people, in many poses, out of single photographs with an alpha channel."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lectrack.errors import InputError
from lectrack.geometry import Floats, Image

POSES = 12
"""Kept for each cut-out. Each can also be mirrored, stretched and dyed."""
NECK, WAIST = 0.15, 0.5
"""In fractions of a standing person's height, from the top."""
LOOKALIKES = 24
"""How many of the nearest in colour count as someone's look-alikes."""


@dataclass(frozen=True)
class Person:
    cutout: int
    top: Floats | None = None
    """A 3×4 colour matrix for the clothes above the waist."""
    bottom: Floats | None = None


def dye(rng: Generator) -> Floats:
    """Changes the hue of clothes, or makes them nearly plain in a sober colour."""
    if rng.random() < 0.4:
        return np.hstack([np.eye(3)[rng.permutation(3)] * rng.uniform(0.6, 1.2), np.zeros((3, 1))])
    pattern = rng.uniform(0.1, 0.5)
    colour = rng.uniform(0.1, 1) ** 1.5 * 230 * (1 - rng.random() ** 2 * rng.random(3))
    return np.hstack([np.full((3, 3), pattern / 3), colour[:, None] * (1 - pattern)])


class Wardrobe:
    def __init__(self, paths: list[Path], height: int) -> None:
        self._cutouts = [_read(path, height) for path in paths]
        colours = np.array([_band_colours(cutout) for cutout in self._cutouts])
        self._lookalikes = [
            np.argsort(np.abs(colours - own).sum(1))[1 : LOOKALIKES + 1] for own in colours
        ]
        self._posed = lru_cache(maxsize=16384)(self._pose)

    def __len__(self) -> int:
        return len(self._cutouts)

    def anyone(self, rng: Generator) -> Person:
        top, bottom = (dye(rng) if rng.random() < 0.3 else None for _ in range(2))
        return Person(int(rng.integers(len(self))), top, bottom)

    def lookalike(self, person: Person, rng: Generator) -> Person:
        """Someone else in similar colours."""
        near = self._lookalikes[person.cutout]
        if not len(near):
            return Person(person.cutout, dye(rng), dye(rng))
        top, bottom = (d if rng.random() < 0.6 else None for d in (person.top, person.bottom))
        return Person(int(near[rng.integers(len(near))]), top, bottom)

    def figure(self, person: Person, rng: Generator) -> Image:
        """An RGBA picture of the person, from head to foot, in a random pose."""
        figure = self._posed(person.cutout, int(rng.integers(POSES)))
        figure = cv2.flip(figure, 1) if rng.random() < 0.5 else figure.copy()
        neck, waist, ankle = (round(part * len(figure)) for part in (NECK, WAIST, 0.94))
        for part, matrix in (
            (figure[neck:waist], person.top),
            (figure[waist:ankle], person.bottom),
        ):
            if matrix is not None:
                keeping_alpha = np.zeros((4, 5))
                keeping_alpha[:3, :3], keeping_alpha[:3, 4] = matrix[:, :3], matrix[:, 3]
                keeping_alpha[3, 3] = 1
                part[:] = cv2.transform(part, keeping_alpha)
        return np.asarray(figure, np.uint8)

    def _pose(self, cutout: int, pose: int) -> Image:
        rng = np.random.default_rng([cutout, pose])
        figure = self._cutouts[cutout]
        if pose % 2:
            figure = _turned(figure, rng)
        return _bent(figure, rng, stride=pose % 3 == 2) if pose else figure


def _read(path: Path, height: int) -> Image:
    """The cut-out, with its colours spread over what is transparent."""
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if (
        image is None
        or image.shape[2:] != (4,)
        or image.dtype != np.uint8
        or image[..., 3].max() < 128
    ):
        raise InputError(f"{path} is not an 8-bit picture of a person with an alpha channel")
    image = _trimmed(np.asarray(cv2.cvtColor(image, cv2.COLOR_BGRA2RGBA), np.uint8))
    size = max(round(image.shape[1] * height / image.shape[0]), 4), height
    solid = cv2.erode(image[..., 3], np.ones((3, 3), np.uint8)) > 200
    if solid.any():
        _, nearest = cv2.distanceTransformWithLabels(
            (~solid).astype(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        image[..., :3] = image[solid][nearest - 1, :3]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def _trimmed(figure: Image) -> Image:
    x, y, w, h = cv2.boundingRect((figure[..., 3] > 100).astype(np.uint8))
    return np.ascontiguousarray(figure[y : y + h, x : x + w]) if w else figure


def _band_colours(figure: Image) -> Floats:
    """The mean colour of the chest, the belly and the legs."""
    bands = np.split(figure, [round(part * len(figure)) for part in (NECK, 0.33, WAIST)])[1:]
    return np.concatenate(
        [cv2.mean(band, np.ascontiguousarray(band[..., 3]))[:3] for band in bands]
    )


def _turned(figure: Image, rng: Generator) -> Image:
    """A guess at the back or the side: hair covers the face, and the coat what it left open."""
    height, width = figure.shape[:2]
    solid = figure[..., 3] > 100
    left, right = solid.argmax(1), width - 1 - solid[:, ::-1].argmax(1)
    middle, half = ((left + right) / 2)[:, None], ((right - left) / 2 + 1)[:, None]
    middle, half = (cv2.blur(line, (1, 9)) for line in (middle, half))
    across = (np.arange(width) - middle) / half
    y = np.broadcast_to(np.arange(height, dtype=float)[:, None], across.shape)
    fold, axis = rng.uniform(0.15, 0.55), rng.uniform(-0.6, 0.6)
    across = np.where(across < axis, -1, 1) * (
        fold + (0.9 - fold) * np.abs(across - axis) / (1 + abs(axis))
    )
    hair = (y < 0.13 * height) & (np.arange(width) > middle + rng.choice([-9, -9, 0]) * half)
    x = np.where(y > 0.13 * height, middle + across * half, np.arange(width))
    x = np.where(hair, middle[3] + (x - middle) * 0.5, x)
    y = np.where(hair, 0.01 * height + y * 0.15, y)
    turned = cv2.remap(
        figure,
        x.astype(np.float32),
        y.astype(np.float32),
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REPLICATE,
    )
    turned[..., 3] = figure[..., 3]
    return np.asarray(turned, np.uint8)


def _bent(figure: Image, rng: Generator, stride: bool) -> Image:
    """The figure leaning and warped, and with `stride` its legs apart."""
    height, width = figure.shape[:2]
    margin = height // 4
    size = width + 2 * margin, height
    sway = rng.normal(0, 0.011, (5, 4, 2)) + rng.normal(0, 0.01, (5, 1, 2))
    sway[..., 0] += rng.normal(0, 0.035) * np.linspace(-1, 1, 5)[:, None]
    sway[[0, -1], :, 1] = 0
    shift = cv2.resize(sway * height, size, interpolation=cv2.INTER_CUBIC)
    y, x = np.mgrid[:height, -margin : width + margin] + shift.transpose(2, 0, 1)[::-1]
    if stride:
        crotch = np.average(np.arange(width), weights=figure[height // 2 :, :, 3].sum(0) + 1e-3)
        spread = np.maximum(y - 0.55 * height, 0) * rng.uniform(0.1, 0.45)
        aside = np.abs(x - crotch) - spread
        x = np.where(aside < -0.15 * spread, -9, crotch + np.sign(x - crotch) * aside)
    padded = np.pad(figure, ((0, 0), (1, 1), (0, 0)), mode="edge")
    padded[:, [0, -1], 3] = 0
    maps = (x + 1).astype(np.float32), y.astype(np.float32)
    bent = cv2.remap(padded, *maps, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return _trimmed(np.asarray(bent, np.uint8))
