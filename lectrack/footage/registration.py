"""Registers each shot that shows a presenter to one panorama of the lecture's main camera.

Optical flow follows the camera from sample to sample. Landmarks take out its drift, and tell
which shots are of the same set-up.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lectrack.footage.matching import Background, follow, match
from lectrack.geometry import Box, Flags, runs
from lectrack.panorama import UNMOVED, Landmarks, Panorama, Points, Pose, corners
from lectrack.tracking.shots.panes import find_pane, whole_frame
from lectrack.tracking.shots.samples import SAMPLE_SECONDS, Sample
from lectrack.trajectory import Origin, Trajectory
from lectrack.video import open_view
from lectrack.video.base import Frame, Video
from lectrack.video.changes import part_of
from lectrack.video.footage import Footage, view_named

PROBE_SECONDS, FIXED_PROBE_SECONDS = 8.0, 96.0
"""A camera that seems to rest is checked at key frames this far apart: one that pans at other
times, and one that never does."""
JITTER = 0.002
"""In widths. A smaller step is left to add up."""
DRIFT = 0.3
"""After following the camera this far, in widths, its landmarks are matched again."""
FAMILIAR = 60
"""A view with fewer known landmarks than this adds its own."""
MOST_LANDMARKS = 6000
STORED_LANDMARKS = 1500
MOST_SETUPS = 4
"""A view is matched with this many set-ups: those with the most frames."""
AT_HOME = 0.95
"""The panorama is the camera's resting view, if that holds this share of the presenter's time."""


def register(
    footage: Footage, trajectory: Trajectory, heartbeat: Callable[[], None] = lambda: None
) -> Trajectory:
    """The track with its panorama. `heartbeat` is called for each frame that is looked at."""
    origin, mapper = trajectory.origin or Origin(), _Mapper(trajectory, heartbeat)
    with closing(open_view(view_named(footage, origin.view), stream=origin.stream)) as video:
        for shot in _shots(trajectory):
            mapper.add_shot(video, shot)
    return trajectory.with_each(panorama=mapper.panorama())


@dataclass(eq=False)
class _Setup:
    """The frames that have been registered to one another."""

    opening: Background
    """Its first frame, whose coordinates it has."""
    landmarks: Landmarks = field(default_factory=Landmarks)
    poses: dict[int, Pose] = field(default_factory=dict)
    spans: list[range] = field(default_factory=list)
    """The frames that lie between its samples."""

    @property
    def frames(self) -> int:
        return sum(map(len, self.spans))

    def locate(self, view: Background) -> Pose | None:
        """A view that is registered also teaches its new landmarks."""
        if view.lies_on(self.opening):
            return Pose()
        pose, matched = match(view.landmarks, self.landmarks)
        if pose and matched.sum() < FAMILIAR:
            self.learn(view.landmarks.among(~matched), pose)
        return pose

    def learn(self, seen: Landmarks, pose: Pose) -> None:
        if len(self.landmarks.points) < MOST_LANDMARKS:
            points, descriptors = self.landmarks
            self.landmarks = Landmarks(
                np.append(points, pose(seen.points)), np.vstack([descriptors, seen.descriptors])
            )

    def absorb(self, other: _Setup, pose: Pose) -> None:
        self.learn(other.landmarks, pose)
        self.poses |= {index: pose.after(it) for index, it in other.poses.items()}
        self.spans += other.spans


class _Mapper:
    """Takes the samples in the order of time."""

    def __init__(self, trajectory: Trajectory, heartbeat: Callable[[], None]) -> None:
        self._heartbeat = heartbeat
        self._track, self._pans = trajectory, bool(trajectory.panning.any())
        self._setups: list[_Setup] = []
        self._since: list[int] = []
        """The samples since the pose last came from landmarks."""
        self._travelled = 0.0

    def add_shot(self, video: Video, shot: range) -> None:
        probes = self._probes(video, shot)
        if (first := next(probes, None)) is None:
            return
        self._begin(first, shot.start)
        for number, probe in enumerate(probes):
            if self._step(probe, self._last.index) is not _RESTING:
                for frame in video.skim(self._last.index + 1, probe.index, SAMPLE_SECONDS):
                    self._add(self._background(frame))
            self._add(probe)
            if number < 2 and self._setup.opening.index >= shot.start:
                self._join_another(probe)  # The shot may have opened in a fade.
        self._extend(shot.stop)
        if self._travelled:
            self._anchor_on_landmarks(self._last)

    def panorama(self) -> Panorama:
        """Of the set-up that has the most frames."""
        track, poses = self._track, np.full((len(self._track), 2), complex(np.nan, np.nan))
        if not self._setups:
            return Panorama(poses)
        main = max(self._setups, key=lambda it: it.frames)
        samples = np.array(sorted(main.poses))
        for span in main.spans:
            own = samples[slice(*np.searchsorted(samples, (span.start, span.stop)))]
            for column, values in enumerate(zip(*(main.poses[it] for it in own), strict=True)):
                poses[span, column] = np.interp(track.time[span], track.time[own], values)
        framing = _framing(poses, track)
        poses = np.column_stack([framing.scale * poses[:, 0], framing(poses[:, 1])])
        if _reach(poses).max(initial=0, where=~np.isnan(poses[:, 0])) < UNMOVED:
            poses[~np.isnan(poses[:, 0])] = Pose()
        points, descriptors = main.landmarks
        some = slice(None, None, 1 + len(points) // STORED_LANDMARKS)
        return Panorama(poses.round(5), Landmarks(framing(points[some]), descriptors[some]))

    def _probes(self, video: Video, shot: range) -> Iterator[Background]:
        """Key frames, which cost least to decode. The shot's ends are added if the camera moves."""
        keys, times = video.info.keyframes, self._track.time
        keys = keys[(shot.start <= keys) & (keys < shot.stop)]
        turns = times[keys] // (PROBE_SECONDS if self._pans else FIXED_PROBE_SECONDS)
        chosen = set(keys[np.unique(turns, return_index=True)[1]].tolist())
        if self._pans or not chosen:
            chosen |= {shot[0], shot[-1]}
        for index in sorted(chosen):
            for frame in video.frames(index, index + 1):
                yield self._background(frame, find_its_pane=True)

    def _background(self, frame: Frame, find_its_pane: bool = False) -> Background:
        self._heartbeat()
        sample, track = Sample.of(frame), self._track
        boxes = (it.box(frame.index) for it in track.presenters)
        people = [box.scaled(1 / track.width) for box in boxes if box]
        if find_its_pane and (people or not self._setups):
            live = np.zeros(sample.thumbnail.shape, bool)
            for box in people[:1]:
                part_of(live, box)[:] = True
            self._pane = find_pane(sample.grey, sample.shaded, live, whole_frame(sample.grey))
        mask = np.zeros_like(sample.grey)
        part_of(mask, _grown(self._pane, -0.015))[:] = 255
        for box in people:
            part_of(mask, _grown(box, 0.02))[:] = 0
        return Background(frame.index, sample.grey, mask)

    def _begin(self, view: Background, start: int) -> None:
        """Start afresh, after a cut or where the camera could not be followed."""
        self._setup, self._anchor, self._last = _Setup(view), view, view
        self._setup.poses[view.index] = Pose()
        self._setup.spans.append(range(start, view.index + 1))
        self._setups.append(self._setup)
        self._since, self._travelled = [], 0.0
        if not self._join_another(view):
            self._setup.learn(view.landmarks, Pose())

    def _step(self, view: Background, since: int) -> Pose | None:
        """From a view to the anchor: `_RESTING`, a move, or None if that cannot be told."""
        panned = self._track.panning[since + 1 : view.index + 1].any()
        if panned and self._track.time[view.index] - self._track.time[since] > 3 * SAMPLE_SECONDS:
            return None
        if not panned and view.shows_the_same_as(self._anchor):
            return _RESTING
        step = follow(self._anchor, view)
        if step is None and (found := match(view.landmarks, self._anchor.landmarks)[0]):
            step = found
        return _RESTING if (step.reach < JITTER if step else not panned) else step

    def _add(self, view: Background) -> None:
        if (step := self._step(view, self._last.index)) is None:
            self._begin(view, view.index)
            return
        self._setup.poses[view.index] = self._setup.poses[self._anchor.index].after(step)
        self._last, self._travelled = view, self._travelled + step.reach
        self._since.append(view.index)
        self._extend(view.index + 1)
        if step is not _RESTING:
            self._anchor = view
        if self._travelled > (DRIFT / 4 if step is _RESTING else DRIFT):
            self._anchor_on_landmarks(view)
        elif not self._travelled:
            self._since = []

    def _extend(self, stop: int) -> None:
        spans = self._setup.spans
        spans[-1] = range(spans[-1].start, stop)

    def _anchor_on_landmarks(self, view: Background) -> None:
        """Correct the pose, and share the correction out over the way since the last one."""
        poses = self._setup.poses
        if (found := self._setup.locate(view)) is None:
            self._setup.learn(view.landmarks, poses[view.index])
        elif self._since:
            way = np.array([poses[index] for index in self._since])
            gone = np.append(0, np.abs(np.diff(way, axis=0)).sum(axis=1).cumsum()) + JITTER
            way += (gone / gone[-1])[:, None] * (np.array(found) - way[-1])
            poses |= {index: Pose(*row) for index, row in zip(self._since, way, strict=True)}
        self._anchor, self._since, self._travelled = view, [], 0.0
        self._join_another(view)

    def _join_another(self, view: Background) -> bool:
        own = self._setup
        others = sorted((it for it in self._setups if it is not own), key=lambda it: -it.frames)
        for other in others[:MOST_SETUPS]:
            if pose := other.locate(view):
                other.absorb(own, pose.after(own.poses[view.index].inverse))
                self._setups, self._setup = others[:MOST_SETUPS], other
                return True
        self._setups = [*others[:MOST_SETUPS], own]
        return False


