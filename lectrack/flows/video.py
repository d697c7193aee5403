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
    """Scan the video for people, work out who is who and who presents, and store their track."""
    attempt = current_attempt.get()
    tasks.decode(attempt)
    while attempt.next_step is not Step.IDENTIFY:
        match attempt.next_step:
            case Step.FOLLOW:  # Somebody holds the front.
                tasks.follow(attempt)
            case Step.SEARCH:  # They left, are hidden, or the recording cut away.
                tasks.boundary_search(attempt)
            case _:  # Someone appeared. If it is not them, the search goes on.
                tasks.re_identify(attempt)
        if attempt.checkpoint_is_due:
            tasks.checkpoint(attempt)
    tasks.identify(attempt)
    tasks.choose_presenters(attempt)
    tasks.refine(attempt)
    tasks.persist(attempt)
