"""`/metrics`, for Prometheus. Every figure is read from the catalog, so any server will do."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from lectrack.queries.access import Right
from lectrack.queries.overview import Overview, overview
from lectrack.storage.tables import utc_now
from lectrack.web.context import TheSite
from lectrack.web.permissions import allow

router = APIRouter(include_in_schema=False)


@router.get("/metrics")
@allow(Right.MONITOR)
def metrics(site: TheSite) -> Response:
    text = generate_latest(_Collector(overview(site.library.archive)))
    return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")


@dataclass(frozen=True)
class _Collector:
    found: Overview

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("lectrack_jobs", "Jobs in each state.", labels=["state"])
        for state, count in self.found.jobs.items():
            jobs.add_metric([state], count)
        yield jobs
        days = self.found.days
        figures: list[tuple[str, str, float]] = [
            ("recent_lectures", "Lectures tracked in 14 days.", sum(d.lectures for d in days)),
            ("recent_video_seconds", "Their length.", sum(d.video_seconds for d in days)),
            ("recent_work_seconds", "The time that they took.", sum(d.wall_seconds for d in days)),
        ]
        if night := self.found.night:
            age = (utc_now() - night.started_at).total_seconds()
            figures += [
                ("last_night_age_seconds", "Since the latest night began.", age),
                ("last_night_running", "1 until it has ended.", night.finished_at is None),
                ("last_night_failed_jobs", "The jobs that failed in it.", night.failed),
                ("last_night_problems", "What went wrong outside any job.", len(night.problems)),
            ]
        for name, meaning, value in figures:
            yield GaugeMetricFamily(f"lectrack_{name}", meaning, value)
