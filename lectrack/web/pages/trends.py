"""Trends and comparisons, and the tracker's accuracy."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from fastapi import APIRouter, Request, Response

from lectrack.queries import Selection
from lectrack.queries.selection import Grouping
from lectrack.web.context import Chosen, TheSite
from lectrack.web.pages.archive import filter_names
from lectrack.web.pages.charts import Column
from lectrack.web.pages.rendering import Paged, render

MOST_COLUMNS = 100
"""Days give way to weeks, and weeks to months, to keep to about this many."""
MOST_MONTHS = 360

router = APIRouter()


@dataclass(frozen=True)
class Measure:
    title: str
    unit: str = ""
    factor: float = 1


MEASURES = {
    "in_view": Measure("Time in view", "%", 100),
    "cut": Measure("Time cut away", "%", 100),
    "exits_per_hour": Measure("Exits an hour"),
    "stops_per_hour": Measure("Stops an hour"),
    "mean_stop_seconds": Measure("Mean stop", " s"),
    "metres_per_minute": Measure("Metres a minute", " m"),
    "widths_per_minute": Measure("Frame widths a minute"),
    "entropy": Measure("Occupancy entropy", " bits"),
    "lectures": Measure("Lectures"),
}


@router.get("/trends")
def trends_page(
    request: Request,
    site: TheSite,
    chosen: Chosen,
    paging: Paged,
    by: Literal["course", "teacher", "room", "lecture"] = "course",
    measure: str = "in_view",
    sort: str = "",
) -> Response:
    chosen, measure = replace(chosen, wait=False), measure if measure in MEASURES else "in_view"
    whole = next(iter(chosen.trends("all")), None)
    period, columns, notes = _over_time(chosen, measure)
    compared = chosen.trends("all" if by == "lecture" else by)
    groups = [] if by == "lecture" else list(compared)
    if sort in MEASURES:
        groups.sort(key=lambda group: getattr(group, sort) or 0, reverse=True)
    return render(
        request,
        "trends",
        filter=chosen.filter,
        names=filter_names(site.library),
        by=by,
        sort=sort,
        measure=measure,
        measures=MEASURES,
        whole=whole,
        period=period,
        columns=columns,
        notes=list(dict.fromkeys((*compared.notes, *notes))),
        paging=paging,
        groups=groups,
        lectures=chosen.summaries("newest", paging.size, paging.offset) if by == "lecture" else [],
        zones=chosen.zone_trends() if chosen.filter.narrows else [],
        outdated=len(chosen.outdated()),
    )


def _over_time(chosen: Selection, measure: str) -> tuple[Grouping, list[Column], tuple[str, ...]]:
    """A column for each day, week or month, including those without a lecture."""
    ends = [*chosen.summaries("oldest", 1), *chosen.summaries("newest", 1)]
    if not ends:
        return "day", [], ()
    first, last = (video.recorded_at.date() for video in ends)
    days = (last - first).days
    period: Grouping = "day" if days < MOST_COLUMNS else "week"
    if days >= 7 * MOST_COLUMNS:
        period = "month"
        months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
        starts = [date(month // 12, month % 12 + 1, 1) for month in months[-MOST_MONTHS:]]
        labels = {start.isoformat()[:7]: f"{start:%b %Y}" for start in starts}
    else:
        first -= timedelta(first.weekday() if period == "week" else 0)
        offsets = range(0, (last - first).days + 1, 7 if period == "week" else 1)
        starts = [first + timedelta(offset) for offset in offsets]
        labels = {start.isoformat(): f"{start.day} {start:%b}" for start in starts}
    rows = chosen.trends(period)
    found = {row.group: getattr(row, measure) for row in rows}
    values = {k: v * MEASURES[measure].factor for k, v in found.items() if v is not None}
    return period, [Column(label, values.get(key)) for key, label in labels.items()], rows.notes


@router.get("/accuracy")
def accuracy_page(request: Request, site: TheSite, chosen: Chosen, paging: Paged) -> Response:
    rows = list(chosen.accuracy())
    return render(
        request,
        "accuracy",
        filter=chosen.filter,
        names=filter_names(site.library),
        rows=rows,
        paging=paging,
    )
