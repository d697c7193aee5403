"""The result of tracking: where the teacher is on every frame, or why they are not seen."""

from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from lectrack.errors import InputError
from lectrack.geometry import Box, Flags, Floats, Ints, runs
from lectrack.panorama import Panorama

UNCERTAIN_SCORE = 0.6
"""Boxes scored below this are worth a look."""


class State(IntEnum):
    """What is known of the teacher on a frame. The numbers are stored: never change them."""

    OBSERVED = 0
    """The box was measured on this frame."""
    INTERPOLATED = 1
    """The box lies between two measured ones of the same tracklet."""
    OUT_OF_VIEW = 2
    """They left across the frame's boundary."""
    OCCLUDED = 3
    """They vanished inside the frame: behind something, or through a door."""
    CUT = 4
    """The recording shows something else: another camera, slides, a title or black."""
    ABSENT = 5
    """They have not appeared yet, there is no teacher, or a correction says so."""
    DAMAGED = 6
    """The frame cannot be decoded, or the camera froze, so nothing is known."""

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Stretch:
    """Frames `first` to `stop - 1`, shown from `start` to `end` seconds."""

    first: int
    stop: int
    start: float
    end: float
    state: State
    score: float | None = None
    """The mean score, where there are boxes."""

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Origin(NamedTuple):
    """Which picture of a lecture's files a track is of, and where it lies on their clock."""

    view: str = ""
    stream: int | None = None
    """Its index in each file, unless it is the file's main video stream."""
    offset: float = 0.0
    """What a player's clock shows at the first frame: the sound may start before the picture."""
    starts: tuple[float | None, ...] = (0.0,)
    """The time of each part's first frame; None for a part that cannot be read."""


class ClassTime(NamedTuple):
    """When the class ran, in seconds from the first frame. Sound can take it past either end."""

    start: float
    end: float
    flags: tuple[str, ...] = ()
    """Which of "empty", "silent", "black" and "frozen" the lecture is."""


