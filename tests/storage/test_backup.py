"""Back-up and restore, between any kinds of catalog and store."""

import pytest
from sqlmodel import SQLModel

from lectrack.errors import InputError
from lectrack.jobs.queue import JobQueue
from lectrack.settings import load_settings
from lectrack.storage.archive import Archive
from lectrack.storage.backup import back_up, restore
from lectrack.storage.errors import LeaseLost
from lectrack.storage.results import read_trajectory
from lectrack.storage.tables import Correction
from tests.storage.rows import TRACK, add_video, finish, job_of, rows_of, take
from tests.storage.test_results import OTHER, truth_of


def everything(archive):
    with archive.catalog.read() as session:
        tables = SQLModel.metadata.sorted_tables
        rows = [sorted(session.connection().execute(it.select()).all(), key=str) for it in tables]
    return rows, {key: archive.store.get(key) for key in archive.store.keys("videos")}


def correct(archive):
    with archive.catalog.write() as session:
        session.add(Correction(video_id="a", kind="absence", start=0, end=1))


@pytest.fixture
def filled(archive):
    add_video(archive, course="Übung")
    archive.save_truth("a", "a.csv", truth_of(TRACK))
    archive.store.put("videos/a/review/uncorrected.parquet", b"before")
    finish(archive, take(archive))
    correct(archive)
    return archive


@pytest.mark.usefixtures("any_catalog", "any_store")
def test_all_comes_back_while_a_job_runs(filled, tmp_path):
    before = everything(filled)
    assert back_up(filled, tmp_path / "saved") == []
    filled.delete("a")
    add_video(filled, "b")
    running = take(filled)
    filled.store.put(running.key("checkpoint"), b"other people")
    with pytest.raises(InputError, match="--replace"):
        restore(filled.settings, tmp_path / "saved", replace=False)
    assert restore(filled.settings, tmp_path / "saved", replace=True) == 1
    with pytest.raises(LeaseLost):
        finish(filled, running)
    assert everything(filled) == before
    correct(filled)
    assert len(rows_of(filled, Correction)) == 2


@pytest.mark.usefixtures("any_catalog")
def test_a_result_that_is_replaced_meanwhile_is_saved_whole(filled, tmp_path, monkeypatch):
    get = filled.store.get

    def replace_first(key):
        monkeypatch.setattr(filled.store, "get", get)
        JobQueue(filled).retry("a")
        finish(filled, take(filled), OTHER)
        filled.tidy("a")
        add_video(filled, "b")
        filled.store.put(take(filled).key("checkpoint"), b"other people")
        return get(key)

    monkeypatch.setattr(filled.store, "get", replace_first)
    assert back_up(filled, tmp_path / "saved") == []
    monkeypatch.delenv("LECTRACK_DATABASE_URL", raising=False)
    with Archive(load_settings(home=tmp_path / "saved")) as saved:
        assert not read_trajectory(saved, "a").absences()
        assert (job_of(saved, "b").state, saved.store.keys("videos/b")) == ("queued", [])


def test_a_damaged_catalog_is_set_aside_with_its_log(filled, tmp_path):
    before = everything(filled)
    back_up(filled, tmp_path / "saved")
    filled.catalog.close()
    for name in ("catalog.db", "catalog.db-wal"):
        (filled.home / name).write_text("not a database " * 100)
    with pytest.raises(InputError, match="is damaged; --replace"):
        restore(filled.settings, tmp_path / "saved", replace=False)
    restore(filled.settings, tmp_path / "saved", replace=True)
    assert everything(filled) == before
    assert (filled.home / "catalog.db.damaged").exists()


def test_what_is_no_whole_back_up_is_told(filled, tmp_path):
    filled.store.remove(key := next(it for it in filled.store.keys("videos") if "tracklets" in it))
    assert back_up(filled, tmp_path / "saved") == [key]
    with pytest.raises(InputError, match="is there already"):
        back_up(filled, tmp_path / "saved")
    with pytest.raises(InputError, match=r"has no catalog\.db"):
        restore(filled.settings, tmp_path, replace=True)
