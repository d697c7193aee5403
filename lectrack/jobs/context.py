"""What a flow run works with."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from lectrack.settings import load_settings
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Video

Watcher = Callable[[Video], AbstractContextManager[Callable[[float], None]]]
"""Is entered for each attempt, and gives the function that hears of its progress."""


class WorkerContext:
    """It has slots, so that Prefect cannot record what is in it: it knows the passwords."""

    __slots__ = ("archive", "only", "warn", "watch")

    def __init__(
        self,
        archive: Archive,
        only: Collection[str] | None = None,
        watch: Watcher = lambda _: nullcontext(lambda _: None),
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`only` names the videos to work on, if not the whole queue."""
        self.archive, self.only, self.watch, self.warn = archive, only, watch, warn


@contextmanager
def worker_context(given: WorkerContext | None) -> Iterator[WorkerContext]:
    """The one that a command gave, or, under a Prefect worker, one from its settings."""
    if given:
        yield given
    else:
        with Archive(load_settings()) as archive:
            yield WorkerContext(archive)
