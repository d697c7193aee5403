"""One attempt to link the known people to those detected at the end of a window.

The known ones are carried forwards by optical flow (TRTrack's neighbour tracklets), the detected
ones backwards (its candidate tracklets), and the two sets are matched by their mean IoU.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lectrack.geometry import Flags, Floats, iou
from lectrack.tracking.flow import camera_path, carry, centres, coast, stirring, velocity
from lectrack.tracking.matching import match, mean_iou
from lectrack.tracking.observer import People
from lectrack.tracking.samples import Window
from lectrack.tracking.tracklet import Tracklet

FAR_MATCH, NEAR_MATCH = 0.35, 0.15
"""The least mean IoU of a match across several samples, and across one."""
SHRUNK = 1 / 3
"""A box with less than this share of a person's usual area is at most a scrap of them."""
STAYED_IOU = 0.5
"""A detection that overlaps somebody seated by this much has not moved, and needs no flow."""
WALKING = 0.1
"""Body heights per second."""
LOOK_SHARPNESS = 4.0
"""When people compete for a detection, an edge is weighed by exp(-this × distance of looks)."""


@dataclass
class Trial:
    """Paths are shaped (people, samples, 4). Rows are tracklets, and columns are detections."""

    window: Window
    tracklets: list[Tracklet]
    people: People
    forwards: Floats
    backwards: Floats

    @classmethod
    def of(
        cls,
        window: Window,
        tracklets: list[Tracklet],
        people: People,
        forwards: Floats | None = None,
        backwards: Floats | None = None,
    ) -> "Trial":
        """Paths that a longer window has worked out already can be passed in."""
        seated = np.array([tracklet.seated for tracklet in tracklets], bool)
        if forwards is None:
            boxes, velocities = _motion(tracklets)
            seen = np.array([t.last.frame == window[0].frame.index for t in tracklets], bool)
            seen &= ~seated
            forwards = coast(window, boxes, velocities * ~seated[:, None])
            forwards[seen] = carry(window, boxes[seen], velocities[seen])
        if backwards is None:
            found = people.found.xywh
            guesses = np.zeros((len(found), 2))
            if len(window) > 1 and tracklets:
                arrivals = iou(forwards[:, None, -1], found)
                nearest = velocity(window, forwards)[arrivals.argmax(axis=0)]
                guesses = np.where(arrivals.max(axis=0)[:, None] > NEAR_MATCH, nearest, 0)
            afoot = iou(forwards[seated, None, -1], found).max(axis=0, initial=0) < STAYED_IOU
            backwards = coast(window, found, 0 * guesses)
            backwards[..., :2] -= camera_path(window)[-1]
            backwards[afoot] = carry(window, found[afoot], guesses[afoot], backwards=True)
        return cls(window, tracklets, people, forwards, backwards)

    @cached_property
    def weights(self) -> Floats:
        usual = np.array([tracklet.usual_box.area for tracklet in self.tracklets])
        fits = self.people.found.xywh[:, 2:].prod(axis=1) > SHRUNK * usual[:, None]
        weights = mean_iou(self.forwards, self.backwards)
        if len(self.window) > 2:
            return np.where(fits & (weights >= FAR_MATCH), weights, 0)
        # Flow fails on the small, the quick and the hidden; over one step, momentum also tells.
        kept_going = iou(
            coast(self.window, *_motion(self.tracklets))[:, None, -1], self.people.found.xywh
        )
        weights = (2 * np.maximum(weights, kept_going) + np.minimum(weights, kept_going)) / 3
        return np.where(fits & (weights >= NEAR_MATCH), weights, 0)

    @cached_property
    def pairs(self) -> dict[int, int]:
        edges = self.weights > 0
        contested = edges & ((edges.sum(axis=0) > 1) | (edges.sum(axis=1) > 1)[:, None])
        weighed = self.weights * self.people.found.score
        for row, column in zip(*np.nonzero(contested & self.moving[:, None]), strict=True):
            if not self.tracklets[row].seated:
                weighed[row, column] *= np.exp(-LOOK_SHARPNESS * self.unlikeness(row, column))
        # Those whose look was not compared are handicapped as much as a fair match would be.
        weighed[[tracklet.seated for tracklet in self.tracklets]] *= 0.5
        return match(weighed)

    @cached_property
    def newcomers(self) -> list[int]:
        return [column for column in self.people.sure if column not in self.pairs.values()]

    @cached_property
    def stirring(self) -> Flags:
        """For each tracklet and step, whether anything moved in its box."""
        return stirring(self.window, self.forwards)

    @property
    def moving(self) -> Flags:
        return np.asarray(self.stirring.any(axis=1))

    @cached_property
    def walking(self) -> Flags:
        travel = np.ptp(centres(self.window, self.forwards), axis=1).max(axis=1)
        seconds = self.window[-1].frame.time - self.window[0].frame.time
        return np.asarray(travel > WALKING * seconds * self.forwards[:, 0, 3])

    def unlikeness(self, row: int, column: int) -> float:
        """The distance from a detection's look to the nearest of a tracklet's recent good ones."""
        views = sorted(self.tracklets[row].views[-8:], key=lambda view: view.quality)[-4:]
        looks = np.array([view.look for view in views], np.float32)
        return 1 - float((looks @ self.people.view(column).look).max())

    def path(self, row: int) -> Floats:
        """Of a matched tracklet. Each way is bent to meet its far end, and trusted near its own."""
        forwards, backwards = self.forwards[row], self.backwards[self.pairs[row]]
        times = np.array([sample.frame.time for sample in self.window])
        late = ((times - times[0]) / (times[-1] - times[0]))[:, None]
        forwards_bent = forwards + late * (backwards[-1] - forwards[-1])
        backwards_bent = backwards + (1 - late) * (forwards[0] - backwards[0])
        return np.asarray((1 - late) * forwards_bent + late * backwards_bent)


def _motion(tracklets: list[Tracklet]) -> tuple[Floats, Floats]:
    boxes, velocities = [t.box for t in tracklets], [t.velocity for t in tracklets]
    return np.reshape(boxes, (-1, 4)), np.reshape(velocities, (-1, 2))
