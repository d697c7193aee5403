"""The catalog's contract: its schema, its transactions and its queue."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from infra.services import free_port
from lectrack.errors import InputError
from lectrack.jobs.nights import close_night, save_night, troubles
from lectrack.jobs.queue import MAX_TAKEOVERS, JobQueue
from lectrack.settings import load_settings
from lectrack.storage import migrations
from lectrack.storage.archive import Archive
from lectrack.storage.catalog import REVISION, VERSION_TABLE, Catalog
from lectrack.storage.errors import LeaseLost, Unavailable
from lectrack.storage.tables import Job, Night, Video
from tests.storage.rows import add_video, finish, job_of, take


@pytest.mark.usefixtures("any_catalog")
class TestContract:
    def test_the_migrations_make_the_tables_that_the_code_declares(self, archive):
        with archive.catalog.read() as session:
            connection = session.connection()
            assert (
                compare_metadata(
                    MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}),
                    Video.metadata,
                )
                == []
            )
            scripts = ScriptDirectory.from_config(migrations.config(connection))
        assert scripts.get_current_head() == REVISION

    def test_workers_that_start_together_create_it_once(self):
        def start(number):
            with Archive(load_settings()) as archive:
                add_video(archive, str(number))
                return JobQueue(archive).unfinished()

        with ThreadPoolExecutor(4) as pool:
            assert max(pool.map(start, range(4))) == 4

    def test_a_newer_catalog_is_refused(self, archive):
        with archive.catalog.write() as session:
            session.execute(text("UPDATE lectrack_version SET version_num = '9999'"))
        with pytest.raises(InputError, match="newer release"):
            Archive(archive.settings)

    def test_a_reader_sees_one_state_throughout(self, archive):
        add_video(archive)
        with archive.catalog.read() as session:
            assert session.get(Video, "a")
            archive.delete("a")
            assert session.get(Job, "a")

    def test_each_job_goes_to_one_of_many_workers(self, archive):
        for number in range(12):
            add_video(archive, str(number))
        with ThreadPoolExecutor(4) as pool:
            leases = [lease for lease in pool.map(lambda _: take(archive), range(16)) if lease]
        assert sorted(int(lease.video_id) for lease in leases) == list(range(12))

    def test_a_worker_can_keep_to_some_videos_however_many(self, archive):
        add_video(archive, "a")
        add_video(archive, "b")
        assert take(archive, []) is None
        assert take(archive, ["b", "it's", *map(str, range(70_000))]).video_id == "b"

    def test_a_job_outlives_its_worker_who_can_then_do_nothing(self, archive):
        add_video(archive)
        first = take(archive)
        JobQueue(archive).renew(first, 0.4, "a-checkpoint")
        assert take(archive) is None
        JobQueue(archive).expire(first)
        second = take(archive)
        job = job_of(archive)
        assert (job.attempts, job.progress, job.checkpoint_key) == (2, 0.4, "a-checkpoint")
        for act in (lambda: JobQueue(archive).renew(first, 0.9), lambda: finish(archive, first)):
            with pytest.raises(LeaseLost):
                act()
        finish(archive, second)
        assert (job_of(archive).state, job_of(archive).checkpoint_key) == ("done", None)

    def test_a_job_that_gets_further_each_time_is_not_given_up(self, archive):
        add_video(archive)
        for _ in range(2 * archive.settings.max_attempts):
            JobQueue(archive).renew(lease := take(archive), 0.1, "further")
            JobQueue(archive).fail(lease, "flaky", tries=2)
        assert job_of(archive).state == "queued"

    def test_a_job_that_kills_every_worker_fails_in_the_end(self, archive):
        add_video(archive)
        while lease := take(archive):
            JobQueue(archive).expire(lease)
        job = job_of(archive)
        assert (job.state, job.attempts) == ("failed", MAX_TAKEOVERS)
        assert ("died" in job.cause, job.transient_failure) == (True, True)

    def test_each_wait_is_longer_than_the_last(self, archive):
        queue, waits = JobQueue(Archive(load_settings(backoff_seconds=1000))), []
        add_video(archive)
        while job_of(archive).state == "queued":
            queue.fail(take(archive), "flaky", tries=9, transient=True)
            assert take(archive) is None
            with archive.catalog.write() as session:
                job, now = session.get(Job, "a"), archive.catalog.now(session)
                waits.append(round((job.due_at - now) / timedelta(seconds=1000)))
                job.due_at = now
        assert waits[:-1] == [1, 4, 16]
        assert (job_of(archive).state, job_of(archive).cause) == ("failed", "flaky")

    def test_only_a_transient_failure_is_offered_again(self, archive):
        for name, transient in [("a", False), ("b", True)]:
            add_video(archive, name)
            JobQueue(archive).fail(take(archive), "broken", transient=transient)
        assert JobQueue(archive).offer(["a", "b"]) == 1
        assert take(archive).video_id == "b"

    def test_queueing_a_running_job_again_takes_its_lease(self, archive):
        add_video(archive)
        lease = take(archive)
        JobQueue(archive).retry("a")
        with pytest.raises(LeaseLost):
            finish(archive, lease)
        assert take(archive)

    def test_a_night_closes_once_when_its_search_is_over_and_the_queue_is_empty(self, archive):
        save_night(
            archive.catalog, night := Night(started_at=archive.catalog.clock(), searching=True)
        )
        assert close_night(archive) is None
        night.searching = False
        save_night(archive.catalog, night)
        add_video(archive, "a")
        add_video(archive, "b", course="Physics", room="Hall")
        finish(archive, take(archive))
        assert close_night(archive) is None
        JobQueue(archive).fail(take(archive), "broken")
        closed = close_night(archive)
        assert (closed.done, troubles(closed)) == (1, ["/nowhere/b.mp4 (Physics, Hall): broken"])
        assert close_night(archive) is None

    def test_a_night_tells_what_an_unfinished_one_before_it_did_not(self, archive):
        save_night(archive.catalog, Night(started_at=archive.catalog.clock(), problems=["no disk"]))
        add_video(archive, "a")
        JobQueue(archive).fail(take(archive), "broken")
        save_night(archive.catalog, Night(started_at=archive.catalog.clock()))
        assert troubles(close_night(archive)) == ["no disk", "/nowhere/a.mp4: broken"]


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("postgresql://me:hush@127.0.0.1:{port}/x", Unavailable),
        ("postgres://me@127.0.0.1:{port}/x?password=hush", Unavailable),
        ("postgresql://me:p@hush@127.0.0.1:{port}/x", InputError),
        ("mysql://me:hush@127.0.0.1:{port}/x", InputError),
        ("me:hush", InputError),
    ],
)
def test_a_bad_address_gets_one_line_without_the_password(url, error):
    with pytest.raises(error) as caught:
        Catalog(url.format(port=free_port()))
    assert "hush" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "x.db").write_text("not a database " * 100)
    with pytest.raises(Unavailable, match=r"x\.db: file is not a database"):
        Catalog(f"sqlite:///{tmp_path}/x.db")
