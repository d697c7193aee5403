"""Tells who a request is from: by the password, the printed link, a token or a session."""

import base64
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal

from starlette.requests import HTTPConnection
from starlette.responses import Response

from lectrack.queries.access import Viewer
from lectrack.settings import Settings
from lectrack.settings.web import Grant
from lectrack.storage import audit, credentials
from lectrack.storage.archive import Archive

COOKIE = "lectrack_session"

Method = Literal["link", "password", "oidc"]


def ways_in(settings: Settings) -> set[Method]:
    """The printed link is for a server with nothing set up."""
    ways: dict[Method, object] = {"password": settings.web_password, "oidc": settings.oidc_issuer}
    return {way for way, setting in ways.items() if setting} or {"link"}


@dataclass(frozen=True)
class Identities:
    archive: Archive
    link_token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """It lasts until the server stops."""

    @property
    def ways(self) -> set[Method]:
        return ways_in(self.archive.settings)

    def viewer(self, request: HTTPConnection) -> Viewer | None:
        if header := request.headers.get("authorization"):
            secret = _secret_in(header)
            if way := self.way_of(secret):
                return Viewer.administrator(f"administrator ({way})")
            found = credentials.look_up(self.archive.catalog, secret)
            if found and found.kind == credentials.TOKEN:
                return Viewer(f"{found.name} (token)", Grant.model_validate(found.details))
            return None
        found = credentials.look_up(self.archive.catalog, request.cookies.get(COOKIE, ""))
        if found is None or found.kind not in self.ways:
            return None
        if found.kind == "oidc":
            return Viewer(found.name, _grant_for(self.archive.settings, **found.details))
        return Viewer.administrator(found.name)

    def way_of(self, secret: str) -> Method | None:
        """Whether it is the administrator's password, or the link's token."""
        password = self.archive.settings.web_password
        way: Method = "password" if password else "link"
        known = password.get_secret_value() if password else self.link_token
        right = secrets.compare_digest(secret.encode(errors="replace"), known.encode())
        return way if right and way in self.ways else None

    def begin_session(
        self, response: Response, way: Method, name: str, claims: dict[str, Any]
    ) -> Response:
        """The role is not stored, so a change of the settings holds for sessions that are open."""
        settings, catalog = self.archive.settings, self.archive.catalog
        secret = credentials.issue(
            catalog, way, name, claims, timedelta(hours=settings.session_hours)
        )
        audit.record(catalog, name, "signed in")
        secure = str(settings.web_url).startswith("https:")
        response.set_cookie(COOKIE, secret, secure=secure, httponly=True, samesite="lax")
        return response

    def end_session(self, request: HTTPConnection, response: Response) -> None:
        credentials.withdraw(self.archive.catalog, request.cookies.get(COOKIE, ""))
        response.delete_cookie(COOKIE)


def _grant_for(
    settings: Settings, user: str | None, groups: list[str], teacher: str | None
) -> Grant | None:
    for entry in settings.access:
        if entry.group in groups or (user and entry.user and entry.user.lower() == user.lower()):
            named = entry.teacher or (teacher if entry.role == "teacher" else None)
            return entry.model_copy(update={"teacher": named})
    return None


def _secret_in(header: str) -> str:
    scheme, _, given = header.partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(given).partition(b":")[2].decode()
        if scheme.lower() == "bearer":
            return given.encode("latin-1").decode()
    return ""
