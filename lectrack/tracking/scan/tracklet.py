"""One person, for as long as they can be followed without doubt."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lectrack.geometry import Box
from lectrack.tracking.arrays import Array

MAX_OBSERVATIONS = 48
"""Kept of a tracklet that is followed closely. Others keep a sixth as many."""


class Point(NamedTuple):
    frame: int
    time: float
    box: Box
    score: float
    observed: bool
    """A network found the box on this frame; optical flow carried the others."""
    detected: bool = False
    """That network was the detector, and not the learned tracker."""


def box_at(points: list[Point], time: float) -> Box:
    """Interpolated between the points on either side of a time."""
    after = bisect_left(points, time, key=lambda point: point.time)
    near = points[max(after - 1, 0) : after + 1]
    times, sides = [point.time for point in near], zip(*(point.box for point in near), strict=True)
    return Box(*(float(np.interp(time, times, side)) for side in sides))


@dataclass
class Observation:
    """How a person looked on one frame."""

    frame: int
    time: float
    box: Box
    embedding: Array
    setting: Array
    """The picture's colours on a coarse grid. They change with the camera's set-up."""
    light: float
    """The log of how much brighter the view is than it first was."""
    quality: float
    """From 0, hidden or half out of the pane, to 1."""
    crowd: int
    """How many others were detected on the frame."""


class Motion(NamedTuple):
    """How a person moved in the time up to a frame."""

    frame: int
    steady_seconds: float
    """In which the box, or else its surroundings, lay still."""
    restless_seconds: float
    """The part of those in which something moved in the box."""
    shift: float
    """Sideways against the background, in body heights."""
    deformation: float | None
    """See `flow.deformation`. It is measured only on those who are followed closely."""


class PointSeries:
    """What a tracklet and its segments share: points in the order of time."""

    points: list[Point]

    @property
    def first(self) -> Point:
        return self.points[0]

    @property
    def last(self) -> Point:
        return self.points[-1]

    @property
    def seconds(self) -> float:
        return self.last.time - self.first.time


@dataclass(eq=False)
class Tracklet(PointSeries):
    id: int
    points: list[Point]
    box: Box
    """Where the person is now: the last point, or a guess if they have been missed since."""
    pane: Box
    """The pane in which they were last seen."""
    velocity: tuple[float, float] = (0.0, 0.0)
    observations: list[Observation] = field(default_factory=list)
    motions: list[Motion] = field(default_factory=list)
    crossings: list[int] = field(default_factory=list)
    """The frames after which it may have changed hands: it met somebody."""
    leaps: list[int] = field(default_factory=list)
    """The frames after which its size leapt."""
    misses: list[int] = field(default_factory=list)
    """The frames after which it was looked for in vain, before it was found again."""
    followed: bool = False
    """Whether it is followed closely just now, as somebody who stands out."""
    coasted_seconds: float = 0.0
    """For how long it was not."""
    template: Array | None = None
    """For the learned tracker, while the tracklet lasts."""
    continues: int | None = None
    """The earlier tracklet that DeepSORT takes for the same person."""
    backtracked: list[tuple[int, float]] = field(default_factory=list)
    """Earlier tracklets, each with the tracker's confidence, less λ, that this is that person."""

    @property
    def usual_box(self) -> Box:
        """Of the latest few boxes, the one of median height."""
        boxes = sorted((point.box for point in self.points[-9:]), key=lambda box: box.h)
        return boxes[len(boxes) // 2]

    @property
    def lifeless(self) -> bool:
        """It has been watched by a steady camera, and has hardly ever moved."""
        steady = sum(motion.steady_seconds for motion in self.motions[-32:])
        restless = sum(motion.restless_seconds for motion in self.motions[-32:])
        return restless < min(steady / 5, 2) and steady > min(self.seconds / 2, 2)

    def observe(self, observation: Observation) -> None:
        """When there are too many, forget the one nearest in time to its neighbours."""
        self.observations.append(observation)
        if len(self.observations) > MAX_OBSERVATIONS // (1 if self.followed else 6):
            spacing = np.diff([it.frame for it in self.observations])
            del self.observations[1 + int((spacing[:-1] + spacing[1:]).argmin())]
