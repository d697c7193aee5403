"""The temporary Prefect server's database, which is thrown away when a lecture is deleted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_MARK = "discard"


def discard_history(folder: Path) -> None:
    """Now or, if a server is using it, as soon as the last one stops."""
    if folder.is_dir():
        (folder / _MARK).touch()
        _discard_if_idle(folder)


@contextmanager
def using_history(folder: Path) -> Iterator[None]:
    import fcntl

    _discard_if_idle(folder)
    try:
        with _lock_file(folder) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield
    finally:
        _discard_if_idle(folder)


def _discard_if_idle(folder: Path) -> None:
    import fcntl

    with _lock_file(folder) as lock, suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if (folder / _MARK).exists():
            for file in (*folder.glob("prefect.db*"), folder / "server.log", folder / _MARK):
                file.unlink(missing_ok=True)


def _lock_file(folder: Path) -> IO[str]:
    return (folder / "history.lock").open("a")
