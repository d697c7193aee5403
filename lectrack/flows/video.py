"""The story of one video."""

from prefect import flow

from lectrack.jobs.attempt import Attempt
from lectrack.tasks import video as tasks
from lectrack.tracking.steps import Step


@flow(name="process-video", flow_run_name="{name}", persist_result=False, validate_parameters=False)
def process_video(video_id: str, name: str, attempt: Attempt) -> None:
    """Scan the video for people, work out who is who and who presents, and store their track."""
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
