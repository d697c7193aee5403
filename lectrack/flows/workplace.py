"""What a flow run works with. It is no parameter, as Prefect records those, secrets and all."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass

from lectrack.settings import load_settings
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Video

Watcher = Callable[[Video], AbstractContextManager[Callable[[float], None]]]
"""Is entered for each attempt, and gives the function that hears of its progress."""


@dataclass(frozen=True)
class Workplace:
    archive: Archive
    only: Collection[str] | None = None
    """The videos to work on, if not the whole queue."""
    watch: Watcher = lambda _: nullcontext(lambda _: None)
    warn: Callable[[str], None] = lambda _: None

    @contextmanager
    def entered(self) -> Iterator["Workplace"]:
        token = _workplace.set(self)
        try:
            yield self
        finally:
            _workplace.reset(token)


_workplace: ContextVar[Workplace] = ContextVar("workplace")


@contextmanager
def workplace() -> Iterator[Workplace]:
    """The one that a command has entered, or, under a Prefect worker, one from its settings."""
    if entered := _workplace.get(None):
        yield entered
        return
    with Archive(load_settings()) as archive, Workplace(archive).entered() as new:
        yield new
