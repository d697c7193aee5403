"""Links detections into tracklets, and looks more often only where there is doubt.

People are found at the two ends of a window. If linking them leaves any doubt about somebody
who is followed closely, the window is split, and people are looked for there too.
"""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from lectrack.geometry import Box, Flags, Floats, iou
from lectrack.models.base import Detections
from lectrack.tracking.scan import doubts
from lectrack.tracking.scan.boundary import LEAVING_SHARE, at_boundary, share_in_pane
from lectrack.tracking.scan.flow import (
    centres,
    coast,
    deformation,
    restless,
    steady,
    stirring,
    velocity,
)
from lectrack.tracking.scan.lighting import Lighting
from lectrack.tracking.scan.locator import Locator
from lectrack.tracking.scan.observer import SAME_IOU, Found, Observer
from lectrack.tracking.scan.prominence import choose_followed
from lectrack.tracking.scan.tracklet import MAX_OBSERVATIONS, Motion, Point, Tracklet
from lectrack.tracking.scan.window_match import (
    COAST_SECONDS,
    SIZE_RATIO,
    WALKING,
    WindowMatch,
    forward_paths,
)
from lectrack.tracking.shots.samples import SAMPLE_SECONDS, Sample

IDLE_SECONDS = 15.0
"""The time between two records of somebody who is not followed closely, and stays put."""
VIEW_SAMPLES = 5
"""From one view to the next within a window. With fewer views, look-alikes pass for each other."""


@dataclass
class Scene:
    """Those in view, and those seen earlier."""

    live: list[Tracklet] = field(default_factory=list)
    ended: list[Tracklet] = field(default_factory=list)
    begun: int = 0
    watched_until: float = 0.0
    """Somebody was lost in mid-frame, and may step out from behind another until this time."""


