"""Relights a picture before people are embedded, so that the light changes nobody."""

from dataclasses import dataclass

import cv2
import numpy as np

from lectrack.geometry import Box, Floats, Image
from lectrack.models.appearance import WHITE
from lectrack.tracking.arrays import Array
from lectrack.tracking.shots.samples import Sample
from lectrack.video.changes import CUT_CONTINUITY, edge_correlation, part_of

DIMMED = 1.5
"""The ratio of brightness from which the light counts as changed."""
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
"""From RGB to lightness, red against blue, and purple against green."""


@dataclass
class Lighting:
    """The view as it was first lit."""

    thumbnail: Array
    brightness: float
    moments: Array
    """The mean and the deviation of the camera's pixels on each opponent axis, once relit."""

    @classmethod
    def of(cls, sample: Sample) -> Lighting:
        pixels = _camera_pixels(sample)
        return cls(sample.thumbnail, _brightness(sample), _moments(pixels * _gain(pixels)))

    def change_in(self, sample: Sample) -> float:
        """The log of how much brighter a sample shows the same view, or 0 if it does not."""
        change = float(np.log(_brightness(sample) / self.brightness))
        return change if abs(change) > np.log(DIMMED) and self.shows(sample) else 0.0

    def shows(self, sample: Sample) -> bool:
        return edge_correlation(self.thumbnail, sample.thumbnail) > CUT_CONTINUITY


def relighting(sample: Sample, known: Lighting | None) -> Floats:
    """The colour matrix, for `cv2.transform`, that relights the sample's pictures.

    White is set by the camera's part of the picture, whatever a slide shows. Where the lights
    have changed, the colours are instead brought back by Reinhard's colour transfer.
    """
    pixels = _camera_pixels(sample)
    if not (known and known.change_in(sample)):
        return np.eye(3, 4) * _gain(pixels)
    mean, deviation = _moments(pixels)
    scale = (known.moments[1] / deviation).clip(0.5, 2)
    offset = OPPONENT.T @ (known.moments[0] - scale * mean)
    return np.column_stack([OPPONENT.T * scale @ OPPONENT, offset])


def setting(image: Image, pane: Box) -> Floats:
    """The logarithms of a relit pane's colours, on a coarse grid."""
    picture = np.ascontiguousarray(part_of(image[::4, ::4], pane))
    grid = np.asarray(cv2.resize(picture, (4, 3), interpolation=cv2.INTER_AREA), float)
    return np.asarray(np.log(grid.ravel() + 16))


def _camera_pixels(sample: Sample) -> Floats:
    """Some of the shaded ones, or of all if there are next to none."""
    shaded = sample.shaded[::4, ::4]
    small = cv2.resize(sample.rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    small = cv2.resize(small, shaded.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return np.asarray(small[shaded | (shaded.mean() < 0.01)], float)


def _gain(pixels: Floats) -> float:
    return min(WHITE / (float(np.percentile(pixels.mean(axis=1), 90)) + 1), 2)


def _brightness(sample: Sample) -> float:
    """As recorded."""
    return float(np.median(sample.frame.grey(sample.thumbnail.shape[1]))) + 1


def _moments(pixels: Floats) -> Floats:
    axes = pixels @ OPPONENT.T
    return np.array([axes.mean(axis=0), axes.std(axis=0) + 1])
