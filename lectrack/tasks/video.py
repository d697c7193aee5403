"""The tasks of one video. Each acts on the attempt, and returns only a few words."""

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE

from lectrack.jobs.attempt import Attempt
from lectrack.tracking.steps import Step, StepReport

lectrack_task = task(cache_policy=NO_CACHE, persist_result=False)
"""No task is retried. A failure ends the attempt, and the next one starts from a checkpoint."""


@lectrack_task
def decode(attempt: Attempt) -> None:
    """Fetch the recording, index its frames, and pick up the checkpoint of an earlier attempt."""
    attempt.open()
    get_run_logger().info("starting at %.0f%%", 100 * attempt.progress)


@lectrack_task
def follow(attempt: Attempt) -> StepReport:
    """Find shots and link detections for up to a minute, or until whoever leads is lost."""
    return _logged(attempt.run(Step.FOLLOW))


@lectrack_task
def boundary_search(attempt: Attempt) -> StepReport:
    """Watch the pane's boundary, and now and then all of it, for someone coming in."""
    return _logged(attempt.run(Step.SEARCH))


@lectrack_task
def re_identify(attempt: Attempt) -> StepReport:
    """Compare the newcomer with the one who left, by DeepSORT and backtracking."""
    return _logged(attempt.run(Step.REIDENTIFY))


@lectrack_task
def identify(attempt: Attempt) -> StepReport:
    """Group all of the video's tracklets into people."""
    return _logged(attempt.run(Step.IDENTIFY))


@lectrack_task
def choose_presenters(attempt: Attempt) -> StepReport:
    """Decide who presents, if anybody does, and apply the user's corrections."""
    return _logged(attempt.run(Step.CHOOSE))


@lectrack_task
def refine(attempt: Attempt) -> StepReport:
    """Trace each visit to its ends, and give every frame a box or a reason."""
    return _logged(attempt.run(Step.REFINE))


@lectrack_task
def checkpoint(attempt: Attempt) -> None:
    """Save the session, for whoever takes the job if this worker dies."""
    attempt.save_checkpoint()


@lectrack_task
def persist(attempt: Attempt) -> None:
    """Score the track if there is truth. Store its objects, then the rows that name them."""
    attempt.publish()


def _logged(report: StepReport) -> StepReport:
    get_run_logger().info("%.1f to %.1f s: %s", report.start, report.end, report.outcome)
    return report
