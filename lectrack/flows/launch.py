"""What must happen before Prefect is imported, and ways to start work without importing it."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from pydantic import SecretStr
from pydantic_core import to_json

from lectrack.settings import Settings

SERVER_STOP_SECONDS = 20

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


def own_server() -> str | None:
    """The address of the Prefect server that the user runs, if they run one."""
    return os.environ.get("PREFECT_API_URL") or None


@contextmanager
def prefect_server(settings: Settings, *, console: bool = False) -> Iterator[None]:
    """Point Prefect at the user's server, or else at a temporary one. `console` shows its log.

    Prefect's telemetry is turned off, and its state is kept under `home`.
    """
    home = settings.home.expanduser().absolute() / "prefect"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ.update(_NO_TELEMETRY, PREFECT_HOME=str(home))
    os.environ.setdefault("PREFECT_LOGGING_TO_API_BATCH_INTERVAL", "10")
    if not console:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    try:
        with nullcontext() if own_server() else _temporary_server(home):
            if context := sys.modules.get("prefect.context"):
                context.refresh_global_settings_context()
            yield
    finally:
        # Prefect pickles each failure there, and nothing reads them.
        shutil.rmtree(home / "storage", ignore_errors=True)


@contextmanager
def _temporary_server(home: Path) -> Iterator[None]:
    """A server on loopback, which starts while the caller goes on to import Prefect.

    Prefect's own starts only after that, lets every local user in, and outlives a killed command.
    """
    password = f"lectrack:{secrets.token_urlsafe()}"
    with socket.create_server(("127.0.0.1", 0)) as listener, (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "lectrack.flows.server", str(listener.fileno())],
            env={**os.environ, "PREFECT_SERVER_API_AUTH_STRING": password},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    os.environ["PREFECT_API_AUTH_STRING"] = password
    os.environ["no_proxy"] = f"127.0.0.1,{os.getenv('no_proxy') or os.getenv('NO_PROXY', '')}"
    try:
        yield
    finally:
        _flush_prefect()
        del os.environ["PREFECT_API_URL"], os.environ["PREFECT_API_AUTH_STRING"]
        try:
            server.communicate(timeout=SERVER_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()


def _flush_prefect() -> None:
    """Task runs and logs are sent in the background, and must arrive before the server stops."""
    if "prefect.flow_engine" in sys.modules:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        for worker in (EventsWorker, APILogWorker):
            worker.drain_all(timeout=SERVER_STOP_SECONDS)


def environment(settings: Settings) -> dict[str, str]:
    """The variables that give a child process the same settings, whatever folder it runs in."""
    variables = {}
    for name in settings.model_fields_set | {"home"}:
        value = getattr(settings, name)
        if isinstance(value, SecretStr):
            value = value.get_secret_value()
        if isinstance(value, list | tuple | dict):
            value = to_json(value).decode()
        if name == "detector":
            value = portable_detector(value)
        if value is not None:
            place = isinstance(value, Path) or name in ("recordings", "store_url")
            text = absolute(str(value)) if place else str(value)
            variables[f"LECTRACK_{name.upper()}"] = text
    return variables


def absolute(place: str) -> str:
    return place if "://" in place else str(Path(place).expanduser().absolute())


def portable_detector(detector: str) -> str:
    """A model's name as it is, and a path in full."""
    return absolute(detector) if Path(detector).is_file() else detector


def start_working(settings: Settings) -> "subprocess.Popen[bytes]":
    """See to it that queued jobs get done, and return at once. Safe to call at any time.

    The process calls the pool's workers if there are any, and else does the work itself.
    """
    with (settings.home.expanduser() / "work.log").open("a") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "lectrack.flows"],
            env={**os.environ, **environment(settings)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
