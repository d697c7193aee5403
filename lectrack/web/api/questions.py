"""The queries, across lectures and within one."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from lectrack.queries import rows
from lectrack.queries.filter import OptionalName
from lectrack.queries.selection import Cause, Grouping, Order
from lectrack.web.api.answers import Format, Paged, Rows, answer
from lectrack.web.context import Chosen, Tracked

across = APIRouter(tags=["Across lectures"])
within = APIRouter(prefix="/videos/{id}", tags=["One lecture"])

Seconds = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds.")]


@across.get("/videos", response_model=Rows[rows.VideoRow])
def list_videos(chosen: Chosen, page: Paged, order: Order = "newest") -> Response:
    return page.answer("videos", partial(chosen.videos, order))


@across.get("/summaries", response_model=Rows[rows.SummaryRow])
def figures_of_each_lecture(chosen: Chosen, page: Paged, order: Order = "newest") -> Response:
    return page.answer("summaries", partial(chosen.summaries, order))


@across.get("/trends", response_model=Rows[rows.TrendRow])
def figures_of_each_group(
    chosen: Chosen, by: Grouping = "course", format: Format = "json"
) -> Response:
    return answer(chosen.trends(by), format, f"trends-by-{by}")


@across.get("/absences", response_model=Rows[rows.AbsenceRow])
def list_absences(
    chosen: Chosen, page: Paged, longer_than: Seconds = 0, cause: Cause | None = None
) -> Response:
    """In order for one video, and otherwise the longest first."""
    return page.answer("absences", partial(chosen.absences, longer_than, cause))


@across.get("/zones", response_model=Rows[rows.ZoneRow])
def zone_time_of_each_lecture(chosen: Chosen, page: Paged, zone: OptionalName = None) -> Response:
    return page.answer("zones", partial(chosen.zones, zone))


@across.get("/zone-trends", response_model=Rows[rows.ZoneTrendRow])
def zone_time_of_each_group(
    chosen: Chosen, by: Grouping = "room", format: Format = "json"
) -> Response:
    return answer(chosen.zone_trends(by), format, f"zones-by-{by}")


@across.get("/heat", response_model=Rows[rows.HeatCell])
def heat_map(chosen: Chosen, format: Format = "json") -> Response:
    return answer(chosen.heat(), format, "heat")


@across.get("/accuracy", response_model=Rows[rows.AccuracyRow])
def errors_against_truth(chosen: Chosen, page: Paged) -> Response:
    return page.answer("accuracy", chosen.accuracy)


@dataclass
class Range:
    start: Seconds = 0
    end: Annotated[float | None, Query(description="Seconds; by default the video's end.")] = None
    every: Annotated[float | None, Query(description="Seconds between samples.")] = None


Within = Annotated[Range, Depends()]


@within.get("/trajectory", response_model=Rows[rows.Sample | rows.PresenterSample])
def boxes_over_a_range(lecture: Tracked, span: Within, page: Paged) -> Response:
    """Every frame from `start` until `end`, or the frame on show `every` so many seconds."""
    return page.answer("trajectory", partial(lecture.trajectory, **vars(span)), whole=True)


@within.get("/positions", response_model=Rows[rows.Position | rows.PresenterPosition])
def positions_over_a_range(lecture: Tracked, span: Within, page: Paged) -> Response:
    return page.answer("positions", partial(lecture.positions, **vars(span)), whole=True)


@within.get("/position")
def position_at_a_time(lecture: Tracked, at: Seconds) -> rows.Position:
    return lecture.position(at)


@within.get("/moves", response_model=Rows[rows.MoveRow])
def stops_and_transitions(lecture: Tracked, format: Format = "json") -> Response:
    return answer(lecture.moves(), format, "moves")


router = APIRouter()
router.include_router(across)
router.include_router(within)