@dataclass(frozen=True)
class Linker:
    scene: Scene
    observer: Observer
    locator: Locator

    def restart(self, found: Found) -> None:
        """Begin a shot: nobody carries over from the one before."""
        for tracklet in self.scene.live:
            self._end(tracklet)
        self.scene.watched_until = 0.0
        self._commit(WindowMatch.of([found.sample], [], found))

    def cover(
        self,
        window: list[Sample],
        found: Found | None,
        pane: Box,
        lighting: Lighting | None,
        searching: bool,
    ) -> None:
        """Bring the tracklets through a window, to the people on its last sample.

        Unless those have been `found`, the learned tracker is tried first, and then the detector.
        """
        live = self.scene.live
        if resting := [tracklet for tracklet in live if tracklet.lifeless]:
            paths = coast(window, np.array([t.box for t in resting]), np.zeros((len(resting), 2)))
            choose_followed(live, list(compress(resting, stirring(window, paths).sum(axis=1) > 2)))
        forwards, match = forward_paths(window, live), None
        self.locator.forget()
        optional = found is None and window[0].frame.time >= self.scene.watched_until
        if optional and (located := self.locator.at_end(window, live, forwards, pane)):
            located.lighting = lighting
            match = WindowMatch.of(window, live, located, forwards)
        if match is None or doubts.somebody_may_have_come(match, searching):
            found = found or self.observer.detect(window[-1:], [pane])[0]
            found.lighting = lighting
            match = WindowMatch.of(window, live, found, forwards)
        self._resolve(match, searching)

    def hold(self, window: list[Sample], pane: Box) -> None:
        """Cover a window in which nothing changed: everybody is where they were."""
        there = [t.last for t in self.scene.live if t.last.frame == window[0].frame.index]
        boxes, scores = (
            np.reshape([p.box for p in there], (-1, 4)),
            np.array([p.score for p in there]),
        )
        found = Found(window[-1], Detections(boxes, scores), pane, self.observer.scorer)
        self._commit(WindowMatch.of(window, self.scene.live, found), observing=False)

    def _resolve(self, match: WindowMatch, searching: bool = False) -> None:
        closely_seen = match.found.zoomed or match.found.located
        if not closely_seen and (place := doubts.place_in_doubt(match, searching)):
            found = self.observer.zoomed(match.found, place)
            match = WindowMatch.of(match.window, match.tracklets, found, match.forwards)
        split = doubts.sample_in_doubt(match) if len(match.window) > 2 else None
        between = None if split is None else self.locator.between(match, split)
        if split is None and (searching or doubts.stranger_comes_near(match)):
            split = doubts.sample_with_boundary_motion(match)
        if split is None:
            self._commit(match)
            return
        early, late = match.window[: split + 1], match.window[split:]
        between = between or self.observer.detect([late[0]], [match.found.pane])[0]
        between.lighting = match.found.lighting
        self._resolve(
            WindowMatch.of(early, match.tracklets, between, match.forwards[:, : split + 1])
        )
        backwards = match.backwards[:, split:]
        self._resolve(WindowMatch.of(late, self.scene.live, match.found, backwards=backwards))

    def _commit(self, match: WindowMatch, observing: bool = True) -> None:
        scene, found, now = self.scene, match.found, match.window[-1].frame
        scene.live, due = [], {}
        if observing:
            _observe_on_the_way(match)
        for row, tracklet in enumerate(match.tracklets):
            if row in match.pairs:
                _extend(tracklet, match, row)
                if observing and _wants_observation(tracklet, found.quality(match.pairs[row])):
                    due[match.pairs[row]] = tracklet
            else:
                tracklet.box = Box.of(match.forwards[row, -1])
            if row not in match.pairs and _gone(tracklet, now.time):
                self._end(tracklet)
                real = tracklet.followed and tracklet.seconds > 2 * COAST_SECONDS
                if real and not at_boundary(tracklet.last.box, tracklet.pane):
                    scene.watched_until = now.time + IDLE_SECONDS
            else:
                scene.live.append(tracklet)
        for column in match.newcomers:
            due[column] = _begin(scene.begun, match, column)
            scene.live.append(due[column])
            scene.begun += 1
        choose_followed(scene.live)
        for tracklet, observation in zip(due.values(), found.observe(due), strict=True):
            tracklet.observe(observation)
        for tracklet, crossing in zip(scene.live, _crossing(scene.live), strict=True):
            if crossing:
                tracklet.crossings.append(now.index)

    def _end(self, tracklet: Tracklet) -> None:
        """A full hall flickers with students who are seen once, and those are not kept."""
        tracklet.template = None
        if tracklet.followed or tracklet.motions:
            self.scene.ended.append(tracklet)


