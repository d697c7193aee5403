"""Trends and comparisons, and the tracker's accuracy."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response

from lectrack.errors import InputError
from lectrack.queries.access import Right
from lectrack.queries.grouping import PERIODS
from lectrack.reports.series import COLOURS, MEASURES, Period, over_time
from lectrack.web.context import Chosen, TheSite
from lectrack.web.pages.archive import filter_form
from lectrack.web.pages.rendering import Paged, render
from lectrack.web.permissions import allow

router = APIRouter()


@router.get("/trends")
@allow(Right.READ)
def trends_page(
    request: Request,
    site: TheSite,
    chosen: Chosen,
    paging: Paged,
    by: str = "course",
    measure: str = "in_view",
    period: Period | None = None,
    sort: str = "",
) -> Response:
    if by in ("all", *PERIODS):
        raise InputError("compare courses, teachers, rooms, lectures or a column of the manifest")
    chosen, measure = replace(chosen, wait=False), measure if measure in MEASURES else "in_view"
    key = "all" if by == "lecture" else by
    compared, whole = chosen.trends(key), chosen.trends()
    chart = over_time(chosen, key, measure, period)
    groups = [] if by == "lecture" else list(compared)
    if sort in MEASURES:
        groups.sort(key=lambda group: getattr(group, sort) or 0, reverse=True)
    total = sum(it.lectures for it in whole) if by == "lecture" else len(groups)
    paging.check(total)
    zones = chosen.zone_trends() if chosen.filter.narrows else None
    return render(
        request,
        "trends",
        **filter_form(site.library, chosen),
        by=by,
        key=key,
        sort=sort,
        measure=measure,
        measures=MEASURES,
        period=period,
        whole=next(iter(whole), None),
        chart=chart,
        most_series=len(COLOURS),
        notes=list(dict.fromkeys((*compared.notes, *chart.notes, *(zones.notes if zones else ())))),
        paging=paging,
        total=total,
        groups=groups,
        lectures=chosen.summaries("newest", paging.size, paging.offset) if by == "lecture" else [],
        zones=zones,
        outdated=len(chosen.outdated()),
    )


@router.get("/accuracy")
@allow(Right.READ)
def accuracy_page(request: Request, site: TheSite, chosen: Chosen, paging: Paged) -> Response:
    paging.check(len(rows := list(chosen.accuracy())))
    form = filter_form(site.library, chosen)
    return render(request, "accuracy", **form, rows=rows, paging=paging)
