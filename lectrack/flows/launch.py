"""What must happen before Prefect is imported, and ways to start work without importing it."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydantic import SecretStr
from pydantic_core import to_json

from lectrack.errors import LectrackError
from lectrack.flows.history import using_history
from lectrack.settings import Settings
from lectrack.settings.toml import read_toml
from lectrack.storage.home import LOG_NAME, private_home

SERVER_STOP_SECONDS = 20
START_SERVER = "PREFECT_SERVER_API_AUTH_STRING=USER:PASSWORD prefect server start"

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


_temporary: list[subprocess.Popen[bytes]] = []
"""This process's temporary server, while it has one."""


def own_server() -> str | None:
    """The address of the Prefect server that the user runs, from a variable or their profile."""
    if url := os.environ.get("PREFECT_API_URL"):
        return url
    profiles = read_toml(path) if (path := _profiles_path()).exists() else {}
    name = os.environ.get("PREFECT_PROFILE") or profiles.get("active")
    return profiles.get("profiles", {}).get(name, {}).get("PREFECT_API_URL") or None


def _profiles_path() -> Path:
    """Prefect could tell, but must not be imported before its settings are made."""
    home = os.environ.get("PREFECT_HOME", "~/.prefect")
    return Path(os.environ.get("PREFECT_PROFILES_PATH", f"{home}/profiles.toml")).expanduser()


def has_temporary_server() -> bool:
    return bool(_temporary)


def check_temporary_server() -> None:
    """Nobody starts a temporary server again, so one that has died is not waited for."""
    for server in _temporary:
        with suppress(subprocess.TimeoutExpired):
            server.wait(1)
            log = Path(os.environ["PREFECT_HOME"], "server.log")
            raise LectrackError(
                f"the temporary Prefect server stopped; see {log}, and run this again"
            )


@contextmanager
def prefect_server(settings: Settings, *, console: bool = False) -> Iterator[None]:
    """Point Prefect at the user's server, or else at a temporary one. `console` shows its log.

    Prefect's telemetry is turned off, and its state is kept under `home`.
    """
    home = private_home(settings) / "prefect"
    home.mkdir(mode=0o700, exist_ok=True)
    os.environ["PREFECT_PROFILES_PATH"] = str(_profiles_path().absolute())
    os.environ.update(_NO_TELEMETRY, PREFECT_HOME=str(home))
    os.environ.setdefault("PREFECT_LOGGING_TO_API_BATCH_INTERVAL", "10")
    if not console:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    try:
        with ExitStack() as stack:
            if not own_server():
                stack.enter_context(using_history(home))
                stack.enter_context(_temporary_server(home))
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
    # If it dies, each of Prefect's calls would otherwise go on trying for a minute.
    os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "2")
    os.environ["no_proxy"] = f"127.0.0.1,{os.getenv('no_proxy') or os.getenv('NO_PROXY', '')}"
    _temporary.append(server)
    try:
        yield
    finally:
        _temporary.remove(server)
        _flush_prefect(alive=server.poll() is None)
        del os.environ["PREFECT_API_URL"], os.environ["PREFECT_API_AUTH_STRING"]
        try:
            server.communicate(timeout=SERVER_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()


def _flush_prefect(alive: bool) -> None:
    """Task runs and logs are sent in the background, and must arrive before the server stops."""
    if "prefect.flow_engine" in sys.modules:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        running = list(EventsWorker._instances.values())  # type: ignore[misc]
        for service in () if alive else running:
            service._queue.queue.clear()  # Or Prefect would try each item before we could exit.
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
            place = isinstance(value, Path) or name in ("recordings", "store_url", "export_to")
            text = absolute(str(value)) if place else str(value)
            variables[f"LECTRACK_{name.upper()}"] = text
    return variables


def absolute(place: str) -> str:
    return place if "://" in place else str(Path(place).expanduser().absolute())


def portable_detector(detector: str) -> str:
    """A model's name as it is, and a path in full."""
    return absolute(detector) if Path(detector).is_file() else detector


def start_working(settings: Settings) -> subprocess.Popen[bytes]:
    """See to it that queued jobs get done, and return at once. Safe to call at any time.

    The process calls the pool's workers if there are any, and else does the work itself.
    """
    with (private_home(settings) / LOG_NAME).open("a") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "lectrack.flows"],
            env={**os.environ, **environment(settings)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
