"""A lecture's files. They are found by its id in the catalog, never by a name in the request."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from lectrack.formats.exports import EXPORTS, VIDEOS, export_for
from lectrack.ingest.files import local_footage
from lectrack.jobs.exporting import file_stem
from lectrack.queries.access import Right
from lectrack.queries.errors import Conflict, NotFound
from lectrack.rendering.export import Exporter
from lectrack.settings.exports import ExportSettings
from lectrack.web.api.answers import download
from lectrack.web.context import TheSite, Tracked
from lectrack.web.permissions import allow
from lectrack.web.playback import Playback, preview_path, recording_path
from lectrack.web.renders import Render, render_path

MAX_STILL_WIDTH = 1920

router = APIRouter(prefix="/videos/{id}", tags=["Files"])


@router.post("/export")
@allow(Right.WATCH)
def prepare_a_video(
    site: TheSite, lecture: Tracked, format: Literal["reframed", "overlay"]
) -> Render:
    """It is made in the background. Repeat this until it is `ready`, then GET it."""
    return site.renders.prepare(lecture, format)


@router.get("/export", response_class=Response)
@allow(Right.READ, "exported")
def export_the_track_or_a_video(
    site: TheSite,
    lecture: Tracked,
    format: Annotated[str, Query(description=", ".join((*EXPORTS, *VIDEOS)))] = "csv",
) -> Response:
    if format in VIDEOS:
        site.library.viewer.require(Right.WATCH)
        if not (made := render_path(lecture, format)).exists():
            raise Conflict(
                "the video has not been made yet; POST to this address until it is ready"
            )
        name = file_stem(lecture.video) + VIDEOS[format]
        return FileResponse(made, media_type="video/mp4", filename=name)
    archive, video = lecture.archive, lecture.video
    export, whole = export_for(Path(), format or "csv"), ExportSettings.model_construct()
    exporter = Exporter(lecture.track, video.name, partial(local_footage, archive, video), whole)
    with TemporaryDirectory(dir=archive.local_folder(video.id)) as folder:
        exporter.write(format or "csv", path := Path(folder, "export"))
        return download(path.read_bytes(), file_stem(video) + export.suffix, export.media_type)


@router.get("/still", response_class=Response)
@allow(Right.WATCH, "watched")
def picture_of_one_frame(
    site: TheSite,
    lecture: Tracked,
    at: Annotated[float, Query(ge=0, allow_inf_nan=False, le=10**6, description="Seconds.")] = 0,
    width: Annotated[int, Query(ge=16, le=MAX_STILL_WIDTH)] = 960,
) -> Response:
    picture = site.playbacks.still(lecture, at, width)
    return Response(picture, 200, media_type="image/jpeg")


@router.get("/panorama", response_class=Response)
@allow(Right.WATCH, "watched")
def picture_of_the_room(
    site: TheSite, lecture: Tracked, width: Annotated[int, Query(ge=16, le=MAX_STILL_WIDTH)] = 960
) -> Response:
    """The picture that zones, the heat map, `room_x` and `room_y` refer to."""
    return Response(site.playbacks.panorama(lecture, width), media_type="image/jpeg")


@router.post("/playback")
@allow(Right.WATCH)
def prepare_playback(site: TheSite, lecture: Tracked, force: bool = False) -> Playback:
    """Makes a preview copy if browsers need one, or if forced to. Repeat it until `ready`."""
    return site.playbacks.prepare(lecture, force)


@router.get("/video", response_class=Response)
@allow(Right.WATCH, "watched")
def the_recording_or_its_preview(
    lecture: Tracked, preview: Annotated[bool, Query(alias="copy")] = False
) -> Response:
    path = preview_path(lecture) if preview else recording_path(lecture)
    if not path.exists():
        raise NotFound("no preview has been made; POST to playback first")
    return FileResponse(path, media_type="video/webm" if path.suffix == ".webm" else "video/mp4")
