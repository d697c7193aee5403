"""What the camera and the recorder did, as far as the video has been read."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lectrack.geometry import Box, Flags, Floats
from lectrack.tracking.arrays import Array
from lectrack.tracking.shots.panes import bounds_of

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
    views: list[Array] = field(default_factory=list)
    """How each shot opens: 1 for each cell of a coarse grid that is lighter than most, else -1."""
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

    def pane_of(self, frame: int, box: Box) -> Box:
        return bounds_of(box, self.layout_at(frame).pane, self.layouts[0].pane)

    def same_setup(self, shots: Collection[int]) -> Flags:
        """Which shots show the view that any of these does: three cells in four agree."""
        views = np.array(self.views, np.float32)
        alike = (views @ views[list(shots)].T).max(axis=1) > views.shape[1] / 2
        return np.asarray(alike | np.isin(np.arange(len(views)), list(shots)))

    @property
    def aspect(self) -> float:
        """The frame's height. The video opens with no pane but the frame."""
        return self.layouts[0].pane.h

    def camera_seconds(self, times: Floats) -> float:
        """For how long the picture is a camera's."""
        edges = times[[*(layout.frame for layout in self.layouts), self.last]]
        return float(np.diff(edges) @ [not layout.graphics for layout in self.layouts])

    def frozen(self, times: Floats) -> Flags:
        """The frames of each long pause in which one picture is repeated."""
        frozen = np.zeros(len(times), bool)
        for first, last, steps, repeats in self.pauses:
            if times[last] - times[first] >= FROZEN_SECONDS and 2 * repeats > steps:
                frozen[first + 1 : None if last == self.last else last + 1] = True
        return frozen
