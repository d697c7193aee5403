"""Links detections into tracklets, and detects more often only where there is doubt.

People are detected at the two ends of a window. If linking them leaves any doubt about somebody
who matters, the window is split, and people are detected there too.
"""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from lectrack.geometry import Box, Flags, Floats, intersection
from lectrack.tracking.boundary import at_boundary, share_in_frame
from lectrack.tracking.flow import camera_path, stirring, velocity
from lectrack.tracking.observer import People
from lectrack.tracking.samples import Sample, Window
from lectrack.tracking.tracklet import Point, Tracklet
from lectrack.tracking.trial import WALKING, Trial

SURE_MATCH = 0.5
"""A match of less mean IoU than this is checked on the samples in between."""
SURE_CROSSING, SAME_LOOK = 0.65, 0.12
"""A crossing needs no closer look if flow agrees this well, and the look changed less than this."""
OTHER_LOOK = 0.3
"""A match whose look changed by more than this is checked too."""
CROSSING = 0.25
"""Two people cross when this share of the smaller box lies in the other."""
CROWD = 3
"""With this many people on the move, flow is not trusted beyond the next sample."""
SIZE_RATIO = 1.6
"""People whose heights differ by more than this cannot be taken for each other."""
COAST_SECONDS = 1.5
"""How long a tracklet outlives its last detection."""
VIEW_SECONDS, IDLE_VIEW_SECONDS = 0.4, 15.0
"""The time between views: of people who matter or move, and of the rest."""
BYSTANDER_VIEWS = 8
VIEW_STEP = 0.5
"""The body widths that count as a move."""
EXIT_SECONDS = 0.4
"""Somebody whose speed takes them out of the frame within this time needs no closer look."""
LEAVING_SHARE = 0.6
"""Somebody with less than this share of their box in the frame is on their way out."""


class Attention(Protocol):
    """Says who matters, and finds them."""

    def people(self, sample: Sample) -> People: ...

    def watches(self, tracklet: Tracklet) -> bool: ...

    def suspects(self, people: People, index: int) -> bool:
        """Whether a newcomer might be the teacher."""

    def remembers(self, tracklet: Tracklet) -> bool:
        """Whether somebody who was not watched might yet turn out to be the teacher."""

    def recover(self, people: People, tracklet: Tracklet, around: Box) -> People | None:
        """The people with this one added, if the detector missed somebody who is there."""


@dataclass
class Scene:
    """Those in view, and those seen earlier."""

    live: list[Tracklet] = field(default_factory=list)
    ended: list[Tracklet] = field(default_factory=list)
    begun: int = 0
    camera_x: float = 0.0
    """How far the camera has panned."""


