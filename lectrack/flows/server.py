"""The temporary Prefect server. It serves the socket that it is handed, until its input closes."""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock

from lectrack.storage.sqlite_file import is_damaged

_SETTINGS = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "3",
}
POLL_SECONDS = 0.05
RECORD_SECONDS = 15
"""The longest wait, at the end, for the last task runs to be recorded."""


async def serve(listener: socket.socket) -> None:
    database = Path(os.environ["PREFECT_HOME"], "prefect.db")
    os.environ.update(
        _SETTINGS, PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database}"
    )
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.utilities.messaging.memory import METRICS

    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True), log_level="error"))
    # systemd signals every process at once, and the parent needs this one to record its stop.
    server.handle_exit = lambda *_: None  # type: ignore[method-assign]

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        events, deadline = METRICS["events"], time.monotonic() + RECORD_SECONDS
        while events["consumed"] < events["published"] and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    # Two commands that start together must not both create Prefect's tables.
    with FileLock(database.with_name("start.lock")):
        if is_damaged(database):  # It holds only the history of flow runs.
            for file in database.parent.glob("prefect.db*"):
                file.unlink()
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(POLL_SECONDS)
    gc.freeze()  # Or each full collection walks all of Prefect, on a core that tracking wants.
    await serving


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    asyncio.run(serve(socket.socket(fileno=int(sys.argv[1]))))
    os._exit(0)  # Taking Prefect's modules down one by one would keep the user a second.
