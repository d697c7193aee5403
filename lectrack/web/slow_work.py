"""Work that outlasts a request, which is asked after until it is done."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from lectrack.errors import LectrackError

QUICK_SECONDS = 1.0
"""A request waits this long, which is enough to find that there is nothing to do."""

Progress = Callable[[float], None]


class SlowWork[Result]:
    def __init__(self, at_once: int) -> None:
        self._pool, self._lock = ThreadPoolExecutor(at_once), threading.Lock()
        self._pending: dict[Hashable, Future[Result]] = {}
        self._progress: dict[Hashable, float] = {}
        self._closing = False

    def close(self) -> None:
        self._closing = True
        self._pool.shutdown(cancel_futures=True)

    def ask(self, key: Hashable, work: Callable[[Progress], Result]) -> tuple[Result | None, float]:
        """Start it, unless it runs. Gives its result, or None, and the share that is done."""

        def progress(share: float) -> None:
            if self._closing:
                raise LectrackError("the server is stopping")
            self._progress[key] = share

        with self._lock:
            if key not in self._pending:
                self._pending[key] = self._pool.submit(work, progress)
            future = self._pending[key]
        if not wait([future], QUICK_SECONDS).done:
            return None, self._progress.get(key, 0.0)
        self._pending.pop(key, None)
        self._progress.pop(key, None)
        return future.result(), 1.0
