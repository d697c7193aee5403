"""What every request must pass, and the headers that every answer gets."""

import base64
import ipaddress
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lectrack.settings.web import WebSettings

MAX_BODY_BYTES = 1_000_000
MAX_TRUTH_BYTES = 200_000_000
HEALTH_PATH = "/health"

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
    settings: WebSettings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            status, reason = refusal
            ask = {"WWW-Authenticate": 'Basic realm="lectrack", charset="UTF-8"'}
            app = JSONResponse({"detail": reason}, status, ask if status == 401 else None)
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return 400, "unknown host name; add it to LECTRACK_WEB_NAMES"
        if _from_another_site(scope["method"], headers, host):
            return 403, "requests from other sites are refused"
        if scope["path"] != HEALTH_PATH and not self._authorised(headers.get("authorization", "")):
            return 401, "the password is needed, by Basic authentication or as a bearer token"
        if "transfer-encoding" in headers:
            return 411, "a body needs a Content-Length"
        is_truth = scope["method"] == "PUT" and scope["path"].endswith("/truth")
        limit = MAX_TRUTH_BYTES if is_truth else MAX_BODY_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return 413, f"larger than the limit of {limit // 10**6} MB"
        return None

    def _is_ours(self, host: str) -> bool:
        """A stranger's name that resolves to this machine would make their site our origin."""
        if not (match := _HOST.fullmatch(host)):
            return False
        name = match[1] or match[2]
        if self.settings.web_password is None:
            return is_loopback(name)
        listed = f"localhost,{self.settings.web_host},{self.settings.web_names}".lower()
        return bool(_address(name)) or name in map(str.strip, listed.split(","))

    def _authorised(self, header: str) -> bool:
        if self.settings.web_password is None:
            return True
        scheme, _, credentials = header.partition(" ")
        given = credentials.encode("latin-1") if scheme.lower() == "bearer" else b""
        if scheme.lower() == "basic":
            with suppress(ValueError):
                given = base64.b64decode(credentials).partition(b":")[2]
        return secrets.compare_digest(given, self.settings.web_password.get_secret_value().encode())


def _from_another_site(method: str, headers: Headers, host: str) -> bool:
    """Following a link here is allowed. Programs send neither header."""
    if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
        return True
    by_link = method == "GET" and headers.get("sec-fetch-mode") == "navigate"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not by_link
