"""The frames that the method looks at, about five a second."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lectrack.geometry import Flags, Floats, Image
from lectrack.models.appearance import WHITE
from lectrack.tracking.shots.panes import SHADING, shading, shows_graphics, whole_frame
from lectrack.video.base import Frame, Video
from lectrack.video.changes import NOISE_LEVELS, PAN_SHARE, THUMBNAIL_WIDTH, Change, thumbnail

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
    def of(cls, frame: Frame) -> Sample:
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

    @cached_property
    def filmed(self) -> Flags:
        """The pixels of the thumbnail that may be a camera's, however small its pane."""
        if not shows_graphics(self.shaded, whole_frame(self.grey)):
            return np.ones(self.thumbnail.shape, bool)
        shares = thumbnail(self.shaded.astype(np.uint8) * 255) / 255
        return np.asarray(cv2.blur(shares, (THUMBNAIL_WIDTH // 12,) * 2) >= SHADING)

    @property
    def still(self) -> bool:
        change = self.change
        return change.cut is None and not (change.panning or change.changed.any())


def samples_from(video: Video, start: int) -> Iterator[Sample]:
    """While slides or a screen hardly change, only their key frames are decoded."""
    count = len(video.info.times)
    frames = video.skim(start, count, SAMPLE_SECONDS)
    while frame := next(frames, None):
        yield (sample := Sample.of(frame))
        while later := _after_quiet_graphics(video, sample):
            yield (sample := later)
            frames = video.skim(sample.frame.index + 1, count, SAMPLE_SECONDS)


def _after_quiet_graphics(video: Video, sample: Sample) -> Sample | None:
    info, index = video.info, sample.frame.index
    if index in info.quiet and not sample.filmed.all():
        key = int(info.keyframes[np.searchsorted(info.keyframes, index, "right")])
        for later in map(Sample.of, video.skim(key, key + 1, SAMPLE_SECONDS)):
            changed = np.abs(later.thumbnail - sample.thumbnail) > NOISE_LEVELS
            if changed.mean() < PAN_SHARE and not (changed & (sample.filmed | later.filmed)).any():
                return later
    return None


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
