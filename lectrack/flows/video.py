"""The story of one video."""

from contextvars import ContextVar

from prefect import flow

from lectrack.tasks import video as tasks
from lectrack.tasks.attempt import Attempt
from lectrack.tracking.steps import Step

current_attempt: ContextVar[Attempt] = ContextVar("attempt")
"""Not a parameter: Prefect records those, and an attempt knows the passwords."""


@flow(name="process-video", flow_run_name="{name}", persist_result=False)
def process_video(video_id: str, name: str) -> None:
    """Choose the teacher, follow them, find them again each time they are lost, store the track."""
    attempt = current_attempt.get()
    tasks.decode(attempt)
    while step := attempt.next_step:
        match step:
            case Step.SURVEY:  # Once, at the start.
                tasks.survey(attempt)
            case Step.FOLLOW:  # The teacher is in view.
                tasks.follow(attempt)
            case Step.SEARCH:  # They left, are hidden, or the recording cut away.
                tasks.boundary_search(attempt)
            case Step.REIDENTIFY:  # Someone appeared. If it is not them, the search goes on.
                tasks.re_identify(attempt)
            case Step.SETTLE:  # The video has been seen to its end.
                tasks.settle(attempt)
        if attempt.checkpoint_is_due:
            tasks.checkpoint(attempt)
    tasks.persist(attempt)
