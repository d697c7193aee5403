"""The overview, the library and the rooms."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from lectrack.queries import Library, Selection
from lectrack.queries.access import Right
from lectrack.queries.errors import NotFound
from lectrack.queries.filter import Name, OptionalName
from lectrack.queries.overview import overview
from lectrack.queries.selection import Order
from lectrack.reports import charts
from lectrack.web.context import Chosen, TheSite
from lectrack.web.pages.rendering import Paged, render
from lectrack.web.permissions import allow

LISTED = 6
"""How many lectures each of the overview's lists shows."""
MOST_VALUES = 50

router = APIRouter()


def filter_form(library: Library, chosen: Selection) -> dict[str, Any]:
    """The names to choose from. A column of the manifest with very many values is not offered."""
    manifest, wanted = library.manifest_columns(), chosen.filter
    names = {of: library.names(of) for of in ("course", "teacher", "room", *manifest)}
    given = vars(wanted) | {name: wanted.cells.get(stored) for name, stored in manifest.items()}
    if chosen.pseudonyms and library.viewer.role == "researcher" and wanted.named_teacher:
        given["teacher"] = chosen.pseudonyms.of("teacher", wanted.teacher)
    offered = {
        k: v for k, v in names.items() if k not in manifest or given[k] or len(v) <= MOST_VALUES
    }
    return {"filter": wanted, "names": offered, "given": given}


@router.get("/")
@allow(Right.READ)
def overview_page(request: Request, site: TheSite) -> Response:
    if not site.library.viewer.may(Right.ADMINISTER):
        return RedirectResponse("/library", 303)
    library, found = site.library, overview(site.library.archive)
    columns = [charts.Column(f"{d.day.day} {d.day:%b}", d.video_seconds) for d in found.days]
    per, unit = (3600, " h") if max(d.video_seconds for d in found.days) > 7200 else (60, " min")
    columns = [replace(column, value=column.value / per) for column in columns]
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
@allow(Right.READ)
def library_page(
    request: Request, site: TheSite, chosen: Chosen, paging: Paged, order: Order = "newest"
) -> Response:
    paging.check(total := chosen.count())
    return render(
        request,
        "library",
        **filter_form(site.library, chosen),
        order=order,
        paging=paging,
        total=total,
        videos=chosen.videos(order, paging.size, paging.offset),
    )


@router.get("/rooms")
@allow(Right.ADMINISTER)
def rooms_page(request: Request, site: TheSite, paging: Paged) -> Response:
    rooms = list(site.library.rooms())
    paging.check(len(rooms))
    shown = rooms[paging.offset :][: paging.size]
    # A picture from a bucket would take downloading the whole recording.
    pictured = {room.name: site.library.pictured(room.name, in_buckets=False) for room in shown}
    return render(request, "rooms", rooms=shown, pictured=pictured, paging=paging, total=len(rooms))


@router.get("/room")
@allow(Right.ADMINISTER)
def room_page(request: Request, site: TheSite, name: Name, setup: OptionalName = None) -> Response:
    room = next((room for room in site.library.rooms() if room.name == name), None)
    if room is None:
        raise NotFound("there is no such room")
    chosen = replace(site.library.select(room=name), wait=False)
    lecture = site.library.pictured(name, setup)
    setup = setup or (lecture.placement.setup if lecture else None)
    return render(
        request,
        "room",
        room=room,
        profile=site.library.room(name).model_dump_json(),
        lecture=lecture,
        setup=setup,
        setups=site.library.setups(name),
        spots=charts.heat_spots(chosen.heat_grid(setup)),
        zones=chosen.zone_trends(),
        outdated=len(chosen.outdated()),
    )
