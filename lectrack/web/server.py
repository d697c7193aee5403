"""Listening for requests."""

import gc
import socket
from contextlib import suppress

import uvicorn

from lectrack.errors import InputError
from lectrack.queries import Library
from lectrack.settings import Settings
from lectrack.web.app import create_app
from lectrack.web.guard import is_loopback
from lectrack.web.identity import Identities, ways_in

SHUTDOWN_SECONDS = 2
"""A browser that is playing a video never closes its connection, so it is not waited for long."""


def run(settings: Settings) -> None:
    """Serve until interrupted."""
    with listen(settings) as listener, Library(settings) as library, suppress(KeyboardInterrupt):
        server = make_server(library)
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        identities: Identities = server.config.app.state.identities  # type: ignore[union-attr]
        if identities.ways == {"link"}:
            address += f"/?token={identities.link_token}"
        print(f"The dashboard is at {settings.web_url or address} (Ctrl+C stops it)", flush=True)
        gc.freeze()  # Or a long list now and then waits for the collector to examine every module.
        server.run([listener])


def make_server(library: Library) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(library),
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def listen(settings: Settings) -> socket.socket:
    host, port = settings.web_host, settings.web_port
    if settings.oidc_issuer and not (settings.oidc_client_id and settings.web_url):
        raise InputError(
            "oidc_issuer needs oidc_client_id, and web_url: the address that people open"
        )
    elsewhere = settings.web_names or settings.web_url or not is_loopback(host)
    if elsewhere and ways_in(settings) == {"link"}:
        raise InputError(
            f"to be reached at {settings.web_names or settings.web_url or host}, "
            "set LECTRACK_WEB_PASSWORD or oidc_issuer: "
            "the dashboard shows recordings of students"
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {host}:{port}: {cause}") from None
    # Connections inherit it. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
