"""The frames that the method looks at, about five a second."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lectrack.geometry import Flags, Floats, Image
from lectrack.models.appearance import WHITE
from lectrack.tracking.shots.panes import shading
from lectrack.video.base import Frame, Video
from lectrack.video.changes import Change, thumbnail

SAMPLE_SECONDS = 0.2
GREY_WIDTH = 480
"""In pixels. Colour pictures are twice as wide."""


@dataclass(eq=False)
class Sample:
    frame: Frame
    grey: Image
    """Brightened if the room is dark."""
    thumbnail: Floats
    change: Change
    """From the sample before it in its window."""

    @classmethod
    def of(cls, frame: Frame) -> "Sample":
        grey = frame.grey(GREY_WIDTH)
        if (gain := int(_gain(grey, 99))) > 1:
            grey = np.asarray(cv2.convertScaleAbs(grey, alpha=gain))
        small = thumbnail(grey)
        return cls(frame, grey, small, Change(small < 0))

    @cached_property
    def rgb(self) -> Image:
        return colour(self.frame)

    @cached_property
    def high_resolution(self) -> Image:
        return colour(self.frame, zoom=2)

    @cached_property
    def shaded(self) -> Flags:
        return shading(self.grey)

    @property
    def still(self) -> bool:
        change = self.change
        return change.cut is None and not (change.panning or change.changed.any())


def colour(frame: Frame, zoom: int = 1) -> Image:
    """The picture for the networks, relit so that dimming the room changes nobody."""
    image = frame.rgb(2 * GREY_WIDTH * zoom)
    return np.asarray(cv2.convertScaleAbs(image, alpha=_gain(image, 90)))


def frame_alone(video: Video, index: int) -> Frame | None:
    """None if the frame is damaged."""
    frames = list(video.frames(index, index + 1))
    return frames[0] if frames else None


def _gain(image: Image, percentile: float) -> float:
    """What brings a picture's highlights to white, but five at most."""
    few = image[::16, ::16]
    white = np.percentile(few.mean(axis=-1) if few.ndim == 3 else few, percentile)
    return WHITE / max(float(white), WHITE / 5)
