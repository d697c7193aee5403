"""Questions about one lecture, which its trajectory answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlmodel import select

from lectrack.analytics import Layout
from lectrack.analytics.movement import moves
from lectrack.analytics.positions import Positions, locate, panning
from lectrack.errors import InputError
from lectrack.geometry import Floats, Ints
from lectrack.queries import rows
from lectrack.queries.errors import NotFound
from lectrack.queries.pseudonyms import Pseudonyms
from lectrack.queries.table import Columns, Table
from lectrack.storage.archive import Archive
from lectrack.storage.results import read_result
from lectrack.storage.rooms import load_room
from lectrack.storage.setups import layout_for, place
from lectrack.storage.tables import CoTeacher, Placement, Run, Video
from lectrack.trajectory import State, Trajectory

ROUNDING_SECONDS = 5e-4
"""Times are given, and asked for, to the millisecond."""
FINEST_STEP_SECONDS = 0.01

_LABELS = np.array([state.label for state in State], dtype=object)


@dataclass(frozen=True)
class Lecture:
    """A video and its result, which is read once, when it is first needed."""

    archive: Archive
    video: Video
    only: int | None = None
    """One of several presenters. Without it, rows are everybody's and figures the first one's."""
    whole: Lecture | None = None
    """The lecture that this is one presenter's part of."""

    def presenter(self, number: int | None) -> Lecture:
        """The lecture as that presenter gave it, numbered from 1. None stands for all."""
        whole = self.whole or self
        if number is None:
            return whole
        if not 1 <= number <= whole.run.presenters:
            raise NotFound(f"{self.video.name} has no presenter {number}")
        return Lecture(self.archive, self.video, number, whole)

    def given_by(self, teacher: str | None) -> Lecture:
        """The part of one of several teachers, if review has said which that is."""
        with self.archive.catalog.read() as session:
            found = session.get(CoTeacher, (self.video.id, teacher or ""))
        return self.presenter(found.presenter if found else None)

    def pseudonymised(self) -> Lecture:
        """Files that are made from it carry a pseudonym in place of its name."""
        video = Pseudonyms.of_archive(self.archive, ()).video(self.video)
        return replace(self, video=video)

    @cached_property
    def _result(self) -> tuple[Run, Trajectory]:
        if self.whole and self.only:
            return self.whole.run, self.whole.track.presenter(self.only)
        self.check_tracked()
        return read_result(self.archive, self.video.id)

    @property
    def run(self) -> Run:
        return self._result[0]

    @property
    def track(self) -> Trajectory:
        """Every frame, as arrays."""
        return self._result[1]

    @cached_property
    def placement(self) -> Placement:
        return place(self.archive, self.video, self.run.id, self.presenter(None).track)

    @cached_property
    def layout(self) -> Layout:
        return layout_for(self.archive, self.placement)

    @property
    def misses_its_rooms_zones(self) -> bool:
        """They were drawn for another camera set-up."""
        with self.archive.catalog.read() as session:
            return bool(load_room(session, self.video.room).zones) and not self.layout.zones

    @cached_property
    def places(self) -> Positions:
        return locate(self.track, self.layout)

    def trajectory(
        self,
        start: float = 0,
        end: float | None = None,
        every: float | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Table[rows.Sample]:
        """The frames from `start` until `end`, or the frame on show `every` so many seconds."""
        if self.track.co_presenters:
            ask = partial(Lecture.trajectory, start=start, end=end, every=every)
            return self._of_each(rows.PresenterSample, ask, limit, offset)
        frames, times = self._sample(start, end, every, limit, offset)
        return Table.page(rows.Sample, Columns(self._boxes(frames, times)), limit)

    def positions(
        self,
        start: float = 0,
        end: float | None = None,
        every: float | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Table[rows.Position]:
        """`trajectory`, with where the teacher stands: in the frame, on the floor and in zones."""
        if self.track.co_presenters:
            ask = partial(Lecture.positions, start=start, end=end, every=every)
            return self._of_each(rows.PresenterPosition, ask, limit, offset)
        frames, times = self._sample(start, end, every, limit, offset)
        spot, ground = self.places.place[frames], self.places.ground[frames]
        floor = ground if self.places.unit == "m" else np.full_like(ground, np.nan)
        columns = [
            *self._boxes(frames, times),
            *(_rounded(column, 4) for column in (*self.places.feet[frames].T, *floor.T)),
            self.layout.zones_at(spot),
            self.track.shot[frames],
            panning(self.track)[frames],
            *(_rounded(column, 4) for column in spot.T),
        ]
        return Table.page(rows.Position, Columns(columns), limit)

    def position(self, at: float) -> rows.Position:
        """Where the teacher is at a time."""
        return self.positions(at, every=1, limit=1)[0]

    def moves(self) -> Table[rows.MoveRow]:
        """The stops and transitions, in order."""
        places, found = self.places, []
        both = np.hstack([places.place, places.ground * (1 if places.unit == "m" else np.nan)])
        for move in moves(self.track, places, self.layout.rules):
            frames = self.track.frames_between(move.start, move.end)
            where = (
                np.median(both[frames][places.measured[frames]], axis=0)
                if move.kind == "stop"
                else np.full(4, np.nan)
            )
            figures = (round(it, 3) for it in (move.start, move.end, move.seconds, move.distance))
            (zones,) = self.layout.zones_at(where[None, :2])
            found.append(
                (
                    move.kind,
                    *figures,
                    places.unit,
                    *Columns(list(_rounded(where, 4)[:, None]))[0],
                    zones,
                )
            )
        return Table(rows.MoveRow, found)

    @cached_property
    def tracked(self) -> bool:
        query = select(Run.id).where(Run.video_id == self.video.id)
        with self.archive.catalog.read() as session:
            return session.exec(query).first() is not None

    def check_tracked(self) -> None:
        if not self.tracked:
            raise NotFound(f"{self.video.name} has no track yet; `lectrack jobs` says why")

    def check_time(self, seconds: float) -> None:
        if not 0 <= seconds < max(self.track.duration, ROUNDING_SECONDS):
            span = f"0 to {self.track.duration:.3f} s"
            raise InputError(f"{seconds:g} s is outside {self.video.name}, which runs from {span}")

    def _of_each[Row](
        self, kind: type[Row], ask: Callable[..., Table[Any]], limit: int | None, offset: int
    ) -> Table[Any]:
        """A page of every presenter's rows, frame by frame."""
        count = self.run.presenters
        frames = None if limit is None else limit // count + 2
        tables = [
            ask(self.presenter(number + 1), limit=frames, offset=offset // count)
            for number in range(count)
        ]
        found = [
            (*vars(row).values(), number)
            for frame in zip(*tables, strict=True)
            for number, row in enumerate(frame, 1)
        ]
        return Table.page(kind, found[offset % count :], limit)

    def _sample(
        self, start: float, end: float | None, every: float | None, limit: int | None, offset: int
    ) -> tuple[Ints, Floats]:
        """The frames of a page, and one more if there is one, with the time of each."""
        self.check_time(start)
        if end is not None and not end > start:
            raise InputError(f"the range must end after it starts, at {start:g} s")
        time, end = self.track.time, end or math.inf
        page = slice(offset, None if limit is None else offset + limit + 1)
        if every is None:
            first, stop = np.searchsorted(time + ROUNDING_SECONDS, (start, end))
            frames = np.arange(first, stop)[page]
            return frames, time[frames]
        if not FINEST_STEP_SECONDS <= every < math.inf:
            raise InputError(f"samples must be at least {FINEST_STEP_SECONDS} s apart")
        span = min(end, self.track.duration) - start - ROUNDING_SECONDS
        steps = range(max(math.ceil(span / every), 1))[page]
        times = start + every * np.arange(steps.start, steps.stop, dtype=float)
        return (np.searchsorted(time, times + ROUNDING_SECONDS, "right") - 1).clip(0), times

    def _boxes(self, frames: Ints, times: Floats) -> list[NDArray[Any]]:
        return [
            frames,
            times.round(3),
            _LABELS[self.track.state[frames]],
            *(_rounded(side, 1) for side in self.track.xywh[frames].T),
            _rounded(self.track.score[frames], 3),
        ]


def _rounded(values: Floats, decimals: int) -> Floats:
    return values.astype(float).round(decimals)
