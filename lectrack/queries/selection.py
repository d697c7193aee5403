"""Questions about many lectures at once. Each is one SQL query, and reads no trajectory."""

import logging
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from sqlmodel import col, func

from lectrack.analytics.occupancy import HEAT_SHAPE, heat_from_bytes
from lectrack.errors import InputError
from lectrack.geometry import Floats
from lectrack.queries import rows
from lectrack.queries.filter import Filter
from lectrack.queries.refresh import is_current, outdated, refresh, unscored
from lectrack.queries.review import Review
from lectrack.queries.table import Row, Table
from lectrack.storage.archive import Archive
from lectrack.storage.errors import ArchivedObject, LostTrack
from lectrack.storage.tables import (
    CoTeacher,
    Event,
    HeatMap,
    Job,
    Metrics,
    ReviewScore,
    Run,
    Summary,
    Video,
    ZoneTime,
)
from lectrack.trajectory import State

DECIMALS = 4
LEFT_OUT = (
    "Co-taught lectures left out of a teacher's figures until review says whose track is whose"
)
UNDATED = "Lectures dated only by when their file was modified"

log = logging.getLogger(__name__)

Grouping = Literal["all", "course", "teacher", "room", "day", "week", "month"]
Order = Literal["newest", "oldest", "name", "longest", "least_in_view", "most_uncertain"]
Cause = Literal["out_of_view", "occluded", "cut", "absent"]

_CONFIDENCE = sa.select(col(Run.confidence)).where(col(Run.video_id) == Video.id).correlate(Video)
_DOUBT = col(Summary.uncertain_seconds) + col(Summary.seconds) * (
    1 - func.coalesce(_CONFIDENCE.scalar_subquery(), 1)
)
"""In seconds. A doubtful verdict of no teacher has no boxes, and counts all the same."""
_ORDERS: dict[Order, Any] = {
    "newest": col(Video.recorded_at).desc(),
    "oldest": col(Video.recorded_at),
    "name": col(Video.name),
    "longest": col(Summary.seconds).desc().nulls_last(),
    "least_in_view": (col(Summary.in_view_seconds) / func.nullif(Summary.seconds, 0)).nulls_last(),
    "most_uncertain": _DOUBT.desc().nulls_last(),
}
_ABOUT: tuple[Any, ...] = (
    Video.id,
    Video.name,
    Video.course,
    Video.room,
    Video.teacher,
    Video.recorded_at,
    Video.dated,
)


