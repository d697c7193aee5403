"""Corrections and truth."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi import Path as InPath
from pydantic import BaseModel, ConfigDict
from starlette.concurrency import run_in_threadpool

from lectrack.errors import InputError
from lectrack.formats.truth import write_truth
from lectrack.jobs.exporting import file_stem
from lectrack.queries.access import Right
from lectrack.queries.errors import NotFound
from lectrack.queries.filter import OptionalName
from lectrack.queries.review import Review
from lectrack.storage.tables import Correction
from lectrack.web.api.answers import download
from lectrack.web.context import TheSite, Tracked
from lectrack.web.permissions import allow

router = APIRouter(prefix="/videos/{id}", tags=["Review"])

Number = Annotated[int, InPath(ge=0, lt=2**31)]


class Statement(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Pixel(Statement):
    time: float
    x: float
    y: float


class Click(Pixel):
    replace: bool = False


class Span(Statement):
    start: float
    end: float


class Confirmed(Span):
    run: str | None = None


class Whose(Statement):
    teacher: OptionalName


@router.put("/teacher", status_code=204)
@allow(Right.CORRECT, "corrected", "whose track it is")
def say_whose_track_it_is(lecture: Tracked, whose: Whose) -> None:
    """In a lecture with several teachers. `presenter` names the track, and null takes it back."""
    Review(lecture).assign(whose.teacher)


@router.get("/corrections")
@allow(Right.CORRECT)
def list_corrections(lecture: Tracked) -> list[Correction]:
    return Review(lecture).corrections()


@router.post("/person")
@allow(Right.CORRECT)
def find_the_person_at_a_pixel(lecture: Tracked, pixel: Pixel) -> dict[str, float]:
    """Their x, y, w and h; or nothing, if this server has no detector. Nothing is stored."""
    found = Review(lecture).person_at(pixel.time, pixel.x, pixel.y)
    return found._asdict() if found else {}


@router.post("/sightings", status_code=204)
@allow(Right.CORRECT, "corrected", "pointed out the teacher")
def point_out_the_teacher(site: TheSite, lecture: Tracked, click: Click) -> None:
    """Adds the person at this pixel to the track, or with `replace` tracks them instead.

    A click on nobody is refused. Otherwise the video is tracked again.
    """
    Review(lecture).point_out(click.time, click.x, click.y, click.replace)
    site.background.work()


@router.post("/absences", status_code=204)
@allow(Right.CORRECT, "corrected", "marked an absence")
def mark_the_teacher_absent(site: TheSite, lecture: Tracked, span: Span) -> None:
    """The video is tracked again."""
    Review(lecture).mark_absent(span.start, span.end)
    site.background.work()


@router.delete("/corrections/{number}", status_code=204)
@allow(Right.CORRECT, "corrected", "removed a correction")
def remove_a_correction(site: TheSite, lecture: Tracked, number: Number) -> None:
    """The video is tracked again."""
    Review(lecture).remove_correction(number)
    site.background.work()


@router.post("/corrections/{number}", status_code=204)
@allow(Right.CORRECT, "corrected", "restored a correction")
def undo_the_removal_of_a_correction(site: TheSite, lecture: Tracked, number: Number) -> None:
    Review(lecture).remove_correction(number, undo=True)
    site.background.work()


@router.post("/confirmations", status_code=204)
@allow(Right.CORRECT, "corrected", "confirmed a stretch")
def confirm_a_stretch(lecture: Tracked, span: Confirmed) -> None:
    """Keeps its boxes as truth. If `run` is given, it must still be the current one."""
    Review(lecture).confirm(span.start, span.end, span.run)


@router.delete("/confirmations/{number}", status_code=204)
@allow(Right.CORRECT, "corrected", "removed a confirmation")
def remove_a_confirmation(lecture: Tracked, number: Number) -> None:
    Review(lecture).remove_confirmation(number)


@router.post("/confirmations/{number}", status_code=204)
@allow(Right.CORRECT, "corrected", "restored a confirmation")
def undo_the_removal_of_a_confirmation(lecture: Tracked, number: Number) -> None:
    Review(lecture).remove_confirmation(number, undo=True)


@router.get("/truth/file", response_class=Response)
@allow(Right.CORRECT, "exported", "truth")
def download_the_truth_file(lecture: Tracked) -> Response:
    """The one that was uploaded, or given to `lectrack process`."""
    with lecture.archive.truth_file(lecture.video) as path:
        if path is None:
            raise NotFound(f"{lecture.video.name} was given no truth file")
        name = f"{file_stem(lecture.video)}.truth{path.suffix}"
        return download(path.read_bytes(), name, "application/octet-stream")


@router.delete("/truth/file", status_code=204)
@allow(Right.CORRECT, "deleted", "its truth file")
def remove_the_truth_file(site: TheSite, lecture: Tracked) -> None:
    site.library.remove_truth(lecture)


@router.get("/truth", response_class=Response)
@allow(Right.CORRECT, "exported", "truth")
def download_confirmed_truth(lecture: Tracked) -> Response:
    stream = io.BytesIO()
    write_truth(Review(lecture).truth(), stream)
    return download(stream.getvalue(), f"{file_stem(lecture.video)}.truth.csv", "text/csv")


@router.put("/truth", status_code=204)
@allow(Right.CORRECT, "corrected", "added truth")
async def upload_a_truth_file(
    site: TheSite,
    lecture: Tracked,
    request: Request,
    name: Annotated[str, Query(max_length=255, description="The file's name.")] = "the file",
) -> None:
    """The body is the file: our CSV, MOT, CVAT for video, LaSOT or GOT-10k."""
    with TemporaryDirectory(dir=lecture.archive.local_folder(lecture.video.id)) as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        try:
            await run_in_threadpool(site.library.add_truth, lecture, path, name)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
