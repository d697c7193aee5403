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
NECK, WAIST, ANKLE = 0.15, 0.5, 0.94
"""In fractions of a standing person's height, from the top."""
LOOKALIKES = 24
"""How many of the nearest in colour count as someone's look-alikes."""
SKIN = (50, 137, 85), (255, 175, 125)
"""Bounds in YCrCb. Dyes leave such pixels alone, so that sleeves and long hair still show."""
SHADING = 0.07
"""The deviation of the logarithm of the light on a figure, and again of that on each part of it."""


@dataclass(frozen=True)
class Person:
    cutout: int
    dyes: tuple[Floats | None, ...] = (None, None, None)
    """A colour matrix or none for the head, the clothes above the waist, and those below."""


def dye(rng: Generator, part: int) -> Floats:
    """Darkens or lightens the head. Clothes change hue, or turn nearly plain and mostly sober."""
    matrix = np.eye(4, 5)
    if part == 0:
        matrix[:3] *= rng.uniform(0.25, 0.5) if rng.random() < 0.6 else rng.uniform(1.7, 2.2)
    elif rng.random() < 0.25:
        matrix[:3] = matrix[rng.permutation(3)] * rng.uniform(0.5, 1.2)
    else:
        level = rng.uniform(0.15, 1) ** 2
        pattern = rng.uniform(0.1, 0.6) * min(3 * level, 1)
        denim = part == 2 and rng.random() < 0.3
        tint = rng.normal((0.6, 0.75, 1), 0.04) if denim else 1 - rng.random() ** 2 * rng.random(3)
        matrix[:3, :3] = tint[:, None] * pattern / 3
        matrix[:3, 4] = tint * level * 230 * (1 - pattern)
    return matrix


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
        chances = (0.1, 1, 1) if rng.random() < 0.35 else (0.1, 0.2, 0.2)
        dyes = (dye(rng, part) if rng.random() < c else None for part, c in enumerate(chances))
        return Person(int(rng.integers(len(self))), tuple(dyes))

    def lookalike(self, person: Person, rng: Generator) -> Person:
        """Someone else in the same dyes or like colours, or a twin who differs in one part."""
        near = self._lookalikes[person.cutout]
        if len(near) and rng.random() < 0.8:
            near = near if any(d is None for d in person.dyes[1:]) else np.arange(len(self))
            return Person(int(rng.choice(near[near != person.cutout])), person.dyes)
        dyes, part = list(person.dyes), int(rng.integers(3))
        dyes[part] = dye(rng, part) if part or dyes[0] is None else None
        return Person(person.cutout, tuple(dyes))

    def figure(self, person: Person, rng: Generator) -> Image:
        """An RGBA picture of the person, from head to foot, in a random pose and light."""
        figure = self._posed(person.cutout, int(rng.integers(POSES)))
        figure = figure[:, :: rng.choice((-1, 1))].copy()
        bands = np.split(figure, [round(part * len(figure)) for part in (NECK, WAIST, ANKLE)])
        for band, matrix in zip(bands, person.dyes, strict=False):
            if matrix is not None:
                bare = cv2.inRange(cv2.cvtColor(band, cv2.COLOR_RGB2YCrCb), *np.array(SKIN))
                dyed = cv2.transform(band, matrix)
                band[:] = dyed if band is bands[0] else cv2.copyTo(band, bare, dyed)
        light = np.ones((3, 2, 4), np.float32)
        light[..., :3] = np.exp(rng.normal(rng.normal(0, SHADING), SHADING, (3, 2, 1)))
        lit = cv2.multiply(figure, cv2.resize(light, figure.shape[1::-1]), dtype=cv2.CV_8U)
        return np.asarray(lit, np.uint8)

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
        image[..., :3] = image[solid][nearest.astype(int) - 1, :3]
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
