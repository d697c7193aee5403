"""The tasks of one video. Each acts on the attempt, and returns only a few words."""

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE

from lectrack.jobs.attempt import Attempt
from lectrack.tracking.steps import Step, StepReport

lectrack_task = task(cache_policy=NO_CACHE, persist_result=False)
"""It is not retried. A failure ends the attempt, and the next one starts from a checkpoint."""
EXPORT_WAITS = [2.0, 10.0, 60.0]
"""Seconds between tries at an export. Its target is somebody else's service."""


@lectrack_task
def fetch(attempt: Attempt) -> None:
    """Check that the lecture's files are what was catalogued, and download those in a bucket."""
    attempt.fetch()


@lectrack_task
def join_parts(attempt: Attempt) -> bool:
    """Take over the review of parts that were tracked alone and, if they suffice, their tracks."""
    return attempt.join_parts()


@lectrack_task
def decode(attempt: Attempt) -> None:
    """Choose the view, index its frames, and pick up the checkpoint of an earlier attempt."""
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
def find_class_time(attempt: Attempt) -> None:
    """Tell the class from the dead time at its ends, by the teacher's presence and the sound."""
    get_run_logger().info("%s", attempt.find_class_time())


@lectrack_task
def register_camera(attempt: Attempt) -> None:
    """Register each shot to one panorama, so that places hold when the camera moves."""
    get_run_logger().info("%.0f%% of the time in view", 100 * attempt.register_camera())


@lectrack_task
def persist(attempt: Attempt) -> None:
    """Score the track if there is truth. Store its objects, then the rows that name them."""
    attempt.publish()


@task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(EXPORT_WAITS),
    retry_delay_seconds=EXPORT_WAITS,
)
def export(attempt: Attempt, format: str) -> None:
    """Write one of the `export_formats` to `export_to`."""
    get_run_logger().info("wrote %s", attempt.export(format))


def _logged(report: StepReport) -> StepReport:
    get_run_logger().info("%.1f to %.1f s: %s", report.start, report.end, report.outcome)
    return report
