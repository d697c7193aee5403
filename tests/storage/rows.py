"""Short ways to put videos and results in an archive."""

from datetime import datetime

from sqlmodel import SQLModel, func, select

from lectrack.guidance import Guidance
from lectrack.jobs.publishing import Result, publish
from lectrack.jobs.queue import JobQueue, Lease
from lectrack.storage.tables import Job, Video
from tests.scripts import Script

TRACK = Script().stand(4).away(3).stand(3).done()


def add_video(archive, video_id="a", **fields):
    fields = {"name": f"{video_id}.mp4", "uri": f"/nowhere/{video_id}.mp4", **fields}
    with archive.catalog.write() as session:
        session.add(Video(id=video_id, recorded_at=datetime(2024, 2, 1), **fields))
    JobQueue(archive).retry(video_id)


def take(archive, only=None):
    job = JobQueue(archive).claim("here:1", only)
    return job and Lease(job.video_id, job.lease)


def finish(archive, lease, track=TRACK):
    publish(archive, lease, Result(track, archive.settings, Guidance(), {"tracker": "t"}, 1.0))


def job_of(archive, video_id="a"):
    with archive.catalog.read() as session:
        return session.get(Job, video_id)


def rows_of(archive, table):
    with archive.catalog.read() as session:
        return session.exec(select(table)).all()


def tables_in_use(archive):
    with archive.catalog.read() as session:
        count, tables = select(func.count()), SQLModel.metadata.tables
        return {name for name in tables if session.exec(count.select_from(tables[name])).one()}
