"""Links detections into tracklets, and detects more often only where there is doubt.

People are detected at the two ends of a window. The known ones are carried forwards by optical
flow (TRTrack's neighbour tracklets), the newly detected ones backwards (its candidate tracklets),
and the two are matched. If that leaves any doubt about somebody who matters, the window is halved.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lectrack.geometry import Box, Flags, Floats, intersection, iou
from lectrack.tracking.boundary import at_boundary
from lectrack.tracking.flow import MOVING_SHARE, camera_path, carry, coast
from lectrack.tracking.matching import match, mean_iou
from lectrack.tracking.observer import People
from lectrack.tracking.samples import Sample, Window
from lectrack.tracking.tracklet import Point, Tracklet, View

SURE_MATCH = 0.5
"""A match of less mean IoU than this is checked on the samples in between."""
FAR_MATCH, NEAR_MATCH = 0.35, 0.15
"""The least mean IoU of a match across several samples, and across one."""
CROSSING = 0.25
"""Two people cross when this share of the smaller box lies in the other."""
WALKING = 0.1
"""Body heights per second."""
SIZE_RATIO = 1.6
"""People whose heights differ by more than this cannot be taken for each other."""
COAST_SECONDS = 1.5
"""How long a tracklet outlives its last detection."""
VIEW_SECONDS, VIEW_STEP = 0.9, 0.5
"""Views are this far apart in time and, for people who do not matter, in body widths."""
LOOK_WEIGHT = 1.0
"""How much likeness counts, beside mean IoU, when people compete for a detection."""


class Attention(Protocol):
    """Says who matters, and finds them."""

    def people(self, sample: Sample) -> People: ...

    def watches(self, tracklet: Tracklet) -> bool: ...

    def suspects(self, people: People, index: int) -> bool:
        """Whether a newcomer might be the teacher."""

    def recover(self, people: People, tracklet: Tracklet, around: Box) -> People | None:
        """The people with this one added, if the detector missed somebody who is there."""


@dataclass
class _Trial:
    """One attempt to link the live tracklets to the people at the end of a window."""

    window: Window
    people: People
    forwards: Floats
    backwards: Floats
    weights: Floats
    pairs: dict[int, int]
    stirring: Flags
    """For each tracklet and sample, whether anything moved in its box."""

    @property
    def newcomers(self) -> list[int]:
        return [index for index in self.people.sure if index not in self.pairs.values()]


@dataclass
class Scene:
    """Everybody seen so far."""

    live: list[Tracklet]
    ended: list[Tracklet]
    count: int = 0
    camera_x: float = 0.0
    """How far the camera has panned."""


class Linker:
    def __init__(self, scene: Scene, attention: Attention, aspect: float) -> None:
        self._scene, self._attention, self._aspect = scene, attention, aspect

    def restart(self, sample: Sample) -> None:
        """Begin a shot: nobody carries over from the one before."""
        self._scene.ended += self._scene.live
        self._scene.live = []
        self._commit(self._try([sample], self._attention.people(sample)))

    def cover(self, window: Window, people: People | None = None) -> None:
        """Bring the tracklets from the first sample of the window to its last."""
        people = self._attention.people(window[-1]) if people is None else people
        trial = self._recovered(self._try(window, people))
        if len(window) > 2 and self._doubtful(trial):
            middle = len(window) // 2
            self.cover(window[: middle + 1])
            self.cover(window[middle:], people)
        else:
            self._commit(trial)

    def _try(self, window: Window, people: People) -> _Trial:
        live = self._scene.live
        boxes = np.reshape([t.box for t in live], (-1, 4))
        velocities = np.reshape([t.velocity for t in live], (-1, 2))
        seen = np.array([t.last.frame == window[0].frame.index for t in live], bool)
        blind = coast(window, boxes, velocities)
        forwards = blind.copy()
        forwards[seen] = carry(window, boxes[seen], velocities[seen])
        found = people.found.xywh
        arrivals = iou(forwards[:, None, -1], found[None])
        guesses = np.zeros((len(found), 2))
        if len(window) > 1 and len(live):
            nearest = _velocity(window, forwards)[arrivals.argmax(axis=0)]
            guesses = np.where(arrivals.max(axis=0)[:, None] > NEAR_MATCH, nearest, 0)
        backwards = carry(window, found, guesses, backwards=True)
        weights = mean_iou(forwards, backwards)
        least = FAR_MATCH
        if len(window) == 2:
            kept_going = iou(blind[:, None, -1], found[None])
            weights = (2 * np.maximum(weights, kept_going) + np.minimum(weights, kept_going)) / 3
            least = NEAR_MATCH
        stirring = _stirring(window, forwards)
        pairs = match(self._with_likeness(weights, least, people, stirring.any(axis=1)), 1e-3)
        return _Trial(window, people, forwards, backwards, weights, pairs, stirring)

    def _with_likeness(
        self, weights: Floats, least: float, people: People, moving: Flags
    ) -> Floats:
        """The weights of the edges, lowered for rivals whose look does not fit."""
        edges = weights >= least
        contested = edges & ((edges.sum(axis=0) > 1) | (edges.sum(axis=1) > 1)[:, None])
        weighed = np.where(edges, weights * people.found.score, 0)
        for row, column in zip(*np.nonzero(contested & moving[:, None]), strict=True):
            if views := sorted(self._scene.live[row].views[-8:], key=lambda v: v.quality)[-3:]:
                likeness = max(float(v.look @ people.view(column).look) for v in views)
                weighed[row, column] *= np.exp(4 * LOOK_WEIGHT * (likeness - 1))
        return weighed

    def _doubtful(self, trial: _Trial) -> bool:
        arriving = trial.backwards[trial.newcomers]
        walked_in = _stirring(trial.window, arriving).any(axis=1)
        moving = trial.stirring.any(axis=1)
        for row, tracklet in enumerate(self._scene.live):
            if not (moving[row] and self._attention.watches(tracklet)):
                continue
            if row not in trial.pairs or trial.weights[row, trial.pairs[row]] < SURE_MATCH:
                return True
            walking = _travel(trial.window, trial.forwards) > VIEW_STEP
            walking[row] = False
            rivals = np.vstack([trial.forwards[walking], arriving[walked_in]])
            if _overlap(trial.forwards[row], rivals).max(initial=0) > CROSSING:
                return True
        return any(
            self._attention.suspects(trial.people, index)
            for index in np.compress(walked_in, trial.newcomers)
        )

    def _recovered(self, trial: _Trial) -> _Trial:
        for row, tracklet in enumerate(self._scene.live):
            if row not in trial.pairs:
                around = Box.of(trial.forwards[row, -1])
                if people := self._attention.recover(trial.people, tracklet, around):
                    return self._try(trial.window, people)
        return trial

    def _commit(self, trial: _Trial) -> None:
        scene, window, people = self._scene, trial.window, trial.people
        now, live = window[-1].frame, []
        steps = np.diff([sample.frame.time for sample in window])
        for row, tracklet in enumerate(scene.live):
            if row in trial.pairs:
                tracklet.restless_seconds += float(steps @ trial.stirring[row])
                self._extend(tracklet, trial, row)
            else:
                tracklet.box = Box.of(trial.forwards[row, -1])
            gone = row not in trial.pairs and self._gone(tracklet, now.time)
            (scene.ended if gone else live).append(tracklet)
        for index in trial.newcomers:
            box, score = people.found.box(index), float(people.found.score[index])
            tracklet = Tracklet(scene.count, [Point(now.index, now.time, box, score, True)], box)
            if len(window) > 1:
                tracklet.velocity = tuple(_velocity(window, trial.backwards[index]).tolist())
            tracklet.add_view(people.view(index))
            scene.count += 1
            live.append(tracklet)
        scene.live = live
        scene.camera_x += float(camera_path(window)[-1, 0])
        for tracklet, crossing in zip(live, _crossing(live), strict=True):
            x = tracklet.last.box.centre[0] - scene.camera_x
            if tracklet.last.frame == now.index:
                tracklet.span = min(tracklet.span[0], x), max(tracklet.span[1], x)
            if crossing:
                tracklet.crossings.append(now.index)

    def _extend(self, tracklet: Tracklet, trial: _Trial, row: int) -> None:
        column, window = trial.pairs[row], trial.window
        path = _blend(window, trial.forwards[row], trial.backwards[column])
        score = float(trial.people.found.score[column])
        if tracklet.last.frame == window[0].frame.index:
            velocity = _velocity(window, path)
            if len(window) == 2 and len(tracklet.points) > 1:
                velocity = 0.4 * velocity + 0.6 * np.array(tracklet.velocity)
            tracklet.velocity = tuple(velocity.tolist())
            if trial.stirring[row].any():
                between = min(score, tracklet.last.score)
                tracklet.points += [
                    Point(sample.frame.index, sample.frame.time, Box(*box), between, False)
                    for sample, box in zip(window[1:-1], path[1:-1].tolist(), strict=True)
                ]
        now, tracklet.box = window[-1].frame, trial.people.found.box(column)
        tracklet.points.append(Point(now.index, now.time, tracklet.box, score, True))
        if self._wants_view(tracklet, tracklet.views[-1], trial.people.quality(column)):
            tracklet.add_view(trial.people.view(column))

    def _wants_view(self, tracklet: Tracklet, latest: View, quality: float) -> bool:
        if quality > latest.quality + 0.3:
            return True
        if tracklet.last.time - latest.time < VIEW_SECONDS:
            return False
        moved = abs(tracklet.box.centre[0] - latest.box.centre[0]) > VIEW_STEP * tracklet.box.w
        return moved or self._attention.watches(tracklet)

    def _gone(self, tracklet: Tracklet, now: float) -> bool:
        """For an unmatched tracklet. At the boundary this is TRTrack's equation 4."""
        box = tracklet.box
        leaving = box.clipped(1, self._aspect).area < 0.6 * box.area
        return now - tracklet.last.time > COAST_SECONDS or (
            leaving and at_boundary(tracklet.last.box, self._aspect)
        )


