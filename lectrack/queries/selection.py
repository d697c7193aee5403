"""Questions about many lectures at once. They are answered in SQL, and read no trajectory."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from functools import partial
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from sqlmodel import col, func

from lectrack.analytics.occupancy import HEAT_SHAPE, heat_from_bytes
from lectrack.geometry import Floats
from lectrack.queries import figures, rows
from lectrack.queries.filter import Filter
from lectrack.queries.grouping import (
    KEYS,
    PERIODS,
    Grouping,
    Keys,
    Measurements,
    named_rows,
)
from lectrack.queries.pseudonyms import Pseudonyms
from lectrack.queries.refresh import outdated, refresh, unscored
from lectrack.queries.review import Review
from lectrack.queries.table import Columns, Table
from lectrack.storage.archive import Archive
from lectrack.storage.errors import ArchivedObject, LostTrack
from lectrack.storage.summaries import is_current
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
OTHER_SETUPS = "Lectures of other rooms or camera set-ups left out of the heat map"
NO_ZONES = "Lectures left out, as their room has no zones for their camera set-up"
MIXED_UNITS = "Lectures with no floor, whose distance is in the widths column"

log = logging.getLogger(__name__)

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
    "name": col(Video.sort_name),
    "longest": col(Summary.seconds).desc().nulls_last(),
    "least_in_view": (col(Summary.in_view_seconds) / func.nullif(Summary.seconds, 0)).nulls_last(),
    "most_uncertain": _DOUBT.desc().nulls_last(),
}
_ABOUT = tuple(getattr(Video, it.name.replace("video", "id")) for it in fields(rows.About))


@dataclass(frozen=True)
class Selection:
    """The lectures that pass a filter."""

    archive: Archive
    filter: Filter
    wait: bool = True
    """Whether figures that a change of room has outdated are first redone, or left out."""
    pseudonyms: Pseudonyms | None = None
    scope: tuple[Any, ...] = ()
    """The viewer's, which every query is held to."""
    columns: Callable[[], Mapping[str, str]] = dict
    """Gives the manifest's columns that the viewer may use."""
    _measured: list[Measurements] = field(default_factory=list, init=False, repr=False)
    """A selection that does not wait is for one page, whose groupings share what was read."""

    def pseudonymised(self) -> Selection:
        """Its answers have pseudonyms for lectures, teachers, courses and rooms, and no paths."""
        return replace(self, pseudonyms=Pseudonyms.of_archive(self.archive))

    def count(self) -> int:
        return int(self._rows(self._select(func.count()))[0][0])

    def teachers(self) -> list[str | None]:
        """For the audit log: their real names, as the lectures have them."""
        return [it for (it,) in self._rows(self._select(Video.teacher).distinct())]

    def dates(self) -> tuple[date | None, date | None]:
        """The days of the first and the last tracked lecture."""
        days = self._select(Video.recorded_at).join(Run).limit(1)
        ends: tuple[Order, ...] = ("oldest", "newest")
        first, last = (
            [*(it.date() for (it,) in self._rows(days.order_by(_ORDERS[order]))), None][0]
            for order in ends
        )
        return first, last

    def videos(
        self, order: Order = "newest", limit: int | None = None, offset: int = 0
    ) -> Table[rows.VideoRow]:
        """Each video, tracked or not, with the state of its job."""
        job = (Job.state, Job.progress, Job.cause)
        in_view = figures.ratio(Summary.in_view_seconds, Summary.seconds)
        summary = (Summary.seconds, in_view, Summary.exits, Summary.uncertain_seconds)
        run = (Run.confidence, Run.presenters, Run.other_seconds, Video.uri)
        ran = (Run.class_start, Run.class_end, Run.flags)
        query, whose = self._whose(self._select(*_ABOUT, *job, *summary, *run, *ran), Summary)
        own = (col(Summary.video_id) == Video.id) & whose
        query = (
            query.outerjoin_from(Video, Job)
            .outerjoin_from(Video, Summary, own)
            .outerjoin_from(Video, Run)
        )
        return self._table(rows.VideoRow, self._ordered(query, order), limit, offset)

    def summaries(
        self, order: Order = "newest", limit: int | None = None, offset: int = 0
    ) -> Table[rows.SummaryRow]:
        """Each tracked lecture's presence and movement."""
        self._refresh()
        units = dict(
            self._rows(self._summarised(Summary.unit, func.count()).group_by(Summary.unit))
        )
        query = self._summarised(*_ABOUT, *figures.of_lecture("m" if "m" in units else "frame"))
        table = self._table(rows.SummaryRow, self._ordered(query, order), limit, offset)
        return self._noted(table, (), {MIXED_UNITS: "m" in units and units.get("frame", 0)})

    def trends(
        self, by: Grouping = "all", then: Grouping = "all", *, largest: int | None = None
    ) -> Table[rows.TrendRow]:
        """Presence and movement for each group of one or two keys.

        `largest` keeps so many values of the first key: those with the most lectures.
        """
        keys = self._keys((by, then))
        found = self._measure(keys, figures.OF_GROUPS, {"setup": Summary.setup})
        setups = np.unique(np.array(found.texts["setup"], str), return_inverse=True)[1]
        work_out = partial(figures.of_groups, it=found.numbers, setups=setups)
        return self._noted(self._grouped(rows.TrendRow, found, keys, work_out, largest), keys.names)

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
        self._refresh()
        share = figures.ratio(ZoneTime.seconds, Summary.placed_seconds)
        own = (ZoneTime.zone, ZoneTime.seconds, share, ZoneTime.visits, Summary.placed_seconds)
        query = self._summarised(*_ABOUT, *own).join(ZoneTime, _beside_summary(ZoneTime))
        query = self._ordered(query.where(ZoneTime.zone == zone if zone else sa.true()), "newest")
        table = self._table(rows.ZoneRow, query.order_by(ZoneTime.zone), limit, offset)
        return self._noted(table, (), {NO_ZONES: bool(table) and self._without_zones()})

    def zone_trends(self, by: Grouping = "all", then: Grouping = "all") -> Table[rows.ZoneTrendRow]:
        """Each group's time in each zone. Zones of one name in different rooms count as one."""
        keys = self._keys((by, then))
        found = self._measure(keys, figures.OF_ZONE_GROUPS, {"zone": ZoneTime.zone})
        work_out = partial(figures.of_zone_groups, it=found.numbers)
        table = self._grouped(rows.ZoneTrendRow, found, keys, work_out)
        return self._noted(table, keys.names, {NO_ZONES: bool(table) and self._without_zones()})

    def setups(self) -> dict[str, int]:
        """How many lectures each camera set-up has, the one with the most time first."""
        self._refresh()
        query = self._summarised(Summary.setup, func.count()).where(Summary.setup != "")
        most = func.sum(Summary.placed_seconds).desc()
        return dict(self._rows(query.group_by(Summary.setup).order_by(most, Summary.setup)))

    def heat_grid(self, setup: str | None = None) -> Floats:
        """The seconds in each cell of a grid over one set-up's picture; by default the first's."""
        query = self._summarised(HeatMap.cells).join(HeatMap, _beside_summary(HeatMap))
        found = self._rows(query.where(Summary.setup == (setup or next(iter(self.setups()), ""))))
        return sum((heat_from_bytes(cells) for (cells,) in found), np.zeros(HEAT_SHAPE))

    def heat(self) -> Table[rows.HeatCell]:
        """`heat_grid`, with a row for each cell."""
        (height, width), setups = HEAT_SHAPE, self.setups()
        cells = np.ndenumerate(self.heat_grid(next(iter(setups), None)))
        found = [((x + 0.5) / width, (y + 0.5) / height, float(s)) for (y, x), s in cells]
        others = sum(list(setups.values())[1:])
        return self._noted(Table(rows.HeatCell, found), (), {OTHER_SETUPS: others})

    def accuracy(self, limit: int | None = None, offset: int = 0) -> Table[rows.AccuracyRow]:
        """ET, ED and TD of each lecture that has truth, the newest first."""
        for lecture in unscored(self.archive, self._conditions()):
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
        """The videos whose figures a change of room or of settings has outdated."""
        return outdated(self.archive, self._conditions())

    def _refresh(self) -> None:
        for video_id in self.outdated() if self.wait else ():
            refresh(self.archive, video_id)

    def _conditions(self) -> list[Any]:
        return [*self.scope, *self.filter.conditions()]

    def _select(self, *columns: Any) -> Any:
        return sa.select(*columns).select_from(Video).where(*self._conditions())

    def _summarised(self, *columns: Any, by: tuple[str, ...] = ()) -> Any:
        query, whose = self._whose(self._select(*columns).join(Summary), Summary, by)
        return query.where(whose, is_current(self.archive.settings))

    def _ordered(self, query: Any, order: Order) -> Any:
        """The alphabetical order of the real names would give pseudonyms away."""
        hidden = self.pseudonyms and order == "name"
        return query.order_by(*(() if hidden else (_ORDERS[order],)), Video.id)

    def _whose(self, query: Any, table: Any, by: tuple[str, ...] = ()) -> tuple[Any, Any]:
        """The query, and which presenter's rows of a table it is about.

        That is the first, or, for a teacher's own figures, the one who is known to be them.
        """
        if not ((teacher := self.filter.named_teacher) or "teacher" in by):
            return query, table.presenter == 1
        theirs = col(CoTeacher.video_id) == Video.id
        if teacher:
            theirs &= col(CoTeacher.name) == teacher
        presenter = sa.case((col(CoTeacher.name).is_(None), 1), else_=CoTeacher.presenter)
        return query.outerjoin_from(Video, CoTeacher, theirs), table.presenter == presenter

    def _without_zones(self) -> int:
        zoned = sa.select(col(ZoneTime.video_id)).where(col(ZoneTime.video_id) == Video.id)
        return int(self._rows(self._select(func.count()).join(Run).where(~zoned.exists()))[0][0])

    def _noted[Row](
        self, table: Table[Row], by: tuple[str, ...] = (), known: dict[str, int] | None = None
    ) -> Table[Row]:
        """With a note for each kind of lecture that a reader should know of, and how many."""
        kinds: dict[str, Any] = {}
        if (teacher := self.filter.named_teacher) or "teacher" in by:
            unnamed = sa.select(col(CoTeacher.video_id)).where(col(CoTeacher.presenter).is_(None))
            if teacher:
                unnamed = unnamed.where(col(CoTeacher.name) == teacher)
            kinds[LEFT_OUT] = col(Video.id).in_(unnamed)
        if set(by) & set(PERIODS) or self.filter.since or self.filter.until:
            kinds[UNDATED] = ~col(Video.dated)
        tracked = self._select(func.count()).join(Run)
        counts = {note: self._rows(tracked.where(it))[0][0] for note, it in kinds.items()}
        notes = (f"{note}: {count}" for note, count in (counts | (known or {})).items() if count)
        return replace(table, notes=tuple(notes))

    def _keys(self, by: tuple[Grouping, ...]) -> Keys:
        return Keys.of(by, {} if all(it in KEYS for it in by) else self.columns())

    def _measure(self, keys: Keys, numbers: dict[str, Any], texts: dict[str, Any]) -> Measurements:
        self._refresh()
        texts = keys.columns() | texts
        # Co-taught lectures have other rows when they are grouped by teacher.
        for known in () if self.wait else self._measured:
            if texts.keys() <= known.texts.keys() and ("teacher" in texts) == (
                "teacher" in known.texts
            ):
                return known
        query = self._summarised(*texts.values(), *numbers.values(), by=keys.names)
        if "zone" in texts:
            query = query.join(ZoneTime, _beside_summary(ZoneTime))
        columns = list(zip(*self._rows(query), strict=True)) or [()] * (len(texts) + len(numbers))
        values = np.array(columns[len(texts) :], float)
        found = Measurements(
            dict(zip(texts, columns, strict=False)), dict(zip(numbers, values, strict=True))
        )
        if not self.wait:
            self._measured.append(found)
        return found

    def _grouped(
        self,
        kind: Any,
        found: Measurements,
        keys: Keys,
        work_out: Callable[[figures.Groups], dict[str, Any]],
        largest: int | None = None,
    ) -> Table[Any]:
        rename = self.pseudonyms.of if self.pseudonyms else lambda _, name: name
        names = (*keys.names, *found.texts.keys() & {"zone"})
        parts = [found.key(name, rename) for name in names]
        combined = np.zeros(len(found.texts["day"]), int)
        for values, numbers in parts:
            combined = combined * len(values) + numbers
        _, firsts, group = np.unique(combined, return_index=True, return_inverse=True)
        columns = work_out(figures.Groups(group))
        for name, (values, numbers) in zip(names, parts, strict=True):
            columns[name] = np.array(values, object)[numbers[firsts]]
        columns["group"] = columns[names[0]] if keys.names else np.full(len(firsts), "all", object)
        kept = np.ones(len(firsts), bool)
        if largest and keys.names:
            most = np.argsort(-np.bincount(parts[0][1]), kind="stable")[:largest]
            kept = np.isin(parts[0][1][firsts], most)
        kind = named_rows(kind, keys.names)
        cells = (columns[it.name][kept] for it in fields(kind))
        return Table(
            kind, list(Columns([it.round(DECIMALS) if it.dtype == float else it for it in cells]))
        )

    def _table[Row](
        self, kind: type[Row], query: Any, limit: int | None, offset: int
    ) -> Table[Row]:
        found = self._rows(query.limit(None if limit is None else limit + 1).offset(offset))
        table = Table.page(kind, list(map(_rounded, found)), limit)
        return self.pseudonyms.apply(table) if self.pseudonyms else table

    def _rows(self, query: Any) -> list[Any]:
        with self.archive.catalog.read() as session:
            return list(session.connection().execute(query))


def _beside_summary(table: Any) -> Any:
    return (table.video_id == Summary.video_id) & (table.presenter == Summary.presenter)


def _rounded(row: Any) -> list[Any]:
    return [round(cell, DECIMALS) if type(cell) is float else cell for cell in row]