class Linker:
    def __init__(self, scene: Scene, attention: Attention, aspect: float) -> None:
        self._scene, self._attention, self._aspect = scene, attention, aspect

    def restart(self, sample: Sample) -> None:
        """Begin a shot: nobody carries over from the one before."""
        for tracklet in self._scene.live:
            self._end(tracklet)
        self._commit(Trial.of([sample], [], self._attention.people(sample)))

    def cover(self, window: Window) -> None:
        """Bring the tracklets from the first sample of the window to its last."""
        self._resolve(Trial.of(window, self._scene.live, self._attention.people(window[-1])))

    def _resolve(self, trial: Trial) -> None:
        trial = self._recovered(trial)
        if len(trial.window) <= 2 or (split := self._doubt(trial)) is None:
            self._commit(trial)
            return
        early, late = trial.window[: split + 1], trial.window[split:]
        between = self._attention.people(late[0])
        self._resolve(Trial.of(early, trial.tracklets, between, trial.forwards[:, : split + 1]))
        backwards = trial.backwards[:, split:]
        self._resolve(Trial.of(late, self._scene.live, trial.people, backwards=backwards))

    def _doubt(self, trial: Trial) -> int | None:
        """The sample on which to detect next, unless all is clear."""
        window, last = trial.window, len(trial.window) - 1
        walked_in = stirring(window, trial.backwards[trial.newcomers]).any(axis=1)
        arrivals = np.compress(walked_in, trial.newcomers).tolist()
        afoot = sum(trial.walking) + sum(trial.people.stature(column) > 0 for column in arrivals)
        if afoot >= CROWD and any(map(self._attention.watches, trial.tracklets)):
            return (last + 1) // 2
        for row, tracklet in enumerate(trial.tracklets):
            if not trial.moving[row]:
                continue
            if not self._attention.watches(tracklet):
                if row in trial.pairs and self._taken_over(trial, row):
                    return (last + 1) // 2
            elif row not in trial.pairs:
                if split := self._exit(trial.forwards[row], np.array(tracklet.velocity)):
                    return split
            elif self._unsure(trial, row, arrivals):
                return (last + 1) // 2
        for column in arrivals:
            path = trial.backwards[column]
            split = self._exit(path[::-1], -velocity(window, path))
            if split and self._attention.suspects(trial.people, column):
                return last - split
        return None

    def _exit(self, path: Floats, speed: Floats) -> int:
        """Where to look for the end of somebody's path, or 0 if it plainly ends at once."""
        shares = share_in_frame(path, self._aspect)
        leaving = np.flatnonzero(shares < LEAVING_SHARE)
        if len(leaving) and leaving[0] <= 1:
            outwards = share_in_frame(Box.of(path[0]).moved(*speed * EXIT_SECONDS), self._aspect)
            return 0 if max(outwards, shares[-1]) < min(shares[0] - 0.1, LEAVING_SHARE) else 1
        if len(leaving):
            return min(int(leaving[0]) - (shares[leaving[0]] < 0.3), len(path) - 2)
        return len(path) // 2

    def _taken_over(self, trial: Trial, row: int) -> bool:
        """Whether the teacher may have come in, unseen, to where a bystander was expected."""
        column = trial.pairs[row]
        if not (trial.walking[row] and self._attention.suspects(trial.people, column)):
            return False
        return trial.unlikeness(row, column) > SAME_LOOK or trial.weights[row, column] < SURE_MATCH

    def _unsure(self, trial: Trial, row: int, arrivals: list[int]) -> bool:
        weight, path = trial.weights[row, trial.pairs[row]], trial.forwards[row]
        shares = share_in_frame(path, self._aspect)
        ducked_out = shares[1:-1].min() < min(LEAVING_SHARE, shares[0] / 2, shares[-1] / 2)
        column = trial.pairs[row]
        unlikeness = trial.unlikeness(row, column)
        if weight < SURE_MATCH or ducked_out or unlikeness > OTHER_LOOK:
            return True
        others, walking = np.arange(len(trial.tracklets)) != row, trial.walking
        rivals = np.vstack(
            [trial.forwards[others & (walking | walking[row])], trial.backwards[arrivals]]
        )
        if not _crosses(path, rivals).any():
            return False
        clear = trial.people.quality(column) > 0.5 and weight >= SURE_CROSSING
        return not (clear and unlikeness < SAME_LOOK)

    def _recovered(self, trial: Trial) -> Trial:
        for row, tracklet in enumerate(trial.tracklets):
            around = Box.of(trial.forwards[row, -1])
            if row not in trial.pairs and (
                people := self._attention.recover(trial.people, tracklet, around)
            ):
                return Trial.of(trial.window, trial.tracklets, people, trial.forwards)
        return trial

    def _commit(self, trial: Trial) -> None:
        scene, now = self._scene, trial.window[-1].frame
        scene.live = []
        for row, tracklet in enumerate(trial.tracklets):
            if row in trial.pairs:
                self._extend(tracklet, trial, row)
            else:
                tracklet.box = Box.of(trial.forwards[row, -1])
            if row not in trial.pairs and self._gone(tracklet, now.time):
                self._end(tracklet)
            else:
                scene.live.append(tracklet)
        for column in trial.newcomers:
            scene.live.append(_begin(scene.begun, trial, column))
            scene.begun += 1
        scene.camera_x += float(camera_path(trial.window)[-1, 0])
        for tracklet, crossing in zip(scene.live, _crossing(scene.live), strict=True):
            if tracklet.last.frame == now.index:
                x = tracklet.box.centre[0] - scene.camera_x
                tracklet.span = min(tracklet.span[0], x), max(tracklet.span[1], x)
            if crossing:
                tracklet.crossings.append(now.index)

    def _end(self, tracklet: Tracklet) -> None:
        """Keep what settling can use. A full hall flickers with students, who are not kept."""
        if not tracklet.watched:
            tracklet.thin_views(BYSTANDER_VIEWS)
        if tracklet.watched or self._attention.remembers(tracklet):
            self._scene.ended.append(tracklet)

    def _extend(self, tracklet: Tracklet, trial: Trial, row: int) -> None:
        column, window, people = trial.pairs[row], trial.window, trial.people
        score = float(people.found.score[column])
        steps = np.diff([sample.frame.time for sample in window])
        tracklet.restless_seconds += float(steps @ trial.stirring[row])
        if tracklet.last.frame == window[0].frame.index:
            path = trial.path(row)
            speed = velocity(window, path)
            if len(window) == 2 and len(tracklet.points) > 1:
                speed = 0.4 * speed + 0.6 * np.array(tracklet.velocity)
            tracklet.velocity = tuple(speed.tolist())
            if trial.moving[row]:
                between = min(score, tracklet.last.score)
                tracklet.points += [
                    Point(sample.frame.index, sample.frame.time, Box(*box), between, False)
                    for sample, box in zip(window[1:-1], path[1:-1].tolist(), strict=True)
                ]
        now, tracklet.box = window[-1].frame, people.found.box(column)
        if abs(np.log(tracklet.box.h / tracklet.usual_box.h)) > np.log(SIZE_RATIO):
            tracklet.crossings.append(tracklet.last.frame)
        tracklet.points.append(Point(now.index, now.time, tracklet.box, score, True))
        if self._wants_view(tracklet, people.quality(column)):
            tracklet.views.append(people.view(column))
            tracklet.thin_views()

    def _wants_view(self, tracklet: Tracklet, quality: float) -> bool:
        latest, own = tracklet.views[-1], tracklet.own_views
        waited = tracklet.last.time - latest.time
        if not own or quality > latest.quality + 0.3:
            return True
        moved = abs(tracklet.box.centre[0] - latest.box.centre[0]) > VIEW_STEP * tracklet.box.w
        keen = moved or self._attention.watches(tracklet) or (tracklet.walked and len(own) < 3)
        return waited >= (VIEW_SECONDS if keen else IDLE_VIEW_SECONDS)

    def _gone(self, tracklet: Tracklet, now: float) -> bool:
        """For an unmatched tracklet. At the boundary this is TRTrack's equation 4."""
        leaving = share_in_frame(tracklet.box, self._aspect) < LEAVING_SHARE
        return now - tracklet.last.time > COAST_SECONDS or bool(
            leaving and at_boundary(tracklet.last.box, self._aspect)
        )


