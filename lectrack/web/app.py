"""The application: its routes, its guard, and how failures are answered."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.sessions import SessionMiddleware

from lectrack import __version__
from lectrack.errors import InputError, LectrackError, VideoError
from lectrack.queries import Library
from lectrack.queries.access import NO_RIGHT, Right, Viewer
from lectrack.queries.errors import Conflict, Forbidden, NotFound
from lectrack.storage.errors import FileGone
from lectrack.storage.keys import secret_key
from lectrack.web import api, metrics, pages, sign_in
from lectrack.web.background import BackgroundJobs
from lectrack.web.context import Site
from lectrack.web.guard import HEALTH_PATH, Guard
from lectrack.web.identity import Identities
from lectrack.web.pages.rendering import render
from lectrack.web.permissions import allow, enforce
from lectrack.web.playback import Playbacks
from lectrack.web.renders import Renders

log = logging.getLogger(__name__)

SIGN_IN_SECONDS = 900
_STATUSES = (
    (Forbidden, 403),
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
        openapi_url=None,
        dependencies=[Depends(enforce, scope="function")],
        lifespan=lifespan,
    )
    settings, identities = library.archive.settings, Identities(library.archive)
    app.state.site, app.state.identities = site, identities
    app.state.provider = sign_in.provider(settings)
    app.include_router(sign_in.router)
    app.include_router(api.router)
    app.include_router(pages.router)
    app.include_router(metrics.router)
    app.add_api_route(HEALTH_PATH, _health, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    if app.state.provider:  # Authlib keeps a sign-in's state and nonce in this cookie.
        app.add_middleware(
            SessionMiddleware,
            secret_key=secret_key(library.archive.catalog, "sign-in").hex(),
            session_cookie="lectrack_sign_in",
            max_age=SIGN_IN_SECONDS,
            https_only=str(settings.web_url).startswith("https:"),
        )
    app.add_middleware(Guard, identities=identities)
    for kind in (LectrackError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


@allow(NO_RIGHT)
async def _health() -> dict[str, str]:
    return {"status": "ok"}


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
        if isinstance(error, VideoError) or not isinstance(error, InputError):
            detail = _for(request.state.viewer, error)
    if status == 303:
        return Response(None, status, headers)
    detail = detail.encode(errors="replace").decode()
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": detail}, status, headers)
    return render(request, "error", status, status=status, detail=_in_plain_words(detail))


def _for(viewer: Viewer, error: Exception) -> str:
    """These messages quote paths and addresses, which are an administrator's to see."""
    if viewer.may(Right.ADMINISTER):
        return str(error)
    log.warning("%s was refused: %s", viewer.name, error)
    if isinstance(error, FileGone | VideoError):
        return "the recording is no longer there, or cannot be read"
    return "this cannot be had at the moment; lectrack's administrator can see why"


def _in_plain_words(detail: str) -> str:
    """People see the labels of a form, and not the names of its parameters."""
    name, _, problem = detail.partition(": ")
    if name == "page":
        return "the page number should be a whole number, from 1"
    label = {"since": "From", "until": "To"}.get(name, name.capitalize())
    return (
        f"{label} {problem.removeprefix('Input ')}" if name.isidentifier() and problem else detail
    )