def _blend(window: Window, forwards: Floats, backwards: Floats) -> Floats:
    """One path from both. Each is bent to meet the far detection, and trusted near its own."""
    times = np.array([sample.frame.time for sample in window])
    late = ((times - times[0]) / (times[-1] - times[0]))[:, None]
    forwards_bent = forwards + late * (backwards[-1] - forwards[-1])
    backwards_bent = backwards + (1 - late) * (forwards[0] - backwards[0])
    return np.asarray((1 - late) * forwards_bent + late * backwards_bent)


def _centres(window: Window, paths: Floats) -> Floats:
    """The centres of boxes with the camera's motion taken out."""
    return paths[..., :2] + paths[..., 2:] / 2 - camera_path(window)


def _velocity(window: Window, paths: Floats) -> Floats:
    """Per second, over the last two steps."""
    centres, since = _centres(window, paths), max(len(window) - 3, 0)
    seconds = window[-1].frame.time - window[since].frame.time
    return np.asarray((centres[..., -1, :] - centres[..., since, :]) / seconds)


def _travel(window: Window, paths: Floats) -> Floats:
    """How far each path ranges, in widths of its box."""
    return np.asarray(np.ptp(_centres(window, paths), axis=1).max(axis=1) / paths[:, 0, 2])


def _stirring(window: Window, paths: Floats) -> Flags:
    shares = [
        [sample.change.share_in(Box(*box)) for sample, box in zip(window[1:], path, strict=False)]
        for path in paths.tolist()
    ]
    return np.reshape(shares, (len(paths), len(window) - 1)) >= MOVING_SHARE


def _crossing(tracklets: list[Tracklet]) -> Flags:
    """Who overlaps somebody of about their size, while one of the two is on the move."""
    boxes = np.reshape([t.box for t in tracklets], (-1, 4))
    walking = np.array([np.hypot(*t.velocity) > WALKING * t.box.h for t in tracklets], bool)
    alike = np.abs(np.log(boxes[:, None, 3] / boxes[:, 3])) < np.log(SIZE_RATIO)
    pairs = (_overlap(boxes[:, None], boxes) > CROSSING) & alike & (walking[:, None] | walking)
    np.fill_diagonal(pairs, False)
    return np.asarray(pairs.any(axis=1))


def _overlap(a: Floats, b: Floats) -> Floats:
    """The share of the smaller box that lies in the other."""
    smaller = np.minimum(a[..., 2:].prod(axis=-1), b[..., 2:].prod(axis=-1))
    return np.asarray(intersection(a, b) / smaller)
