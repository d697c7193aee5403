"""A lecture's files. They are found by its id in the catalog, never by a name in the request."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from lectrack.formats.exports import EXPORTS, export_for
from lectrack.ingest.files import local_footage
from lectrack.jobs.exporting import file_stem
from lectrack.queries.errors import NotFound
from lectrack.rendering.export import Exporter
from lectrack.settings.exports import ExportSettings
from lectrack.web.api.answers import download
from lectrack.web.context import TheSite, Tracked
from lectrack.web.playback import Playback, preview_path, recording_path

MAX_STILL_WIDTH = 1920

router = APIRouter(prefix="/videos/{id}", tags=["Files"])


@router.get("/export", response_class=Response)
def export_the_track(
    lecture: Tracked, format: Annotated[str, Query(description=", ".join(EXPORTS))] = "csv"
) -> Response:
    archive, video = lecture.archive, lecture.video
    export, whole = export_for(Path(), format or "csv"), ExportSettings.model_construct()
    exporter = Exporter(lecture.track, video.name, partial(local_footage, archive, video), whole)
    with TemporaryDirectory(dir=archive.local_folder(video.id)) as folder:
        exporter.write(format or "csv", path := Path(folder, "export"))
        return download(path.read_bytes(), file_stem(video) + export.suffix, export.media_type)


@router.get("/still", response_class=Response)
def picture_of_one_frame(
    site: TheSite,
    lecture: Tracked,
    at: Annotated[float, Query(ge=0, allow_inf_nan=False, le=10**6, description="Seconds.")] = 0,
    width: Annotated[int, Query(ge=16, le=MAX_STILL_WIDTH)] = 960,
) -> Response:
    picture = site.playbacks.still(lecture, at, width)
    return Response(picture, 200, media_type="image/jpeg")


@router.post("/playback")
def prepare_playback(site: TheSite, lecture: Tracked, force: bool = False) -> Playback:
    """Makes a preview copy if browsers need one, or if forced to. Repeat it until `ready`."""
    return site.playbacks.prepare(lecture, force)


@router.get("/video", response_class=Response)
def the_recording_or_its_preview(
    lecture: Tracked, preview: Annotated[bool, Query(alias="copy")] = False
) -> Response:
    path = preview_path(lecture) if preview else recording_path(lecture)
    if not path.exists():
        raise NotFound("no preview has been made; POST to playback first")
    return FileResponse(path, media_type="video/webm" if path.suffix == ".webm" else "video/mp4")