@dataclass(frozen=True)
class Trajectory:
    """Parallel arrays with one row for each frame of a video. They are the first presenter's."""

    width: int
    height: int
    time: Floats
    """Seconds from the first frame, increasing."""
    state: Ints
    """`State` values."""
    xywh: Floats
    """Boxes in the pixels that a player shows; NaN where there is none."""
    score: Floats
    """The chance that the box is on the presenter; NaN where there is no box."""
    shot: Ints
    """Counts up at each cut. Positions in different shots cannot be compared."""
    panning: Flags
    """Whether the camera moves, so that a moving box need not mean a moving teacher."""
    partial: bool = False
    """The file ends before the recording did."""
    confidence: float | None = None
    """How sure the result is as a whole, a verdict of no teacher included. None if unknown."""
    other_seconds: float = 0.0
    """For how long somebody who was not tracked held the front, if that was long."""
    possible_misses: tuple[tuple[float, float], ...] = ()
    """From and to which second somebody was in view who may be the presenter, likeliest first."""
    co_presenters: tuple[Trajectory, ...] = ()
    """The tracks of presenters 2, 3 and so on, where several were asked for."""
    origin: Origin | None = None
    class_time: ClassTime | None = None
    panorama: Panorama | None = None
    """It is worked out for stored results only, as the class time is."""

    def __len__(self) -> int:
        return len(self.time)

    @property
    def presenters(self) -> tuple[Trajectory, ...]:
        """A track for each presenter, the one longest in view first."""
        return replace(self, co_presenters=()), *self.co_presenters

    def presenter(self, number: int) -> Trajectory:
        """One presenter's track, numbered from 1."""
        if not 1 <= number <= len(self.presenters):
            raise InputError(f"there is no presenter {number}: {len(self.presenters)} tracked")
        return self.presenters[number - 1]

    def with_each(self, **changes: Any) -> Trajectory:
        """The same change to every presenter's track."""
        others = tuple(replace(track, **changes) for track in self.co_presenters)
        return replace(self, **changes, co_presenters=others)

    def frames_between(self, start: float, end: float) -> slice:
        """From the frame on show at `start`, and at least that one."""
        first = self.frame_at(start)
        return slice(first, max(int(np.searchsorted(self.time + 5e-4, end)), first + 1))

    def excerpt(self, start: float, end: float) -> Trajectory:
        """The track of the video that is cut out between two times, with its own clock."""
        frames = self.frames_between(start, end)
        shift, arrays = self.time[frames.start], ("state", "xywh", "score", "shot", "panning")
        return replace(
            self,
            time=self.time[frames] - shift,
            **{name: getattr(self, name)[frames] for name in arrays},
            possible_misses=(),
            co_presenters=tuple(track.excerpt(start, end) for track in self.co_presenters),
            origin=Origin(offset=max(-start, 0.0)),
            class_time=None,
            panorama=self.panorama and Panorama(self.panorama.poses[frames]),
        )

    @property
    def offset(self) -> float:
        return self.origin.offset if self.origin else 0.0

    @property
    def visible(self) -> Flags:
        return self.state <= State.INTERPOLATED

    @property
    def durations(self) -> Floats:
        return frame_durations(self.time)

    @property
    def duration(self) -> float:
        return self._time_of(len(self))

    @property
    def coverage(self) -> float:
        """The share of the video's time in which the teacher has a box."""
        return float(self.durations[self.visible].sum() / self.duration) if self.duration else 0.0

    def frame_at(self, seconds: float) -> int:
        return frame_at(self.time, seconds)

    def box(self, frame: int) -> Box | None:
        return Box.of(self.xywh[frame]) if self.state[frame] <= State.INTERPOLATED else None

    def tracklets(self) -> list[Stretch]:
        """Unbroken stretches in view. A cut ends one."""
        return [s for s in self.stretches() if s.state is State.OBSERVED]

    def absences(self) -> list[Stretch]:
        """Stretches out of sight, each with its cause. Damage is no absence."""
        return [s for s in self.stretches() if s.state not in (State.OBSERVED, State.DAMAGED)]

    def gaps(self) -> list[Stretch]:
        """Stretches that could not be decoded."""
        return [s for s in self.stretches() if s.state is State.DAMAGED]

    def stretches(self, within: slice | None = None) -> list[Stretch]:
        """The video or some frames, split where the state changes. In view is `OBSERVED`."""
        visible = self.visible
        kind = np.where(visible, State.OBSERVED, self.state)
        changes = (np.diff(kind) != 0) | ((np.diff(self.shot) != 0) & visible[1:])
        first, stop, _ = (within or slice(None)).indices(len(self))
        edges = [first, *(np.flatnonzero(changes) + 1).clip(first, stop).tolist(), stop]
        return [self._stretch(a, b, State(kind[a])) for a, b in pairwise(edges) if a < b]

    def least_certain(self, count: int = 5) -> list[Stretch]:
        """The stretches scored under `UNCERTAIN_SCORE`, the most doubt (length x lack) first."""
        doubtful = runs(self.visible & (self.score < UNCERTAIN_SCORE))
        found = [self._stretch(a, b, State.OBSERVED) for a, b in doubtful]
        return sorted(found, key=lambda s: s.seconds * ((s.score or 0.0) - 1))[:count]

    def missed(self) -> list[Stretch]:
        """Of each possible miss, the longest stretch without a box, if that is most of it."""
        found = []
        for start, end in self.possible_misses:
            first, stop = self.frame_at(start), self.frame_at(end) + 1
            a, b = max(
                runs(~self.visible[first:stop]), key=lambda it: it[1] - it[0], default=(0, 0)
            )
            if 2 * (b - a) > stop - first:
                found.append(self._stretch(first + a, first + b, State(self.state[first + a])))
        return found

    def _stretch(self, first: int, stop: int, state: State) -> Stretch:
        score = float(self.score[first:stop].mean()) if state is State.OBSERVED else None
        return Stretch(first, stop, self._time_of(first), self._time_of(stop), state, score)

    def _time_of(self, frame: int) -> float:
        if frame < len(self):
            return float(self.time[frame])
        return float(self.time[-1] + frame_durations(self.time[-2:])[-1]) if len(self) else 0.0


def frame_durations(time: Floats) -> Floats:
    """How long each frame is shown. The last lasts as long as the one before it."""
    steps = np.diff(time)
    return np.append(steps, steps[-1:]) if len(steps) else np.zeros(len(time))


def frame_at(time: Floats, seconds: float) -> int:
    """The frame on show at a time, which may have been rounded to the millisecond."""
    return max(int(np.searchsorted(time, seconds + 5e-4, side="right")) - 1, 0)
