"""A video is its content: copies, renames, changes and deletions."""

import os
import shutil
from datetime import datetime

import pytest

from lectrack.ingest import recordings
from lectrack.ingest.files import verify
from lectrack.ingest.intake import Intake
from lectrack.jobs.queue import JobQueue
from lectrack.settings import load_settings
from lectrack.storage.errors import FileGone
from lectrack.storage.tables import Video
from tests.storage.rows import finish, rows_of, take

pytestmark = pytest.mark.usefixtures("any_catalog")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "recordings").mkdir()
    (folder / "a.mp4").write_bytes(b"first")
    return folder


@pytest.fixture
def scan(archive, folder):
    """Gives the names of the new videos."""

    def run(revive=False, problem=pytest.fail, **settings):
        intake = Intake(archive, load_settings(**settings), problem)
        new = [
            archive.find(it).name for it in intake.take(intake.find([str(folder)]), revive=revive)
        ]
        JobQueue(archive).offer(intake.video_ids.values())
        return new

    return run


def test_a_known_file_is_not_read_again(scan, monkeypatch):
    assert scan() == ["a.mp4"]
    monkeypatch.setattr(recordings, "read", pytest.fail)
    assert scan() == []


def test_a_copy_a_touch_and_a_rename_are_the_same_video(archive, folder, scan):
    scan()
    shutil.copy(folder / "a.mp4", folder / "b.mp4")
    os.utime(folder / "a.mp4", (5, 5))
    assert scan() == []
    assert archive.find("b.mp4").name == "a.mp4"
    (folder / "a.mp4").unlink()
    (folder / "b.mp4").rename(folder / "c.mp4")
    with pytest.raises(FileGone, match="no longer there"):
        verify(archive, archive.find("a.mp4"))
    assert scan() == []
    assert [video.uri for video in rows_of(archive, Video)] == [str(folder / "c.mp4")]


def test_a_broken_file_that_is_mended_takes_its_place(archive, folder, scan):
    scan()
    JobQueue(archive).fail(take(archive), "broken")
    (folder / "a.mp4").write_bytes(b"First")
    os.utime(folder / "a.mp4", (5, 5))
    assert scan() == ["a.mp4"]
    assert len(rows_of(archive, Video)) == JobQueue(archive).unfinished() == 1


def test_a_result_outlives_its_file_being_overwritten(archive, folder, scan):
    scan()
    old = archive.find("a.mp4")
    finish(archive, take(archive))
    (folder / "a.mp4").write_bytes(b"second")
    with pytest.raises(FileGone, match="holds another recording"):
        verify(archive, old)
    assert scan() == ["a.mp4"]
    assert archive.find(old.id).uri is None
    assert archive.find("a.mp4").id != old.id


def test_a_file_rotated_to_another_name_keeps_its_video(archive, folder, scan):
    scan()
    old = archive.find("a.mp4")
    (folder / "a.mp4").rename(folder / "z.mp4")
    (folder / "a.mp4").write_bytes(b"second")
    assert scan() == ["a.mp4"]
    assert archive.find("z.mp4").id == old.id


def test_a_deleted_video_stays_deleted_until_it_is_asked_for(archive, folder, scan):
    scan()
    archive.delete(archive.find("a.mp4").id)
    assert scan() == []
    (folder / "a.mp4").rename(folder / "b.mp4")
    assert scan() == []
    assert scan(revive=True) == ["b.mp4"]


def test_a_file_that_grows_while_it_is_read_is_left(folder, scan, monkeypatch):
    def grow(uri, settings):
        (folder / "a.mp4").write_bytes(b"first and more")
        yield b"first"

    monkeypatch.setattr(recordings, "read", grow)
    assert scan() == []


def test_only_recordings_are_found_and_an_odd_entry_stops_nothing(folder, scan):
    for name in ["x/B.MOV", "x/empty.mp4", "empty.mp4", "._a.mp4", "a.mp4.part", "@eaDir/t.mp4"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("" if "empty" in name else name)
    (folder / "x" / "loop").symlink_to(folder)
    (folder / "dangling.mp4").symlink_to(folder / "gone")
    os.mkfifo(folder / "pipe.mp4")
    problems = []
    assert scan(problem=problems.append) == ["a.mp4", "empty.mp4", "B.MOV", "empty.mp4"]
    assert len(problems) == 2


def test_metadata_follows_the_manifest_and_silence_erases_nothing(archive, folder, scan, tmp_path):
    scan()
    assert not archive.find("a.mp4").dated
    (manifest := tmp_path / "m.csv").write_text("file,teacher,date\na,Teacher A,2024-02-01 09:15\n")
    scan(manifest=manifest, path_pattern="{course}/*")
    scan()
    video = archive.find("a.mp4")
    assert (video.course, video.teacher, video.dated) == ("recordings", "Teacher A", True)
    assert video.recorded_at == datetime(2024, 2, 1, 9, 15)


def test_of_two_paths_the_described_one_counts_and_a_conflict_is_told(archive, folder, scan):
    scan()
    for course in ("cs", "drama"):
        (folder / course).mkdir()
    shutil.copy(folder / "a.mp4", folder / "cs" / "2024-02-13.mp4")
    scan(path_pattern="{course}/{date}")
    video = archive.find("a.mp4")
    assert (video.uri, video.course) == (str(folder / "cs" / "2024-02-13.mp4"), "cs")
    shutil.copy(folder / "a.mp4", folder / "drama" / "2024-02-13.mp4")
    scan(problem=(problems := []).append, path_pattern="{course}/{date}")
    assert ["but another course" in problem for problem in problems] == [True]
    assert archive.find("a.mp4").course == "cs"
