"""One person, for as long as they can be followed without doubt."""

import base64
import io
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from lectrack.geometry import Box, Floats

USUAL_POINTS = 9
MAX_VIEWS = 48


def _encode(array: Floats) -> str:
    np.save(file := io.BytesIO(), array)
    return base64.b64encode(file.getvalue()).decode()


Vector = Annotated[
    Floats,
    PlainValidator(lambda text: np.load(io.BytesIO(base64.b64decode(text)))),
    PlainSerializer(_encode),
]
"""An array that can stand in a checkpoint."""


class Point(NamedTuple):
    frame: int
    time: float
    box: Box
    score: float
    observed: bool
    """A network found the box on this frame; optical flow carried the others."""


def box_at(points: list[Point], time: float) -> Box:
    """The box of the point nearest in time."""
    after = bisect_left(points, time, key=lambda point: point.time)
    return min(points[max(after - 1, 0) : after + 1], key=lambda p: abs(p.time - time)).box


@dataclass
class View:
    """How a person looked on one frame."""

    frame: int
    time: float
    box: Box
    look: Vector
    quality: float
    """From 0, hidden or half out of the frame, to 1."""
    stature: float
    """From 0, a seated student, to 1."""


@dataclass(eq=False)
class Tracklet:
    id: int
    points: list[Point]
    box: Box
    """Where the person is now: the last point, or a guess if they have been missed since."""
    velocity: tuple[float, float] = (0.0, 0.0)
    views: list[View] = field(default_factory=list)
    crossings: list[int] = field(default_factory=list)
    """The frames after which it may have changed hands: it met somebody, or its size leapt."""
    span: tuple[float, float] = (1e9, -1e9)
    """The leftmost and rightmost place of its centre, with the camera's motion taken out."""
    watched: bool = False
    """Whether it was followed closely, as somebody who might be the teacher."""
    continues: int | None = None
    """The earlier tracklet that DeepSORT takes for the same person."""
    restless_seconds: float = 0.0
    """For how long something moved in its box. Nothing does in a picture."""
    backtracked: list[float] = field(default_factory=list)
    """The tracker's confidence that this is the teacher, each time it was asked."""

    @property
    def first(self) -> Point:
        return self.points[0]

    @property
    def last(self) -> Point:
        return self.points[-1]

    @property
    def seconds(self) -> float:
        return self.last.time - self.first.time

    @property
    def seated(self) -> bool:
        """One of the audience, who can be taken to stay where they are."""
        return not (self.watched or self.views[-1].stature or self.walked)

    @property
    def own_views(self) -> list[View]:
        """The views since it last may have changed hands."""
        since = self.crossings[-1] if self.crossings else -1
        return [view for view in self.views if view.frame > since]

    @property
    def usual_box(self) -> Box:
        """Of the latest few boxes, the one of median height."""
        boxes = sorted((point.box for point in self.points[-USUAL_POINTS:]), key=lambda box: box.h)
        return boxes[len(boxes) // 2]

    @property
    def walked(self) -> bool:
        return self.span[1] - self.span[0] > min(self.first.box.w, self.last.box.w)

    def thin_views(self, most: int = MAX_VIEWS) -> None:
        """Forget those nearest in time to their neighbours."""
        while len(self.views) > most:
            spacing = np.diff([view.frame for view in self.views])
            del self.views[1 + int((spacing[:-1] + spacing[1:]).argmin())]
