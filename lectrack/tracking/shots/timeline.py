"""What the camera and the recorder did, as far as the video has been read."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lectrack.geometry import Box, Floats

FROZEN_SECONDS = 5.0
"""Nobody holds perfectly still for this long."""


class Cut(NamedTuple):
    before: int
    after: int
    """The samples on either side of it."""
    frame: int
    """The first of the new shot."""


class Layout(NamedTuple):
    """What the picture shows, from a frame until the next layout."""

    frame: int
    pane: Box
    """The part of the frame that a camera fills."""
    graphics: bool
    """The pane is no camera's picture either, but a slide, a title or black."""


class Pause(NamedTuple):
    """Samples between which nothing moves, and in how many steps not even the noise does."""

    first: int
    last: int
    steps: int
    repeats: int


@dataclass
class Timeline:
    cuts: list[Cut] = field(default_factory=list)
    pans: list[tuple[int, int]] = field(default_factory=list)
    """The samples between which the camera moves."""
    damaged: list[tuple[int, int]] = field(default_factory=list)
    """Frames, start and stop."""
    layouts: list[Layout] = field(default_factory=list)
    pauses: list[Pause] = field(default_factory=list)
    first: int = 0
    last: int = 0
    """The first and the latest sample."""

    def shot_of(self, frame: int) -> int:
        return bisect_right(self.cuts, frame, key=lambda cut: cut[-1])

    def shot_around(self, frame: int) -> tuple[int, int]:
        """The first and the last sample of a frame's shot."""
        shot = self.shot_of(frame)
        last = self.cuts[shot][0] if shot < len(self.cuts) else self.last
        return self.cuts[shot - 1][1] if shot else self.first, last

    def layout_at(self, frame: int) -> Layout:
        return self.layouts[max(bisect_right(self.layouts, frame, key=lambda it: it.frame) - 1, 0)]

    @property
    def aspect(self) -> float:
        """The frame's height. The video opens with no pane but the frame."""
        return self.layouts[0].pane.h

    def camera_seconds(self, times: Floats) -> float:
        """For how long the picture is a camera's."""
        edges = times[[*(layout.frame for layout in self.layouts), self.last]]
        return float(np.diff(edges) @ [not layout.graphics for layout in self.layouts])

    def frozen(self, times: Floats) -> list[tuple[int, int]]:
        """The first and last sample of each long pause in which one picture is repeated."""
        return [
            (pause.first, pause.last)
            for pause in self.pauses
            if times[pause.last] - times[pause.first] >= FROZEN_SECONDS
            and 2 * pause.repeats > pause.steps
        ]
