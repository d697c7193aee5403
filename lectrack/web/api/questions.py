"""The queries, across lectures and within one."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from lectrack.jobs.exporting import file_stem
from lectrack.queries import rows
from lectrack.queries.access import Right
from lectrack.queries.filter import OptionalName
from lectrack.queries.grouping import KEYS
from lectrack.queries.selection import Cause, Order
from lectrack.web.api.answers import Format, Paged, Rows, answer
from lectrack.web.context import Chosen, TheSite, Tracked
from lectrack.web.permissions import allow

across = APIRouter(tags=["Across lectures"])
within = APIRouter(prefix="/videos/{id}", tags=["One lecture"])

Seconds = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds.")]
By = Annotated[
    tuple[str, ...],
    Query(description=f"{', '.join(KEYS)} or a column of the manifest. Give it twice for two."),
]


def _stem(site: TheSite, chosen: Chosen) -> str:
    """A download about one lecture is named after it."""
    if not chosen.filter.video:
        return ""
    lecture = site.library.by_id(chosen.filter.video)
    return f"{file_stem((lecture.pseudonymised() if chosen.pseudonyms else lecture).video)}."


Stem = Annotated[str, Depends(_stem)]


@across.get("/videos", response_model=Rows[rows.VideoRow])
@allow(Right.READ, "read", "the list of lectures")
def list_videos(chosen: Chosen, stem: Stem, page: Paged, order: Order = "newest") -> Response:
    return page.answer(stem + "videos", partial(chosen.videos, order))


@across.get("/summaries", response_model=Rows[rows.SummaryRow])
@allow(Right.READ, "read", "summaries")
def figures_of_each_lecture(
    chosen: Chosen, stem: Stem, page: Paged, order: Order = "newest"
) -> Response:
    return page.answer(stem + "summaries", partial(chosen.summaries, order))


@across.get("/trends", response_model=Rows[rows.TrendRow])
@allow(Right.READ, "read", "trends")
def figures_of_each_group(
    chosen: Chosen, by: By = ("course",), format: Format = "json"
) -> Response:
    return answer(chosen.trends(by), format, f"trends-by-{'-and-'.join(by)}")


@across.get("/absences", response_model=Rows[rows.AbsenceRow])
@allow(Right.READ, "read", "absences")
def list_absences(
    chosen: Chosen, stem: Stem, page: Paged, longer_than: Seconds = 0, cause: Cause | None = None
) -> Response:
    """In order for one video, and otherwise the longest first."""
    return page.answer(stem + "absences", partial(chosen.absences, longer_than, cause))


@across.get("/zones", response_model=Rows[rows.ZoneRow])
@allow(Right.READ, "read", "zones")
def zone_time_of_each_lecture(
    chosen: Chosen, stem: Stem, page: Paged, zone: OptionalName = None
) -> Response:
    return page.answer(stem + "zones", partial(chosen.zones, zone))


@across.get("/zone-trends", response_model=Rows[rows.ZoneTrendRow])
@allow(Right.READ, "read", "zones")
def zone_time_of_each_group(
    chosen: Chosen, by: By = ("room",), format: Format = "json"
) -> Response:
    return answer(chosen.zone_trends(by), format, f"zones-by-{'-and-'.join(by)}")


@across.get("/heat", response_model=Rows[rows.HeatCell])
@allow(Right.READ, "read", "the heat map")
def heat_map(chosen: Chosen, stem: Stem, format: Format = "json") -> Response:
    return answer(chosen.heat(), format, stem + "heat")


@across.get("/accuracy", response_model=Rows[rows.AccuracyRow])
@allow(Right.READ, "read", "accuracy")
def errors_against_truth(chosen: Chosen, stem: Stem, page: Paged) -> Response:
    return page.answer(stem + "accuracy", chosen.accuracy)


@dataclass
class Range:
    start: Seconds = 0
    end: Annotated[float | None, Query(description="Seconds; by default the video's end.")] = None
    every: Annotated[float | None, Query(description="Seconds between samples.")] = None


Within = Annotated[Range, Depends()]


@within.get("/trajectory", response_model=Rows[rows.Sample | rows.PresenterSample])
@allow(Right.READ, "read", "the track")
def boxes_over_a_range(lecture: Tracked, span: Within, page: Paged) -> Response:
    """Every frame from `start` until `end`, or the frame on show `every` so many seconds."""
    return page.answer(
        f"{file_stem(lecture.video)}.trajectory",
        partial(lecture.trajectory, **vars(span)),
        whole=True,
    )


@within.get("/positions", response_model=Rows[rows.Position | rows.PresenterPosition])
@allow(Right.READ, "read", "the track")
def positions_over_a_range(lecture: Tracked, span: Within, page: Paged) -> Response:
    return page.answer(
        f"{file_stem(lecture.video)}.positions",
        partial(lecture.positions, **vars(span)),
        whole=True,
    )


@within.get("/position")
@allow(Right.READ, "read", "the track")
def position_at_a_time(lecture: Tracked, at: Seconds) -> rows.Position:
    return lecture.position(at)


@within.get("/moves", response_model=Rows[rows.MoveRow])
@allow(Right.READ, "read", "stops")
def stops_and_transitions(lecture: Tracked, format: Format = "json") -> Response:
    return answer(lecture.moves(), format, f"{file_stem(lecture.video)}.moves")


router = APIRouter()
router.include_router(across)
router.include_router(within)
