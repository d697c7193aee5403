"""The application: its routes, its guard, and how failures are answered."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from lectrack import __version__
from lectrack.errors import InputError, LectrackError
from lectrack.queries import Library
from lectrack.queries.errors import Conflict, NotFound
from lectrack.storage.errors import FileGone
from lectrack.web import api, metrics, pages
from lectrack.web.background import BackgroundJobs
from lectrack.web.context import Site
from lectrack.web.guard import HEALTH_PATH, Guard
from lectrack.web.pages.rendering import render
from lectrack.web.playback import Playbacks
from lectrack.web.renders import Renders

_STATUSES = (
    (NotFound, 404),
    (FileGone, 404),
    (Conflict, 409),
    (InputError, 422),
    (LectrackError, 503),
)


def create_app(library: Library) -> FastAPI:
    site = Site(library, BackgroundJobs(library.archive), Playbacks(), Renders())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        site.background.start()
        yield
        site.playbacks.close()
        site.renders.close()
        site.background.stop()

    # FastAPI's own documentation pages load from a CDN, so ours is among the pages.
    app = FastAPI(
        title="lectrack",
        version=__version__,
        description="The teacher's trajectory in each lecture, and what it says across lectures.",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.site = site
    app.include_router(api.router)
    app.include_router(pages.router)
    app.include_router(metrics.router)
    app.add_api_route(HEALTH_PATH, lambda: {"status": "ok"}, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard, settings=library.archive.settings)
    for kind in (LectrackError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    """One line that names the cause: as `detail` for the API, and as a page for people."""
    headers = None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
        status, detail = 422, f"{place}: {fault['msg'].removeprefix('Value error, ')}"
    else:
        status, detail = next(s for kind, s in _STATUSES if isinstance(error, kind)), str(error)
    if status == 303:
        return Response(None, status, headers)
    detail = detail.encode(errors="replace").decode()
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": detail}, status, headers)
    return render(request, "error", status, status=status, detail=_in_plain_words(detail))


def _in_plain_words(detail: str) -> str:
    """People see the labels of a form, and not the names of its parameters."""
    name, _, problem = detail.partition(": ")
    if name == "page":
        return "the page number should be a whole number, from 1"
    label = {"since": "From", "until": "To"}.get(name, name.capitalize())
    return (
        f"{label} {problem.removeprefix('Input ')}" if name.isidentifier() and problem else detail
    )