@dataclass(frozen=True)
class Selection:
    """The lectures that pass a filter."""

    archive: Archive
    filter: Filter
    wait: bool = True
    """Whether figures that a change of room has outdated are first redone, or left out."""

    def count(self) -> int:
        with self.archive.catalog.read() as session:
            return int(session.scalar(self._select(func.count())))

    def videos(
        self, order: Order = "newest", limit: int | None = None, offset: int = 0
    ) -> Table[rows.VideoRow]:
        """Each video, tracked or not, with the state of its job."""
        job = (Job.state, Job.progress, Job.cause)
        in_view = _ratio(Summary.in_view_seconds, Summary.seconds)
        figures = (Summary.seconds, in_view, Summary.exits, Summary.uncertain_seconds)
        run = (Run.confidence, Run.presenters, Run.other_seconds, Video.uri)
        ran = (Run.class_start, Run.class_end, Run.flags)
        query = self._select(*_ABOUT, *job, *figures, *run, *ran)
        query, whose = self._whose(query, Summary)
        own = (col(Summary.video_id) == Video.id) & whose
        query = (
            query.outerjoin_from(Video, Job)
            .outerjoin_from(Video, Summary, own)
            .outerjoin_from(Video, Run)
        )
        return self._table(rows.VideoRow, query.order_by(_ORDERS[order], Video.id), limit, offset)

    def summaries(
        self, order: Order = "newest", limit: int | None = None, offset: int = 0
    ) -> Table[rows.SummaryRow]:
        """Each tracked lecture's presence and movement."""
        derived = {
            "mean_stop_seconds": _ratio(Summary.stop_seconds, Summary.stops),
            "speed": _ratio(Summary.distance, Summary.transition_seconds),
        }
        names = [field.name for field in fields(rows.SummaryRow)[len(_ABOUT) :]]
        figures = [derived[name] if name in derived else getattr(Summary, name) for name in names]
        query = self._summarised(*_ABOUT, *figures).order_by(_ORDERS[order], Video.id)
        return self._noted(self._table(rows.SummaryRow, query, limit, offset))

    def trends(self, by: Grouping = "all") -> Table[rows.TrendRow]:
        """Presence and movement for each group, with every second weighing the same."""
        total, measured = func.sum(Summary.seconds), func.sum(Summary.measured_seconds)
        causes = ("in_view", "out_of_view", "occluded", "cut", "absent")
        query = self._summarised(
            func.count(),
            total / 3600.0,
            *(_ratio(func.sum(getattr(Summary, f"{cause}_seconds")), total) for cause in causes),
            _ratio(measured, func.sum(Summary.in_view_seconds)),
            _ratio(func.sum(Summary.exits), total) * 3600,
            _ratio(func.sum(Summary.stops), measured) * 3600,
            _ratio(func.sum(Summary.stop_seconds), func.sum(Summary.stops)),
            _ratio(func.sum(Summary.transitions), measured) * 3600,
            _pace("m"),
            _pace("frame"),
            func.avg(Summary.entropy),
            by=by,
        )
        return self._noted(self._table(rows.TrendRow, self._grouped(query, by)), by)

    def absences(
        self,
        longer_than: float = 0,
        cause: Cause | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Table[rows.AbsenceRow]:
        """Stretches without the teacher: in order for one lecture, else the longest first."""
        query = self._select(*_ABOUT, Event.cause, Event.start, Event.end, Event.seconds)
        kind = Event.cause == cause if cause else Event.cause != State.DAMAGED.label
        query, whose = self._whose(query.join(Run).join(Event), Event)
        query = query.where(whose, kind, Event.seconds > longer_than)
        order = Event.first if self.filter.video else col(Event.seconds).desc()
        query = query.order_by(order, Event.run_id, Event.first)
        return self._noted(self._table(rows.AbsenceRow, query, limit, offset))

    def zones(
        self, zone: str | None = None, limit: int | None = None, offset: int = 0
    ) -> Table[rows.ZoneRow]:
        """Each lecture's time in each zone of its room, or in the one that is named."""
        share = _ratio(ZoneTime.seconds, Summary.in_view_seconds)
        query = self._summarised(*_ABOUT, ZoneTime.zone, ZoneTime.seconds, share, ZoneTime.visits)
        query = query.join(ZoneTime, _beside_summary(ZoneTime)).where(
            ZoneTime.zone == zone if zone else sa.true()
        )
        query = query.order_by(_ORDERS["newest"], Video.id, ZoneTime.zone)
        return self._noted(self._table(rows.ZoneRow, query, limit, offset))

    def zone_trends(self, by: Grouping = "all") -> Table[rows.ZoneTrendRow]:
        """Each group's time in each zone. Zones of one name in different rooms count as one."""
        seconds = func.sum(ZoneTime.seconds)
        share = _ratio(seconds, func.sum(Summary.in_view_seconds))
        query = self._summarised(
            ZoneTime.zone, func.count(), seconds, share, func.sum(ZoneTime.visits), by=by
        )
        query = self._grouped(query.join(ZoneTime, _beside_summary(ZoneTime)), by).group_by(
            ZoneTime.zone
        )
        return self._noted(self._table(rows.ZoneTrendRow, query.order_by(ZoneTime.zone)), by)

    def heat_grid(self) -> Floats:
        """The seconds spent in each cell of a grid over the frame, summed over the lectures."""
        query = self._summarised(HeatMap.cells).join(HeatMap, _beside_summary(HeatMap))
        with self.archive.catalog.read() as session:
            return sum(map(heat_from_bytes, session.scalars(query)), np.zeros(HEAT_SHAPE))

    def heat(self) -> Table[rows.HeatCell]:
        """`heat_grid`, with a row for each cell."""
        height, width = HEAT_SHAPE
        cells = np.ndenumerate(self.heat_grid())
        found = [((x + 0.5) / width, (y + 0.5) / height, float(s)) for (y, x), s in cells]
        return self._noted(Table(rows.HeatCell, found))

    def accuracy(self, limit: int | None = None, offset: int = 0) -> Table[rows.AccuracyRow]:
        """ET, ED and TD of each lecture that has truth, the newest first."""
        for lecture in unscored(self.archive, self.filter):
            try:
                Review(lecture).store_scores()
            except (LostTrack, ArchivedObject) as error:
                log.warning("video=%s is left out of the accuracy: %s", lecture.video.id, error)

        def scored(table: Any, truth: str, track: Any) -> Any:
            basis = (sa.literal(truth).label("truth"), track.label("track"))
            query = self._select(*_ABOUT, *basis, table.et, table.ed, table.td, table.covered)
            return query.join(Run).join(table)

        both = sa.union_all(
            scored(Metrics, "file", sa.literal("current")),
            scored(ReviewScore, "review", ReviewScore.track),
        ).subquery()
        order = (both.c.recorded_at.desc(), both.c.id, both.c.truth, both.c.track)
        return self._table(rows.AccuracyRow, sa.select(both).order_by(*order), limit, offset)

    def outdated(self) -> list[str]:
        """The videos whose figures a change of room has outdated."""
        return outdated(self.archive, self.filter)

    def _select(self, *columns: Any) -> Any:
        return sa.select(*columns).select_from(Video).where(*self.filter.conditions())

    def _summarised(self, *columns: Any, by: Grouping = "all") -> Any:
        if self.wait:
            for video_id in self.outdated():
                refresh(self.archive, video_id)
        query, whose = self._whose(self._select(*columns).join(Summary), Summary, by)
        return query.where(whose, is_current())

    def _whose(self, query: Any, table: Any, by: Grouping = "all") -> tuple[Any, Any]:
        """The query, and which presenter's rows of a table it is about.

        That is the first, or, for a teacher's own figures, the one who is known to be them.
        """
        if not (self.filter.teacher or by == "teacher"):
            return query, table.presenter == 1
        theirs = col(CoTeacher.video_id) == Video.id
        if self.filter.teacher:
            theirs &= col(CoTeacher.name) == self.filter.teacher
        presenter = sa.case((col(CoTeacher.name).is_(None), 1), else_=CoTeacher.presenter)
        return query.outerjoin_from(Video, CoTeacher, theirs), table.presenter == presenter

    def _noted(self, table: Table[Row], by: Grouping = "all") -> Table[Row]:
        counts: dict[str, Any] = {}
        if self.filter.teacher or by == "teacher":
            unnamed = sa.select(col(CoTeacher.video_id)).where(col(CoTeacher.presenter).is_(None))
            if self.filter.teacher:
                unnamed = unnamed.where(col(CoTeacher.name) == self.filter.teacher)
            counts[LEFT_OUT] = col(Video.id).in_(unnamed)
        if by in ("day", "week", "month") or self.filter.since or self.filter.until:
            counts[UNDATED] = ~col(Video.dated)
        with self.archive.catalog.read() as session:
            found = {
                note: session.scalar(self._select(func.count()).join(Run).where(it))
                for note, it in counts.items()
            }
        return replace(
            table, notes=tuple(f"{note}: {count}" for note, count in found.items() if count)
        )

    def _grouped(self, query: Any, by: Grouping) -> Any:
        """The query with the group as its first column."""
        key = self._group_key(by).label("grouping_key")
        query = query.with_only_columns(key, *query.selected_columns)
        return query.group_by(key).order_by(key.nulls_last())

    def _group_key(self, by: Grouping) -> Any:
        if by == "teacher":
            return func.coalesce(CoTeacher.name, Video.teacher)
        if by in ("course", "room"):
            return getattr(Video, by)
        if by == "all":
            return func.substr(Video.id, 1, 0) + "all"
        if by not in ("day", "week", "month"):
            raise InputError(f"cannot group lectures by {by}")
        moment: Any = Video.recorded_at
        if by == "week" and self.archive.catalog.sqlite:
            moment = func.date(moment, "weekday 0", "-6 days")
        elif by == "week":
            moment = func.date_trunc("week", moment)
        return func.substr(sa.cast(moment, sa.Text), 1, 7 if by == "month" else 10)

    def _table(
        self, kind: type[Row], query: Any, limit: int | None = None, offset: int = 0
    ) -> Table[Row]:
        with self.archive.catalog.read() as session:
            page = query.limit(None if limit is None else limit + 1).offset(offset)
            found = session.connection().execute(page).all()
        rounded = [[round(v, DECIMALS) if type(v) is float else v for v in row] for row in found]
        return Table.page(kind, rounded, limit)


def _beside_summary(table: Any) -> Any:
    return (table.video_id == Summary.video_id) & (table.presenter == Summary.presenter)


def _ratio(part: Any, whole: Any) -> Any:
    return sa.cast(part, sa.Double) / func.nullif(whole, 0, type_=sa.Double)


def _pace(unit: str) -> Any:
    """The distance walked in a minute, over the lectures that are measured in this unit."""
    distance, seconds = (
        func.sum(column).filter(col(Summary.unit) == unit)
        for column in (Summary.distance, Summary.measured_seconds)
    )
    return _ratio(distance, seconds) * 60
