"""The tasks of one video. Each acts on the attempt, and returns only a few words."""

from typing import Any

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State

from lectrack.storage.errors import Unavailable
from lectrack.tasks.attempt import Attempt
from lectrack.tracking.steps import StepReport

OUTAGE_WAITS = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0]
"""Seconds between tries when the store or the catalog is down. After that the attempt ends."""


def _service_is_down(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), Unavailable)


plain = task(cache_policy=NO_CACHE, persist_result=False)
patient = task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(OUTAGE_WAITS),
    retry_delay_seconds=OUTAGE_WAITS,
    retry_condition_fn=_service_is_down,
)


@patient
def decode(attempt: Attempt) -> None:
    """Fetch the recording, index its frames, and pick up the checkpoint of an earlier attempt."""
    attempt.open()
    get_run_logger().info("starting at %.0f%%", 100 * attempt.progress)


@plain
def follow(attempt: Attempt) -> StepReport:
    """Find shots and link detections for up to a minute, or until whoever leads is lost."""
    return _logged(attempt.run_step())


@plain
def boundary_search(attempt: Attempt) -> StepReport:
    """Watch the pane's boundary, and now and then all of it, for someone coming in."""
    return _logged(attempt.run_step())


@plain
def re_identify(attempt: Attempt) -> StepReport:
    """Compare the newcomer with the one who left, by DeepSORT and backtracking."""
    return _logged(attempt.run_step())


@plain
def identify(attempt: Attempt) -> StepReport:
    """Group all of the video's tracklets into people."""
    return _logged(attempt.run_step())


@plain
def choose_presenters(attempt: Attempt) -> StepReport:
    """Decide who presents, if anybody does, and apply the user's corrections."""
    return _logged(attempt.run_step())


@plain
def refine(attempt: Attempt) -> StepReport:
    """Trace each visit to its ends, and give every frame a box or a reason."""
    return _logged(attempt.run_step())


@patient
def checkpoint(attempt: Attempt) -> None:
    """Save the session, for whoever takes the job if this worker dies."""
    attempt.save_checkpoint()


@patient
def persist(attempt: Attempt) -> None:
    """Score the track if there is truth. Store its objects, then the rows that name them."""
    attempt.publish()


def _logged(report: StepReport) -> StepReport:
    get_run_logger().info("%.1f to %.1f s: %s", report.start, report.end, report.outcome)
    return report
