"""The folder of local state, and the log in it."""

import logging
import stat
from collections.abc import Collection
from contextlib import suppress
from logging.handlers import WatchedFileHandler
from pathlib import Path

from lectrack.errors import InputError
from lectrack.settings import Settings

LOG_NAME = "lectrack.log"
LOG_BYTES = 10_000_000
"""A longer log is set aside, in place of the one before it, when a command starts."""
LOG_FORMAT = logging.Formatter(
    "%(asctime)s %(levelname)s [%(process)d] %(message)s", "%Y-%m-%dT%H:%M:%S%z"
)


def private_home(settings: Settings) -> Path:
    """The home, closed to other users. A group keeps its rights if the setgid bit says so."""
    home = settings.home.expanduser().absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = stat.S_IMODE(home.stat().st_mode)
    if strangers := mode & (0o007 if mode & stat.S_ISGID else 0o077):
        if not mode & stat.S_ISVTX:  # Such as /tmp, which is everybody's.
            with suppress(PermissionError):
                home.chmod(mode & ~strangers)
                return home
        raise InputError(
            f"other users can open {home}, and lectrack cannot close it; "
            "set LECTRACK_HOME to a new folder inside it"
        )
    return home


def log_to(home: Path) -> None:
    """Send lectrack's log to the home's file, which several processes may share."""
    path, log = home / LOG_NAME, logging.getLogger("lectrack")
    with suppress(FileNotFoundError):
        if path.stat().st_size > LOG_BYTES:
            path.replace(f"{path}.1")
    file = WatchedFileHandler(path, encoding="utf-8", errors="backslashreplace", delay=True)
    file.setFormatter(LOG_FORMAT)
    for earlier in log.handlers:
        earlier.close()
    log.handlers, log.propagate = [file], False
    log.setLevel(logging.INFO)


def scrub_log(home: Path, mentions: Collection[str]) -> None:
    """Take out the lines that hold any of these. It is done in place, as others may be writing."""
    wanted = [it.encode(errors="backslashreplace") for it in mentions]
    for path in home.glob(f"{LOG_NAME}*"):
        with path.open("r+b") as file:
            text = file.read()
            if present := [it for it in wanted if it in text]:
                lines = text.splitlines(keepends=True)
                kept = [line for line in lines if not any(it in line for it in present)]
                kept.append(file.read())
                file.seek(0)
                file.writelines(kept)
                file.truncate()
