"""One attempt to link the known people to those detected at the end of a window.

The known ones are carried forwards by optical flow (TRTrack's neighbour tracklets), the detected
ones backwards (its candidate tracklets), and the two sets are matched by their mean IoU.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lectrack.geometry import Flags, Floats, iou
from lectrack.tracking.scan.flow import (
    camera_path,
    carry,
    centres,
    coast,
    motion_beside,
    stirring,
    velocity,
    within_reach,
)
from lectrack.tracking.scan.matching import match, mean_iou
from lectrack.tracking.scan.observer import Found
from lectrack.tracking.scan.tracklet import Tracklet
from lectrack.tracking.shots.samples import Sample

FAR_MATCH, NEAR_MATCH = 0.35, 0.15
"""The least mean IoU of a match across several samples, and across one."""
SURE_MATCH = 0.5
"""A match of less mean IoU than this is checked on the samples in between."""
SIZE_RATIO = 1.6
"""People whose heights differ by more than this cannot be taken for each other."""
WALKING = 0.1
"""Body heights per second."""
OTHER_PERSON = 0.25
"""Two single embeddings this far apart are more likely two people than one."""
COAST_SECONDS = 1.5
"""How long a tracklet outlives its last detection."""


@dataclass
class WindowMatch:
    """Paths are shaped (people, samples, 4). Rows are tracklets, and columns are detections."""

    window: list[Sample]
    tracklets: list[Tracklet]
    found: Found
    forwards: Floats
    backwards: Floats

    @classmethod
    def of(
        cls,
        window: list[Sample],
        tracklets: list[Tracklet],
        found: Found,
        forwards: Floats | None = None,
        backwards: Floats | None = None,
    ) -> WindowMatch:
        """Paths that a longer window has worked out already can be passed in."""
        seated = np.array([not tracklet.followed for tracklet in tracklets], bool)
        if forwards is None:
            forwards = forward_paths(window, tracklets)
        if backwards is None:
            boxes = found.detections.xywh
            guesses = np.zeros((len(boxes), 2))
            if len(window) > 1 and tracklets:
                arrivals = iou(forwards[:, None, -1], boxes)
                nearest = velocity(window, forwards)[arrivals.argmax(axis=0)]
                guesses = np.where(arrivals.max(axis=0)[:, None] > NEAR_MATCH, nearest, 0)
            afoot = iou(forwards[seated, None, -1], boxes).max(axis=0, initial=0) < SURE_MATCH
            backwards = coast(window, boxes, 0 * guesses)
            backwards[..., :2] -= camera_path(window)[-1]
            backwards[afoot] = carry(window, boxes[afoot], guesses[afoot], backwards=True)
        return cls(window, tracklets, found, forwards, backwards)

    @cached_property
    def weights(self) -> Floats:
        usual = np.array([tracklet.usual_box.area for tracklet in self.tracklets])
        fits = self.found.detections.xywh[:, 2:].prod(axis=1) > usual[:, None] / SIZE_RATIO**2.5
        weights = mean_iou(self.forwards, self.backwards)
        if len(self.window) > 2:
            return np.where(fits & (weights >= FAR_MATCH), weights, 0)
        # Flow fails on the small, the quick and the hidden; over one step, momentum also tells.
        kept_going = iou(
            coast(self.window, *_motion(self.tracklets))[:, None, -1], self.found.detections.xywh
        )
        weights = (2 * np.maximum(weights, kept_going) + np.minimum(weights, kept_going)) / 3
        return np.where(fits & (weights >= NEAR_MATCH), weights, 0)

    @cached_property
    def pairs(self) -> dict[int, int]:
        edges = self.weights > 0
        contested = edges & ((edges.sum(axis=0) > 1) | (edges.sum(axis=1) > 1)[:, None])
        weighed = self.weights * self.found.detections.score
        followed = np.array([tracklet.followed for tracklet in self.tracklets], bool)
        rows, columns = np.nonzero(contested & (self.moving & followed)[:, None])
        self.found.observe(columns.tolist())
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            weighed[row, column] *= np.exp(-self.distance(row, column) / OTHER_PERSON)
        # Those who were not compared are handicapped as much as a fair match would be.
        weighed[~followed] *= 0.5
        return match(weighed)

    @cached_property
    def newcomers(self) -> list[int]:
        return [column for column in self.found.sure if column not in self.pairs.values()]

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

    def distance(self, row: int, column: int) -> float:
        """From a detection's embedding to the nearest of a tracklet's recent good ones."""
        recent = sorted(self.tracklets[row].observations[-8:], key=lambda it: it.quality)[-4:]
        known = np.array([observation.embedding for observation in recent], np.float32)
        return 1 - float((known @ self.found.observe([column])[0].embedding).max())

    @cached_property
    def unexplained(self) -> list[Flags]:
        """For each step, the pixels that changed away from every path."""
        paths = np.vstack([self.forwards, self.backwards[self.found.sure]])
        return motion_beside(self.window, within_reach(paths))

    def path(self, row: int) -> Floats:
        """Of a matched tracklet. Each way is bent to meet its far end, and trusted near its own."""
        forwards, backwards = self.forwards[row], self.backwards[self.pairs[row]]
        times = np.array([sample.frame.time for sample in self.window])
        late = ((times - times[0]) / (times[-1] - times[0]))[:, None]
        forwards_bent = forwards + late * (backwards[-1] - forwards[-1])
        backwards_bent = backwards + (1 - late) * (forwards[0] - backwards[0])
        return np.asarray((1 - late) * forwards_bent + late * backwards_bent)


def forward_paths(window: list[Sample], tracklets: list[Tracklet]) -> Floats:
    """Flow carries those who are followed and were seen on the first sample. Others coast."""
    boxes, velocities = _motion(tracklets)
    followed = np.array([tracklet.followed for tracklet in tracklets], bool)
    seen = followed & np.array([t.last.frame == window[0].frame.index for t in tracklets], bool)
    paths = coast(window, boxes, velocities * followed[:, None])
    paths[seen] = carry(window, boxes[seen], velocities[seen])
    return paths


def _motion(tracklets: list[Tracklet]) -> tuple[Floats, Floats]:
    boxes, velocities = [t.box for t in tracklets], [t.velocity for t in tracklets]
    return np.reshape(boxes, (-1, 4)), np.reshape(velocities, (-1, 2))
