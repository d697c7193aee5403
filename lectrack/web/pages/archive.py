"""The overview, the library and the rooms."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response

from lectrack.queries import Library
from lectrack.queries.errors import NotFound
from lectrack.queries.filter import Name
from lectrack.queries.overview import overview
from lectrack.queries.selection import Order
from lectrack.storage.objects import S3_SCHEME
from lectrack.web.context import Chosen, TheSite
from lectrack.web.pages import charts
from lectrack.web.pages.rendering import Paged, render

LISTED = 6
"""How many lectures each of the overview's lists shows."""

router = APIRouter()


def filter_names(library: Library) -> dict[str, list[str]]:
    return {of: library.names(of) for of in ("course", "teacher", "room")}


@router.get("/")
def overview_page(request: Request, site: TheSite) -> Response:
    library, found = site.library, overview(site.library.archive)
    columns = [charts.Column(f"{d.day.day} {d.day:%b}", d.video_seconds) for d in found.days]
    per, unit = (3600, " h") if max(d.video_seconds for d in found.days) > 7200 else (60, " min")
    columns = [replace(column, value=(column.value or 0) / per) for column in columns]
    night = found.night
    return render(
        request,
        "overview",
        overview=found,
        started=night and night.started_at.astimezone(library.archive.settings.timezone),
        sources=[] if library.archive.settings.recordings else ["FOLDER"],
        columns=columns,
        unit=unit,
        background=site.background,
        failed=library.select(state="failed").videos(limit=LISTED),
        running=library.select(state="running").videos(limit=LISTED),
        latest=library.select(state="done").videos(limit=LISTED),
    )


@router.get("/library")
def library_page(
    request: Request, site: TheSite, chosen: Chosen, paging: Paged, order: Order = "newest"
) -> Response:
    return render(
        request,
        "library",
        filter=chosen.filter,
        names=filter_names(site.library),
        order=order,
        paging=paging,
        total=chosen.count(),
        videos=chosen.videos(order, paging.size, paging.offset),
    )


@router.get("/rooms")
def rooms_page(request: Request, site: TheSite, paging: Paged) -> Response:
    rooms = list(site.library.rooms())
    shown = rooms[paging.offset :][: paging.size]
    # A picture from a bucket would take downloading the whole recording.
    latest = [site.library.by_id(room.latest) for room in shown if room.latest]
    pictured = {it.video.id: it for it in latest if not str(it.video.uri).startswith(S3_SCHEME)}
    return render(request, "rooms", rooms=shown, pictured=pictured, paging=paging, total=len(rooms))


@router.get("/room")
def room_page(request: Request, site: TheSite, name: Name) -> Response:
    room = next((room for room in site.library.rooms() if room.name == name), None)
    if room is None:
        raise NotFound("there is no such room")
    chosen = replace(site.library.select(room=name), wait=False)
    lecture = site.library.by_id(room.latest) if room.latest else None
    return render(
        request,
        "room",
        room=room,
        profile=site.library.room(name).model_dump_json(),
        lecture=lecture,
        spots=charts.heat_spots(chosen.heat_grid()),
        zones=chosen.zone_trends(),
        outdated=len(chosen.outdated()),
    )
