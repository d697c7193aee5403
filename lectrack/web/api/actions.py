"""Jobs, rooms, and what a lecture is filed under."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from pydantic import BaseModel, ConfigDict

from lectrack.jobs.requests import resubmit
from lectrack.queries.access import Right
from lectrack.queries.filter import Name, OptionalName
from lectrack.queries.overview import Overview, overview
from lectrack.queries.rows import RoomRow
from lectrack.storage.rooms import RoomProfile
from lectrack.web.api.answers import Format, Rows, answer
from lectrack.web.context import AnyLecture, TheSite
from lectrack.web.permissions import allow

router = APIRouter(tags=["Jobs and rooms"])

RoomName = Annotated[Name, Query(min_length=1)]


class Details(BaseModel):
    model_config = ConfigDict(extra="forbid")

    course: OptionalName = None
    room: OptionalName = None
    teacher: OptionalName = None
    recorded_at: OptionalName = None


@router.get("/overview")
@allow(Right.ADMINISTER)
def last_night_and_throughput(site: TheSite) -> Overview:
    return overview(site.library.archive)


@router.post("/videos/{id}/retry", status_code=204)
@allow(Right.CORRECT, "retried")
def track_a_video_again(site: TheSite, lecture: AnyLecture) -> None:
    """Its result, if it has one, stays until the new one is whole.

    If its file has been overwritten, the new content is tracked, under a new id.
    """
    resubmit(lecture.archive, [lecture.video.id])
    site.background.work()


@router.post("/retry", status_code=204)
@allow(Right.ADMINISTER, "retried", "the failed jobs")
def retry_every_failed_job(site: TheSite) -> None:
    if resubmit(site.library.archive, None):
        site.background.work()


@router.post("/work", status_code=204)
@allow(Right.ADMINISTER)
def start_on_the_queue(site: TheSite) -> None:
    site.background.work()


@router.patch("/videos/{id}", status_code=204)
@allow(Right.ADMINISTER, "edited", "its details")
def set_course_room_teacher_and_time(site: TheSite, lecture: AnyLecture, details: Details) -> None:
    """What is set holds over the manifest, the path and the platform, until it is set to null."""
    site.library.describe(lecture, **details.model_dump(exclude_unset=True))
    site.background.wake()


@router.get("/rooms", response_model=Rows[RoomRow])
@allow(Right.ADMINISTER)
def list_rooms(site: TheSite, format: Format = "json") -> Response:
    return answer(site.library.rooms(), format, "rooms")


@router.get("/room")
@allow(Right.ADMINISTER)
def read_a_room_profile(site: TheSite, name: RoomName, response: Response) -> RoomProfile:
    profile = site.library.room(name)
    response.headers["ETag"] = f'"{profile.version}"'
    return profile


@router.put("/room", status_code=204)
@allow(Right.ADMINISTER, "edited", "a room")
def save_a_room_profile(
    site: TheSite,
    name: RoomName,
    profile: RoomProfile,
    setup: Annotated[
        OptionalName, Query(description="The camera set-up that it was drawn on.")
    ] = None,
    if_match: Annotated[str | None, Header(description="The ETag that it was read with.")] = None,
) -> None:
    """The figures of its lectures follow. With If-Match, a change made since is a conflict."""
    site.library.save_room(
        name, profile, setup, if_match and if_match.removeprefix("W/").strip('"')
    )
    site.background.wake()