_RESTING = Pose()


def _shots(trajectory: Trajectory) -> Iterator[range]:
    """Of each shot, the frames from a presenter's first to their last."""
    shown = np.any([track.visible for track in trajectory.presenters], axis=0)
    cuts = np.flatnonzero(np.diff(trajectory.shot)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(trajectory)]):
        if visits := runs(shown[start:stop]):
            yield range(start + visits[0][0], start + visits[-1][1])


def _framing(poses: Points, track: Trajectory) -> Pose:
    """To the panorama's own picture: the camera's resting view, or else one round all its views."""
    known: Flags = ~np.isnan(poses[:, 0])
    scale, shift = poses[known].T
    home = Pose(*(complex(np.median(it.real), np.median(it.imag)) for it in (scale, shift))).inverse
    poses, aspect = np.column_stack([home.scale * scale, home(shift)]), track.height / track.width
    x, y, w, h = (track.xywh[known] / track.width).T
    centres = (poses[:, 0] * (x + w / 2 + 1j * (y + h / 2)) + poses[:, 1])[track.visible[known]]
    within = (np.abs(centres.real - 0.5) < 0.5) & (np.abs(centres.imag / aspect - 0.5) < 0.5)
    if (_reach(poses) < 2 * UNMOVED).mean() > 0.5 and within.sum() >= AT_HOME * len(within):
        return home
    seen = poses[:, :1] * corners(aspect) + poses[:, 1:]
    low, high = complex(seen.real.min(), seen.imag.min()), complex(seen.real.max(), seen.imag.max())
    width = max((high - low).real, (high - low).imag / aspect)
    corner = (low + high) / 2 - width * complex(1, aspect) / 2
    return Pose(width, corner).inverse.after(home)


def _reach(poses: Points) -> np.ndarray:
    return np.asarray(np.abs((poses[:, :1] - 1) * corners() + poses[:, 1:]).max(axis=1))


def _grown(box: Box, margin: float) -> Box:
    return Box(box.x - margin, box.y - margin, box.w + 2 * margin, box.h + 2 * margin)
