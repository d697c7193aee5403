"""A lecture's page, and its review."""

from typing import Any

from fastapi import APIRouter, Request, Response

from lectrack.analytics import summarise
from lectrack.analytics.occupancy import heat_from_bytes
from lectrack.ingest.files import members_of
from lectrack.queries import Lecture
from lectrack.queries.access import Right
from lectrack.queries.review import Review
from lectrack.reports import charts
from lectrack.storage.errors import LostTrack
from lectrack.storage.names import LABELS, teachers_in
from lectrack.trajectory import UNCERTAIN_SCORE
from lectrack.web.context import AnyLecture, Presenter, Site, TheSite, Tracked
from lectrack.web.guard import MAX_TRUTH_BYTES
from lectrack.web.pages.rendering import render
from lectrack.web.permissions import allow

MOST_LISTED = 1000
"""Events on a lecture's page, and stretches in its review."""

router = APIRouter(prefix="/lectures/{id}")


@router.get("")
@allow(Right.READ, "read", "the track")
def lecture_page(
    request: Request, site: TheSite, lecture: AnyLecture, presenter: Presenter = None
) -> Response:
    heading = _heading(site, lecture)
    if not lecture.tracked:
        return render(request, "untracked", **heading, lost=False)
    try:
        heading["lecture"] = lecture = lecture.presenter(presenter)
        summary = summarise(lecture.track, lecture.layout)
    except LostTrack:
        return render(request, "untracked", **heading, lost=True)
    return render(
        request,
        "lecture",
        **heading,
        **_player(site, lecture),
        summary=summary,
        names={of: site.library.names(of) for of in LABELS},
        events=lecture.track.stretches(),
        spots=charts.heat_spots(heat_from_bytes(summary.heat)),
        upload_limit=MAX_TRUTH_BYTES,
    )


@router.get("/review")
@allow(Right.CORRECT, "read", "the track")
def review_page(request: Request, site: TheSite, lecture: Tracked) -> Response:
    review = Review(lecture)
    return render(
        request,
        "review",
        **_heading(site, lecture),
        **_player(site, lecture),
        checks=review.checks(),
        said=review.statements(),
    )


def _heading(site: Site, lecture: Lecture) -> dict[str, Any]:
    # The job is read before the track: the other way round, a page could show an old track as done.
    row = site.library.select(lecture.video.id).videos()[0]
    return {
        "lecture": lecture,
        "video": row,
        "api": f"/api/videos/{row.video}",
        "teachers": teachers_in(row.teacher),
        "files": [member["uri"] for member in members_of(lecture.video) if member["uri"]],
        "background": site.background,
    }


def _player(site: Site, lecture: Lecture) -> dict[str, Any]:
    first = lecture.only in (None, 1)
    return {
        "track": lecture.track,
        "presenter": lecture.only or 1,
        "co_teachers": Review(lecture).co_teachers()
        if site.library.viewer.may(Right.CORRECT)
        else [],
        "whose": f"presenter={lecture.only}" if lecture.only else "",
        "timeline": charts.timeline(lecture.track, lecture.places),
        "accuracy": site.library.select(lecture.video.id).accuracy() if first else (),
        "uncertain": UNCERTAIN_SCORE,
        "most": MOST_LISTED,
    }
