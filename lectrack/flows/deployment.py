"""The schedule and the workers, both of which are Prefect's own."""

import asyncio
import os
import signal
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from prefect import Flow
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker
from tzlocal import get_localzone_name

from lectrack.errors import InputError
from lectrack.flows.launch import absolute, environment
from lectrack.flows.nightly import nightly
from lectrack.flows.queue import work
from lectrack.jobs.queue import JobQueue
from lectrack.models.loading import sharing_card
from lectrack.settings import Settings
from lectrack.storage.archive import Archive
from lectrack.storage.errors import Unavailable
from lectrack.tasks.orchestration import call_workers, prefect_client


def schedule(settings: Settings, sources: list[str], cron: str) -> Schedule:
    """Deploy the nightly flow, in place of the pool's earlier schedule if it had one."""
    try:
        when = Cron(cron, timezone=str(settings.timezone or get_localzone_name()))
    except ValueError:
        raise InputError(f"{cron!r} is not a cron expression, such as '0 2 * * *'") from None
    parameters = {
        "sources": [absolute(source) for source in sources],
        "path_pattern": settings.path_pattern,
        "manifest": settings.manifest and absolute(str(settings.manifest)),
        "rooms": settings.rooms and absolute(str(settings.rooms)),
        "day_first": settings.day_first,
        "include": settings.include,
        "exclude": settings.exclude,
    }
    _create_pool(settings.work_pool)
    _deploy(nightly, settings.work_pool, schedule=when, parameters=parameters)
    return when


def run_worker(archive: Archive, limit: int) -> None:
    """Serve the pool until stopped. Each of `limit` flow runs tracks one video at a time."""
    with sharing_card(archive.settings) as device:
        pool = archive.settings.work_pool
        _create_pool(pool)
        threading.Thread(target=_answer_the_queue, args=[archive], daemon=True).start()
        # Flow runs inherit the settings from here, so no secret passes through the server.
        os.environ.update(environment(archive.settings), LECTRACK_DEVICE=device)
        os.environ.pop("LECTRACK_CONFIG", None)
        name = f"{socket.gethostname()} {archive.settings.device} {os.getpid()}"
        asyncio.run(_until_stopped(ProcessWorker(pool, name=name, limit=limit)))


async def _until_stopped(worker: ProcessWorker) -> None:
    serving = asyncio.ensure_future(worker.start())
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, serving.cancel)
    with suppress(asyncio.CancelledError):
        await serving


def _answer_the_queue(archive: Archive) -> None:
    """A job can fall due with no flow run left to see it: when the last one was killed, say."""
    while True:
        with suppress(Unavailable):
            if due := JobQueue(archive).due():
                call_workers(archive.settings.work_pool, due)
        time.sleep(archive.settings.lease_seconds)


def _create_pool(pool: str) -> None:
    template = ProcessWorker.get_default_base_job_template()
    with prefect_client() as client, suppress(ObjectAlreadyExists):
        client.create_work_pool(
            WorkPoolCreate(name=pool, type="process", base_job_template=template)
        )
    _deploy(work, pool)


def _deploy(flow: Flow[Any, Any], pool: str, **options: Any) -> None:
    """By module, as every worker has lectrack installed and needs no code from the server."""
    deployment: Any = flow.to_deployment(
        pool, work_pool_name=pool, entrypoint_type=EntrypointType.MODULE_PATH, **options
    )
    deployment.apply()
