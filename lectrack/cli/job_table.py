"""The output of `lectrack jobs`."""

import json
from datetime import datetime

from sqlmodel import col, select

from lectrack.errors import InputError
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Job, JobState, Video

MAX_NAME_COLUMN = 40


def print_jobs(archive: Archive, state: str | None, as_json: bool) -> None:
    """The newest come last, next to the prompt."""
    if state is not None and state.lower() not in list(JobState):
        raise InputError(f"--state must be one of {', '.join(JobState)}")
    of_video = [col(Video.id), col(Video.name).label("video"), col(Video.uri).label("source")]
    of_job = [Job.state, Job.attempts, Job.progress, Job.cause, Job.worker, Job.finished_at]
    query = select(Video).join(Job).with_only_columns(*of_video, *map(col, of_job))
    query = query.where(col(Video.superseded_by).is_(None))
    query = query.where(col(Job.state) == state.lower()) if state else query
    with archive.catalog.read() as session:
        rows = session.connection().execute(query.order_by(col(Video.added_at))).all()
    if as_json:
        print(json.dumps([row._asdict() for row in rows], default=datetime.isoformat))
    elif not rows:
        print("There are no such jobs." if state else "There are no jobs yet.")
    else:
        width = min(max(len("video"), *(len(row.video) for row in rows)), MAX_NAME_COLUMN)
        lines = [f"{'id':16}  {'video':{width}}  state    attempts  progress  cause"]
        for id_, name, source, job_state, attempts, progress, cause, *_ in rows:
            note = cause or ("" if source else "its file now holds another recording")
            figures = f"{job_state:7}  {attempts:8}  {progress:8.0%}"
            lines.append(printable(f"{id_}  {name:{width}}  {figures}  {note}".rstrip()))
        print("\n".join(lines))


def printable(text: str) -> str:
    """A file's name must not move the cursor or start a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
