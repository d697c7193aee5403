"""The tasks of the nightly run: finding what is new, and telling how the night went."""

import math
import re
import time
from collections.abc import Sequence

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from lectrack.settings.operations import OperationSettings
from lectrack.storage.archive import Archive
from lectrack.storage.discovery import begin_night
from lectrack.storage.nights import NightSummary, close_nights
from lectrack.tasks.orchestration import call_workers
from lectrack.tasks.video import plain

CALL_SECONDS = 10
"""While new files are being read, workers are called this often."""


@plain
def discover(archive: Archive, sources: Sequence[str], settings: OperationSettings) -> int | None:
    """Queue what is new or changed, calling workers to it meanwhile. Gives the night's id."""
    called = -math.inf

    def call() -> None:
        nonlocal called
        if time.monotonic() - called > CALL_SECONDS:
            called = time.monotonic()
            call_workers(settings.work_pool, archive.jobs.due())

    return begin_night(archive, sources, settings, call).id


def report_nights(archive: Archive, problem: str | None = None) -> None:
    """Close the nights that are over, and publish their summaries."""
    for summary in close_nights(archive.catalog, problem):
        summarise(archive, summary)


@plain
def summarise(archive: Archive, summary: NightSummary) -> None:
    """Publish a night's summary as an artifact, and send it out if something went wrong."""
    get_run_logger().info("%s", summary.headline)
    if summary.troubled and (url := archive.settings.notify_url):
        from apprise import Apprise

        title, body = f"lectrack: {summary.headline}", "\n".join(summary.troubles)
        if not Apprise(url.get_secret_value()).notify(body, title, body_format="text"):
            get_run_logger().error("the notification could not be sent; check notify_url")
    lines = [summary.headline, "", *(f"- {_escaped(line)}" for line in summary.troubles)]
    create_markdown_artifact("\n".join(lines), key="lectrack-night", description=summary.headline)


def _escaped(text: str) -> str:
    """A file's name is text, never Markdown or HTML."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
