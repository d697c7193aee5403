"""Opting out and in, retention, and what is left afterwards."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from datetime import timedelta

import pytest
from sqlmodel import update

from infra.services import program
from lectrack.ingest import recordings
from lectrack.jobs.discovery import begin_night
from lectrack.queries import Library
from lectrack.queries.privacy import Privacy
from lectrack.queries.review import Review
from lectrack.settings import load_settings
from lectrack.storage.archive import Archive
from lectrack.storage.tables import AuditEntry, Confirmation, Correction, Video, utc_now
from tests.flows.lectures import (
    LECTRACK,
    jobs,
    lectrack,
    record,
    script,
    steps_taken,
    wait_for,
)
from tests.storage.rows import finish, rows_of, take
from tests.storage.servers import any_catalog, any_store, minio, on, postgres  # noqa: F401

PATTERN = "{teacher}/{course}"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LECTRACK_PATH_PATTERN", PATTERN + "/*")
    for name in ("Ada/Optics/one", "Ada; Bo/Optics/shared", "Bo/Waves/two", "Bo/Waves/three"):
        record(
            tmp_path / "in" / f"{name}.mp4",
            script(name.rpartition("/")[2], tmp_path / "journal", "f"),
        )
    return tmp_path / "in"


def night(folder, **settings):
    """One whose jobs end at once. Gives it, and the names of the lectures after it."""
    with Archive(load_settings(**settings)) as archive:
        begun = begin_night(archive, [str(folder)], archive.settings)
        while lease := take(archive):
            finish(archive, lease)
        return begun, sorted(it.name.removesuffix(".mp4") for it in rows_of(archive, Video))


def age(archive, column, days):
    with archive.catalog.write() as session:
        past = {column.key: utc_now() - timedelta(days)}
        session.exec(update(column.class_).where(column.is_not(None)).values(past))


def everything(archive):
    """Each file of the home, each object and the whole catalog, by name."""
    found = {key: archive.store.get(key) for key in archive.store.keys("videos")}
    found |= {str(it): it.read_bytes() if it.is_file() else b"" for it in archive.home.rglob("*")}
    if not archive.catalog.sqlite:
        dump = [program("pg_dump"), os.environ["LECTRACK_DATABASE_URL"]]
        found["the catalog"] = subprocess.run(dump, capture_output=True, check=True).stdout
    return found


@pytest.mark.slow
@pytest.mark.usefixtures("scripted")
@pytest.mark.parametrize(
    ("any_catalog", "any_store"),
    [("sqlite", "folder"), pytest.param("postgres", "minio", marks=pytest.mark.services)],
    indirect=True,
)
def test_an_opt_out_stops_the_job_and_leaves_nothing(
    any_catalog,  # noqa: F811
    any_store,  # noqa: F811
    folder,
    archive,
    tmp_path,
):
    record(folder / "Ada/Optics/broken.mp4", "no video")
    assert "4 done, 1 failed" in lectrack("nightly", folder).stdout
    with Library() as library:
        Review(lecture := library.lecture("one.mp4")).confirm(0, 5)
        Review(lecture).mark_absent(10, 20)
        archive.save_truth(lecture.video.id, "truth.txt", b"1,1,5,5,5,5,1\n")
    (archive.local_folder(lecture.video.id) / "preview.mp4").write_text("pictures")
    assert lectrack("export", "one.mp4", "--out", tmp_path / "out.csv").returncode == 0
    record(
        folder / "Ada/Optics/long.mp4", script("long", tmp_path / "journal", "f" * 500, pause=0.3)
    )
    with subprocess.Popen([*LECTRACK, "nightly", folder], stdout=subprocess.PIPE) as running:
        wait_for(lambda: ("long", 4) in [it[:2] for it in steps_taken(tmp_path)])
        theirs = [it for it in rows_of(archive, Video) if "Ada" in it.teacher]
        marks = [mark.encode() for it in theirs for mark in (it.id, it.name)] + [b"Optics"]
        assert any(mark in data for data in everything(archive).values() for mark in marks)
        done = lectrack("exclude", "--teacher", "ada", "--yes")
        assert (done.returncode, "of 4 lectures (1 co-taught), and 2 corr" in done.stdout) == (
            0,
            True,
        )
        running.communicate(timeout=120)
    assert max(step for name, step, _ in steps_taken(tmp_path) if name == "long") < 400
    assert "0 queued, 0 done, 0 failed, 4 excluded" in lectrack("nightly", folder).stdout
    left = [
        (name, mark)
        for name, data in everything(archive).items()
        for mark in marks
        if mark in data + name.encode()
    ]
    assert (left, sorted(jobs(archive))) == ([], ["three.mp4", "two.mp4"])


def test_it_asks_first(run, folder, monkeypatch):
    night(folder)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    status, out, _ = run("exclude", "--course", "Optics")
    assert (status, "one.mp4" in out, len(night(folder)[1])) == (1, True, 4)
    assert "did you mean Optics?" in run("exclude", "--course", "Optiks", "--yes")[1]
    assert "Optiks" in run("exclude", "--list")[1]
    assert "give one of" in run("exclude")[2]


def test_later_recordings_are_not_opened_until_it_is_lifted(run, folder, monkeypatch):
    night(folder)
    run("exclude", "--teacher", "Ada", "--yes")
    later = record(folder / "ADA/Acoustics/later.mp4")
    with monkeypatch.context() as patch:
        patch.setattr(recordings, "read", pytest.fail)
        begun, names = night(folder)
        assert (begun.excluded, names) == (3, ["three", "two"])
        assert "excluded or not opted in" in run("process", later)[2]
    assert run("exclude", "--teacher", "ada", "--lift")[0] == 0
    assert len(night(folder)[1]) == 5


def test_a_lecture_that_was_named_by_hand_stays_away_and_so_does_its_copy(tmp_path):
    video = record(tmp_path / "in/a.mp4")
    night(video.parent)
    with Library() as library:
        library.describe(library.lecture("a.mp4"), teacher="Ada")
        Privacy(library).exclude("teacher", "Ada")
    shutil.copy2(video, video.with_name("copy.mp4"))
    assert night(video.parent)[1] == []


def test_a_lecture_that_turns_out_to_be_excluded_is_deleted(run, folder):
    night(folder)
    run("exclude", "--teacher", "Cy", "--yes")
    (manifest := folder / "m.csv").write_text("file,teacher\ntwo,Cy\n")
    assert night(folder, manifest=manifest)[1] == ["one", "shared", "three"]


def test_the_opt_in_mode_tracks_only_those_who_are_listed(run, folder):
    assert night(folder, opt_in=True)[1] == []
    run("opt-in", "--teacher", "Ada")
    assert night(folder, opt_in=True)[1] == ["one"]
    run("opt-in", "--course", "waves")
    assert night(folder, opt_in=True)[1] == ["one", "three", "two"]
    run("opt-in", "--course", "waves", "--lift")
    assert len(night(folder, opt_in=True)[1]) == 3


def test_nothing_expires_unless_it_is_set_and_a_dry_run_only_tells(
    run, folder, archive, monkeypatch
):
    night(folder)
    age(archive, Video.added_at, 400)
    assert (len(night(folder)[1]), run("expire")[1]) == (4, "Nothing has expired.\n")
    monkeypatch.setenv("LECTRACK_KEEP_RESULTS_DAYS", "365")
    record(folder / "Bo/Waves/new.mp4")
    assert run("expire", "--dry-run")[1].count("too old") == len(rows_of(archive, Video)) == 4
    assert night(folder)[1] == night(folder)[1] == ["new"]
    assert [it.action for it in rows_of(archive, AuditEntry)] == ["expired"] * 4


def test_corrections_previews_and_the_log_expire_on_their_own(folder, archive):
    night(folder)
    with Library() as library:
        Review(lecture := library.lecture("one.mp4")).mark_absent(1, 2)
        library.record("watched", None, lecture)
        age(archive, Correction.created_at, 40)
        age(archive, AuditEntry.at, 40)
        Review(lecture).confirm(8, 9)
    old, new = (record(archive.local_folder(lecture.video.id) / name) for name in ("old", "new"))
    new.touch()
    days = dict.fromkeys(("keep_corrections_days", "keep_previews_days", "keep_audit_days"), 30)
    assert len(night(folder, **days)[1]) == 4
    assert [len(rows_of(archive, it)) for it in (Correction, Confirmation, AuditEntry)] == [0, 1, 1]
    assert (old.exists(), new.exists()) == (False, True)
    assert not archive.store.keys(f"videos/{lecture.video.id}/review")


def unmount(path):
    path.rename(path.parent.parent / f"away-{path.name}")


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        (lambda it: (it / "Bo/Waves/two.mp4").unlink(), ["two"]),
        (lambda it: shutil.rmtree(it / "Ada"), ["one"]),
        (lambda it: unmount(it / "Bo"), []),
        (lambda it: (unmount(it / "Ada"), (it / "Ada").mkdir()), []),
        (lambda it: (unmount(it / "Ada"), (it / "Ada").symlink_to(it / "nowhere")), []),
        (lambda it: (shutil.rmtree(it), it.mkdir()), []),
        (shutil.rmtree, []),
    ],
)
def test_results_go_with_their_recording_but_not_with_a_share(folder, archive, change, lost):
    before = night(folder)[1]
    change(folder)
    assert night(folder, keep_without_recording_days=7)[1] == before
    age(archive, Video.missing_since, 8)
    assert sorted(set(before) - set(night(folder, keep_without_recording_days=7)[1])) == lost


def test_all_that_is_held_about_a_teacher(run, folder, tmp_path):
    night(folder)
    with Library() as library:
        Review(lecture := library.lecture("one.mp4")).confirm(0, 1)
    run("export", "one.mp4", "--out", tmp_path / "out.csv")
    assert run("teacher-data", "ada", "--out", tmp_path / "ada.zip")[0] == 0
    files = zipfile.ZipFile(tmp_path / "ada.zip")
    rows = json.loads(files.read(f"videos/{lecture.video.id}/catalog.json"))
    assert (len(rows["confirmation"][0]["boxes"]), lecture.run.track_key in files.namelist()) == (
        10,
        True,
    )
    assert b"exported,csv,one.mp4" in files.read("audit.csv")
    assert not any(b"Waves" in files.read(name) for name in files.namelist())
    assert "all that is held about the teacher ada" in run("audit", "--teacher", "Ada")[1]