def _observe_on_the_way(match: WindowMatch) -> None:
    """Those who are followed are also embedded within a window, until they have all their views."""
    start, rows, found = match.window[0].frame.index, list(match.pairs), match.found
    wanted = {
        index: tracklet
        for index, row in enumerate(rows)
        if (tracklet := match.tracklets[row]).followed
        and match.moving[row]
        and tracklet.last.frame == start
        and len(tracklet.observations) < MAX_OBSERVATIONS
    }
    steps = range(VIEW_SAMPLES, len(match.window) - VIEW_SAMPLES // 2, VIEW_SAMPLES)
    for step in steps if wanted else ():
        boxes = np.array([match.path(row)[step] for row in rows])
        carried = Detections(boxes, found.detections.score[list(match.pairs.values())])
        there = replace(found, sample=match.window[step], detections=carried)
        for tracklet, observation in zip(wanted.values(), there.observe(wanted), strict=True):
            tracklet.observe(observation)


def _begin(number: int, match: WindowMatch, column: int) -> Tracklet:
    now, detections = match.window[-1].frame, match.found.detections
    box, score = detections.box(column), float(detections.score[column])
    first = Point(now.index, now.time, box, score, True, not match.found.located)
    tracklet = Tracklet(number, [first], first.box, match.found.pane_of(first.box))
    if len(match.window) > 1:
        tracklet.velocity = tuple(velocity(match.window, match.backwards[column]).tolist())
    return tracklet


def _extend(tracklet: Tracklet, match: WindowMatch, row: int) -> None:
    column, window, found = match.pairs[row], match.window, match.found
    score, path = float(found.detections.score[column]), match.path(row)
    _record_motion(tracklet, window, path)
    if tracklet.last.frame == window[0].frame.index:
        speed = velocity(window, path)
        if len(window) == 2 and len(tracklet.points) > 1:
            speed = 0.4 * speed + 0.6 * np.array(tracklet.velocity)
        tracklet.velocity = tuple(speed.tolist())
        if match.moving[row] and (tracklet.followed or match.walking[row]):
            between = min(score, tracklet.last.score)
            tracklet.points += [
                Point(sample.frame.index, sample.frame.time, Box(*box), between, False)
                for sample, box in zip(window[1:-1], path[1:-1].tolist(), strict=True)
            ]
    else:
        tracklet.misses.append(tracklet.last.frame)
    now, tracklet.box = window[-1].frame, found.detections.box(column)
    tracklet.pane = found.pane_of(tracklet.box)
    if abs(np.log(tracklet.box.h / tracklet.usual_box.h)) > np.log(SIZE_RATIO):
        tracklet.leaps.append(tracklet.last.frame)
    elif not tracklet.followed and len(tracklet.points) > 1:
        kept = tracklet.points[-2]
        if now.time - kept.time < IDLE_SECONDS and iou(kept.box, tracklet.box) > SAME_IOU:
            tracklet.points.pop()
            tracklet.motions[-2:] = [_summed(tracklet.motions[-2:])]
    tracklet.points.append(Point(now.index, now.time, tracklet.box, score, True, not found.located))


def _record_motion(tracklet: Tracklet, window: list[Sample], path: Floats) -> None:
    changes = restless(window, path)
    at_rest = np.diff([sample.frame.time for sample in window]) * (steady(window, path) | ~changes)
    shift = np.diff(centres(window, path)[[0, -1], 0]).item() / tracklet.box.h
    strain = deformation(window, path) if tracklet.followed and changes.any() else None
    if not tracklet.followed:
        tracklet.coasted_seconds += window[-1].frame.time - window[0].frame.time
    seconds = float(at_rest.sum()), float(at_rest @ changes)
    tracklet.motions.append(Motion(window[-1].frame.index, *seconds, shift, strain))


def _summed(motions: list[Motion]) -> Motion:
    at_rest, moved, shift = np.sum([motion[1:4] for motion in motions], axis=0).tolist()
    return Motion(motions[-1].frame, at_rest, moved, shift, motions[0].deformation)


def _wants_observation(tracklet: Tracklet, quality: float) -> bool:
    latest = tracklet.observations[-1]
    if quality > 1.5 * latest.quality or latest.frame <= max(
        [-1, *tracklet.crossings[-1:], *tracklet.leaps[-1:]]
    ):
        return True
    wait = 2 * SAMPLE_SECONDS if tracklet.followed else IDLE_SECONDS
    return tracklet.last.time - latest.time >= wait


def _gone(tracklet: Tracklet, now: float) -> bool:
    """For an unmatched tracklet. At the boundary this is TRTrack's equation 4."""
    leaving = share_in_pane(tracklet.box, tracklet.pane) < LEAVING_SHARE
    return now - tracklet.last.time > COAST_SECONDS or bool(
        leaving and at_boundary(tracklet.last.box, tracklet.pane)
    )


def _crossing(tracklets: list[Tracklet]) -> Flags:
    """Who is crossing somebody now, with one of the two on the move."""
    boxes = np.reshape([t.box for t in tracklets], (-1, 4))
    walking = np.array([np.hypot(*t.velocity) > WALKING * t.box.h for t in tracklets], bool)
    pairs = doubts.crosses(boxes[:, None], boxes) & (walking[:, None] | walking)
    np.fill_diagonal(pairs, False)
    return np.asarray(pairs.any(axis=1))
