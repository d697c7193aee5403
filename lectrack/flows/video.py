"""The story of one video."""

from prefect import flow

from lectrack.jobs.attempt import Attempt
from lectrack.jobs.regrouping import has_predecessors
from lectrack.settings.operations import as_list
from lectrack.tasks import video as tasks
from lectrack.tracking.steps import Step


@flow(name="process-video", flow_run_name="{name}", persist_result=False, validate_parameters=False)
def process_video(video_id: str, name: str, attempt: Attempt) -> None:
    """Track a lecture's presenters, find when the class ran, store the result and publish it."""
    if not attempt.job.export_only:
        tasks.fetch(attempt)
        if not (has_predecessors(attempt.archive, attempt.video) and tasks.join_parts(attempt)):
            track(attempt)
        tasks.find_class_time(attempt)
        tasks.register_camera(attempt)
        tasks.persist(attempt)
    if attempt.settings.export_to or attempt.job.export_only:
        for format in as_list(attempt.settings.export_to and attempt.settings.export_formats):
            tasks.export(attempt, format)
        attempt.finish_exports()


def track(attempt: Attempt) -> None:
    """Scan the video for people, and work out who is who and who presents."""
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
