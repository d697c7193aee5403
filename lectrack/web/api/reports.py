"""Reports and charts, as files."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from lectrack.errors import InputError
from lectrack.jobs.exporting import safe_stem
from lectrack.queries.access import Right
from lectrack.reports.report import Report, chart_svg
from lectrack.reports.series import MEASURES, Period, over_time
from lectrack.web.api.answers import download
from lectrack.web.context import Chosen, TheSite
from lectrack.web.permissions import allow

router = APIRouter(tags=["Across lectures"])


@router.get("/report", response_class=Response)
@allow(Right.READ, "exported", "a report")
def report_on_the_chosen_lectures(
    site: TheSite, chosen: Chosen, format: Literal["html", "zip"] = "html"
) -> Response:
    """One page that needs no other file. The ZIP also has its figures as SVG."""
    report = Report(site.library, chosen)
    stem = report.lectures[0].name if chosen.filter.video else report.title
    name = f"{safe_stem(stem).removesuffix('.mp4')}.report.{format}"
    if format == "zip":
        return download(report.zip(), name, "application/zip")
    return download(report.page().encode(), name, "text/html")


@router.get("/chart", response_class=Response)
@allow(Right.READ, "exported", "a chart")
def chart_of_a_measure_over_time(
    chosen: Chosen,
    by: Annotated[str, Query(description="The key that gives each series.")] = "course",
    measure: Annotated[str, Query(description=", ".join(MEASURES))] = "in_view",
    period: Period | None = None,
) -> Response:
    """As SVG, with a series for each of the eight groups that have the most lectures."""
    if measure not in MEASURES:
        raise InputError(f"measure: choose from {', '.join(MEASURES)}")
    chart = over_time(chosen, by, measure, period)
    name = f"{measure}-by-{by}-and-{chart.period}.svg"
    return download(chart_svg(chart).encode(), name, "image/svg+xml")