def _begin(number: int, trial: Trial, column: int) -> Tracklet:
    now, found = trial.window[-1].frame, trial.people.found
    first = Point(now.index, now.time, found.box(column), float(found.score[column]), True)
    tracklet = Tracklet(number, [first], first.box, views=[trial.people.view(column)])
    if len(trial.window) > 1:
        tracklet.velocity = tuple(velocity(trial.window, trial.backwards[column]).tolist())
    return tracklet


def _crossing(tracklets: list[Tracklet]) -> Flags:
    """Who is crossing somebody now, with one of the two on the move."""
    boxes = np.reshape([t.box for t in tracklets], (-1, 4))
    walking = np.array([np.hypot(*t.velocity) > WALKING * t.box.h for t in tracklets], bool)
    pairs = _crosses(boxes[:, None], boxes) & (walking[:, None] | walking)
    np.fill_diagonal(pairs, False)
    return np.asarray(pairs.any(axis=1))


def _crosses(a: Floats, b: Floats) -> Flags:
    """Whether boxes overlap and are near enough in size to be mixed up."""
    smaller = np.minimum(a[..., 2:].prod(axis=-1), b[..., 2:].prod(axis=-1))
    alike = np.abs(np.log(a[..., 3] / b[..., 3])) < np.log(SIZE_RATIO)
    return np.asarray(alike & (intersection(a, b) > CROSSING * smaller))
