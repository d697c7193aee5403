"""What tells an administrator how things stand, and what must not be shown any more."""

import html
import os
import re
import shutil
import subprocess
from datetime import timedelta

import pytest

from infra.services import program
from lectrack.storage.tables import Night, utc_now
from tests.queries.lectures import WALKER, add_lecture
from tests.web.test_pages import text


def add_night(library, days_ago, **fields):
    then = utc_now() - timedelta(days=days_ago)
    with library.archive.catalog.write() as session:
        session.add(Night(started_at=then, finished_at=then, **fields))


def test_an_old_night_is_not_all_well(client, library):
    add_night(library, 20)
    assert ("Overdue" in text(client, "/"), "All well" in text(client, "/")) == (True, False)
    add_night(library, 1)
    assert "All well" in text(client, "/")


def test_every_problem_and_every_file_without_metadata_is_named(client, library):
    problems = [f"problem {number}" for number in range(30)]
    add_night(library, 0, problems=problems, undescribed=1, undescribed_files=["/x/odd.mp4"])
    page = text(client, "/")
    assert (page.count("Problem "), "/x/odd.mp4" in page) == (30, True)


def test_a_suggested_command_works_as_written(client, library, tmp_path):
    command = html.unescape(re.search("<code>(.*? nightly .*?)</code>", client.get("/").text)[1])
    (tmp_path / "FOLDER").mkdir()
    subprocess.run(
        command,
        shell=True,
        cwd=tmp_path,
        env=os.environ | {"LECTRACK_HOME": ""},
        capture_output=True,
    )
    assert "There is no recording in" in text(client, "/")


def test_a_lost_track_has_a_page_that_offers_another_run(client, library):
    library.archive.store.remove(library.lecture("a").run.track_key)
    assert "The stored track is lost" in text(client, "/lectures/a")


@pytest.mark.parametrize("fate", [os.remove, lambda path: path.write_text("another")])
def test_no_picture_outlives_its_recording(client, library, walker_video, tmp_path, fate):
    video = shutil.copy(walker_video, tmp_path / "e.mp4")
    add_lecture(library.archive, "e", WALKER, uri=str(video))
    while not client.post("/api/videos/e/playback?force=true").json()["ready"]:
        pass
    paths = [f"/api/videos/e/{it}" for it in ("video?copy=true", "still", "video")]
    assert [client.get(path).status_code for path in paths] == [200] * 3
    fate(video)
    assert [client.get(path).status_code for path in paths] == [404] * 3
    assert not list(library.archive.home.glob("local/e/**/*.*"))


def test_a_zones_name_has_a_limit(client):
    zones = {"x" * 101: [[0, 0], [1, 0], [1, 1]]}
    assert client.put("/api/room?name=Hall", json={"zones": zones}).status_code == 422


def test_metrics(client, library):
    add_night(library, 2, failed=1)
    figures = dict(re.findall(r"^lectrack_(\S+) (\S+)$", client.get("/metrics").text, re.M))
    assert float(figures["last_night_age_seconds"]) == pytest.approx(2 * 86400, rel=0.01)
    names = (
        'jobs{state="done"}',
        'jobs{state="failed"}',
        "last_night_failed_jobs",
        "recent_video_seconds",
    )
    assert [float(figures[name]) for name in names] == [3, 1, 1, 100]


@pytest.mark.services
def test_promtool_accepts_them(client, library):
    add_night(library, 0)
    check = [program("promtool"), "check", "metrics"]
    assert subprocess.run(check, input=client.get("/metrics").content).returncode == 0
