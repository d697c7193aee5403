"""The tasks of the nightly run: finding what is new, and telling how the night went."""

import math
import re
import time
from collections.abc import Sequence

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from lectrack.jobs.discovery import begin_night
from lectrack.jobs.nights import headline, troubles, warnings
from lectrack.jobs.queue import JobQueue
from lectrack.settings.operations import OperationSettings
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Night
from lectrack.tasks.orchestration import NIGHT_ARTIFACT, call_workers
from lectrack.tasks.video import lectrack_task

CALL_SECONDS = 10
"""While new files are being read, workers are called this often."""


@lectrack_task
def discover(archive: Archive, sources: Sequence[str], settings: OperationSettings) -> int | None:
    """Queue what is new or changed, calling workers to it meanwhile. Gives the night's id."""
    called = -math.inf

    def call() -> None:
        nonlocal called
        if time.monotonic() - called > CALL_SECONDS:
            called = time.monotonic()
            call_workers(settings.work_pool, JobQueue(archive).due())

    return begin_night(archive, sources, settings, call).id


@lectrack_task
def summarise(night: Night) -> None:
    """Publish a night's summary as an artifact."""
    get_run_logger().info("%s", title := headline(night))
    lines = [title, "", *(f"- {_escaped(line)}" for line in troubles(night) + warnings(night))]
    create_markdown_artifact("\n".join(lines), key=NIGHT_ARTIFACT, description=title)


def _escaped(text: str) -> str:
    """A file's name is text, never Markdown or HTML."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
