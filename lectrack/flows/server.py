"""The temporary Prefect server. It serves the socket that it is handed, until its input closes."""

import asyncio
import gc
import os
import socket
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock

_SETTINGS = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "3",
}
POLL_SECONDS = 0.05
RECORD_SECONDS = 15
"""The longest wait, at the end, for the last task runs to be recorded."""


async def serve(listener: socket.socket) -> None:
    os.environ.update(_SETTINGS)
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.utilities.messaging.memory import METRICS

    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True), log_level="error"))

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        events, deadline = METRICS["events"], time.monotonic() + RECORD_SECONDS
        while events["consumed"] < events["published"] and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    # Two commands that start together must not both create Prefect's tables.
    with FileLock(Path(os.environ["PREFECT_HOME"]) / "start.lock"):
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(POLL_SECONDS)
    gc.freeze()  # Or each full collection walks all of Prefect, on a core that tracking wants.
    await serving


if __name__ == "__main__":
    asyncio.run(serve(socket.socket(fileno=int(sys.argv[1]))))
    os._exit(0)  # Taking Prefect's modules down one by one would keep the user a second.
