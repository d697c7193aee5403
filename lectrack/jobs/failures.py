"""What a failure means for a job. Only a fault of the recording fails one for good."""

import logging
from contextlib import suppress

import httpx

from lectrack.errors import InputError, LectrackError, ModelError, VideoError, first_line
from lectrack.guidance import BadSighting
from lectrack.ingest.files import verify
from lectrack.jobs.attempt import Attempt
from lectrack.jobs.exporting import ExportFailed
from lectrack.jobs.isolation import DecoderCrashed, TrackerCrashed
from lectrack.jobs.queue import NEXT_NIGHT, JobQueue
from lectrack.storage.corrections import corrections_of, sighting_of
from lectrack.storage.errors import ArchivedObject, FileGone, LeaseLost, Unavailable
from lectrack.storage.home import LOG_NAME

MAX_CRASHES = 2
"""A crash or a hang that comes twice at one place in a video will come every time."""
REPLACE = "put a good copy in its place, or delete the lecture"

log = logging.getLogger(__name__)


def settle(attempt: Attempt, error: BaseException) -> None:
    """Fail the attempt's job, or queue it again. An error that concerns the worker is raised."""
    queue, lease, job = JobQueue(attempt.archive), attempt.lease, attempt.job
    if not isinstance(error, Exception):  # Told to stop.
        with suppress(LectrackError):
            queue.release(lease, "interrupted")
        raise error
    if isinstance(error, VideoError | DecoderCrashed):
        error = _other_culprit(attempt, error) or error
    foreseen = isinstance(error, LectrackError | OSError)
    cause = str(error) if foreseen else f"{type(error).__name__}: {first_line(error)}"
    log.error("%s: %s", attempt, cause, exc_info=None if foreseen else error)
    for note in getattr(error, "__notes__", ()) if foreseen else ():
        log.error("%s: %s", attempt, note)
    match error:
        case LeaseLost():
            pass
        case VideoError() if attempt.settings.decoder == "decord":  # It reads less than PyAV.
            queue.fail(lease, cause, transient=True)
        case VideoError():
            queue.fail(lease, f"{cause}; {REPLACE}")
        case DecoderCrashed():
            queue.fail(lease, f"{cause}; {REPLACE}", tries=MAX_CRASHES)
        case BadSighting() if _set_aside(attempt, error):
            queue.release(lease, f"{cause}; going on without that correction")
        case InputError() if job.sighting:
            queue.fail(
                lease,
                f"{cause}; give another --box, or retry without it",
                transient=True,
                sighting=None,
            )
        case InputError():
            queue.fail(lease, f"{cause}; remove that correction in review", transient=True)
        case ModelError() if job.detector:
            queue.fail(
                lease, f"{cause}; retry without that detector", transient=True, detector=None
            )
        case ModelError():  # This worker would fail every job in the queue.
            queue.release(lease, cause)
            raise error
        case ExportFailed():
            queue.fail(lease, f"{cause}; check export_to, and {NEXT_NIGHT}", transient=True)
        case FileGone() | ArchivedObject():
            queue.fail(lease, f"{cause}; the next night that finds it tries again", transient=True)
        case Unavailable() | OSError() | httpx.HTTPError():
            tries = attempt.settings.max_attempts
            queue.fail(lease, f"{cause}; see `lectrack doctor`", tries=tries, transient=True)
            raise Unavailable(cause) from error
        case _:
            advice = f"see {LOG_NAME} on {job.worker}; {NEXT_NIGHT}"
            queue.fail(lease, f"{cause}; {advice}", tries=MAX_CRASHES, transient=True)


def _set_aside(attempt: Attempt, error: BadSighting) -> bool:
    """Mark the corrections that made this sighting, if any did."""
    with JobQueue(attempt.archive).holding(attempt.lease) as (session, job):
        clicks = (it for it in corrections_of(session, job.video_id) if it.kind == "sighting")
        faulty = [it for it in clicks if sighting_of(it) == error.sighting and not it.fault]
        for said in faulty:
            said.fault = str(error)
    return bool(faulty)


def _other_culprit(attempt: Attempt, error: Exception) -> Exception | None:
    """Before a recording is blamed, it must read whole, and the models must run without it."""
    try:
        verify(attempt.archive, attempt.video, reread=True)
        if isinstance(error, DecoderCrashed):
            attempt.tracker.check(attempt.settings)
    except TrackerCrashed as crash:
        return ModelError(f"{crash} on a blank picture; `lectrack doctor` checks this machine")
    except LectrackError as other:
        return other
    return None
