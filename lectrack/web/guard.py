"""What every request must pass, and the headers that every answer gets."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lectrack.errors import LectrackError
from lectrack.queries.access import Viewer
from lectrack.settings import Settings
from lectrack.web.identity import Identities

MAX_BODY_BYTES = 1_000_000
MAX_TRUTH_BYTES = 200_000_000
HEALTH_PATH = "/health"
STATIC = "/static/"
OPEN_PATHS = ("/sign-in", "/sign-in/callback", "/sign-in/password", "/sign-out", "/signed-out")
ASK_PASSWORD = {"WWW-Authenticate": 'Basic realm="lectrack", charset="UTF-8"'}

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    identities: Identities

    @property
    def settings(self) -> Settings:
        return self.identities.archive.settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer: Response | None = None
        if scope["type"] == "http":
            request = Request(scope)
            request.state.viewer = Viewer("nobody")
            if refusal := self._refusal(request):
                answer = JSONResponse({"detail": refusal[1]}, refusal[0])
            elif not scope["path"].startswith(STATIC) and scope["path"] != HEALTH_PATH:
                answer = await run_in_threadpool(self._admit, request)
        await (answer or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers, host = request.headers, request.headers.get("host", "").lower()
        if not self._is_ours(host):
            return 400, "unknown host name; add it to LECTRACK_WEB_NAMES"
        if _from_another_site(request.method, headers, host):
            return 403, "requests from other sites are refused"
        if "transfer-encoding" in headers:
            return 411, "a body needs a Content-Length"
        is_truth = request.method == "PUT" and request.scope["path"].endswith("/truth")
        limit = MAX_TRUTH_BYTES if is_truth else MAX_BODY_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return 413, f"larger than the limit of {limit // 10**6} MB"
        return None

    def _admit(self, request: Request) -> Response | None:
        """Note who is asking, or answer in the application's place."""
        identities, path = self.identities, request.scope["path"]
        try:
            if path == "/" and identities.way_of(request.query_params.get("token", "")) == "link":
                home = RedirectResponse("/", 303)  # It takes the token out of the address bar.
                return identities.begin_session(home, "link", "administrator (link)", {})
            viewer = identities.viewer(request)
        except LectrackError:
            return JSONResponse({"detail": "the catalog does not answer; try again later"}, 503)
        if viewer:
            request.state.viewer = viewer
        return None if viewer or path in OPEN_PATHS else self._ask_who(request)

    def _ask_who(self, request: Request) -> Response:
        ways, mode = self.identities.ways, request.headers.get("sec-fetch-mode", "navigate")
        is_page = not request.scope["path"].startswith(
            "/api/"
        ) and "text/html" in request.headers.get("accept", "")
        if is_page and mode == "navigate" and ways != {"password"}:
            here = f"{request.url.path}?{request.url.query}".removesuffix("?")
            return RedirectResponse(
                f"/sign-in?{urlencode({'next': here})}" if "oidc" in ways else "/signed-out", 303
            )
        ask = ASK_PASSWORD if ways == {"password"} else {"WWW-Authenticate": "Bearer"}
        detail = "not signed in: load the page again, or send a token from `lectrack token`"
        return JSONResponse({"detail": detail}, 401, ask)

    def _is_ours(self, host: str) -> bool:
        """A stranger's name that resolves to this machine would make their site our origin."""
        if not (match := _HOST.fullmatch(host)):
            return False
        name = match[1] or match[2]
        if self.identities.ways == {"link"}:
            return is_loopback(name)
        settings = self.settings
        public = urlsplit(settings.web_url or "").hostname or ""
        listed = f"localhost,{settings.web_host},{settings.web_names},{public}"
        return bool(_address(name)) or name in map(str.strip, listed.lower().split(","))


def _from_another_site(method: str, headers: Headers, host: str) -> bool:
    """Following a link here is allowed. Programs send neither header."""
    if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
        return True
    by_link = method == "GET" and headers.get("sec-fetch-mode") == "navigate"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not by_link
