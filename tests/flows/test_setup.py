"""Commands that need no flow, and what they leave unimported."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

import pytest

from infra.services import free_port
from lectrack import __version__
from lectrack.flows.launch import environment, own_server
from lectrack.models import hub
from lectrack.settings import load_settings
from tests.flows.lectures import lectrack, record


@pytest.fixture(autouse=True)
def own_variables():
    with mock.patch.dict(os.environ):
        os.environ.pop("PREFECT_API_URL", None)
        yield


def test_a_night_with_nothing_new_starts_no_server(run, archive, tmp_path):
    os.utime(record(tmp_path / "uploading.mp4"))
    status, out, _ = run("nightly", tmp_path)
    assert (status, "1 found, 0 queued" in out) == (0, True)
    assert not (archive.home / "prefect").exists()


def test_jobs_imports_nothing_heavy(archive):
    code = (
        "import sys, lectrack.cli as c; c.app(['jobs'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "sqlmodel" in loaded.split()
    assert not {"torch", "prefect", "alembic", "minio", "psycopg", "pyarrow"} & set(loaded.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["process", ".", "--box", "1,2,3,4"], "for one video, and these are 2"),
        (["process", "a.mp4", "--truth", "nothing.csv"], "nothing.csv: no such file"),
        (["process", "a.mp4", "--path-pattern", "{cours}"], "use {course}"),
        (["process", "http://me:hush@127.0.0.1/a.mp4"], "cannot read http:// addresses; give"),
        (["nightly"], "set LECTRACK_RECORDINGS"),
        (["schedule", "."], "prefect server start"),
        (["worker"], "prefect server start"),
        (["retry", "c.mp4"], "there is no video c.mp4"),
        (["delete", "c.mp4"], "there is no video c.mp4"),
        (["jobs", "--state", "lost"], "one of queued, running, done, failed"),
    ],
)
def test_bad_input_gets_one_line(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        record(tmp_path / f"{name}.mp4")
    status, _, err = run(*arguments)
    assert (status, err.count("\n")) == (1, 1)
    assert message in err


def test_a_child_process_gets_the_same_settings_in_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {"timezone": ZoneInfo("Asia/Tokyo"), "day_first": False, "s3_secret_key": "hush"}
    os.environ.update(environment(load_settings(rooms=Path("r.toml"), store_url="out", **given)))
    monkeypatch.chdir("/")
    settings = load_settings()
    assert settings == load_settings(
        rooms=tmp_path / "r.toml", store_url=f"{tmp_path}/out", **given
    )


def test_fetch_fills_a_folder_that_serves_without_the_network(run, tmp_path, monkeypatch):
    def download(name, file, revision, local_dir):
        assert len(revision) == 40
        local_dir.mkdir(parents=True, exist_ok=True)
        (local_dir / file).touch()
        return local_dir / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert run("fetch", tmp_path / "models")[0] == 0
    assert hub.hub_folder(load_settings().detector, tmp_path / "models").is_dir()


def test_doctor_names_each_fault_and_its_remedy(run, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    nobody = f"127.0.0.1:{free_port()}"
    monkeypatch.setitem(sys.modules, "cv2", None)
    monkeypatch.setenv("LECTRACK_DEVICE", "cpu")
    monkeypatch.setenv("LECTRACK_MODELS", str(tmp_path))
    monkeypatch.setenv("LECTRACK_DETECTOR", "not/fetched")
    monkeypatch.setenv("LECTRACK_DATABASE_URL", f"postgresql://me:hush@{nobody}/x")
    monkeypatch.setenv("LECTRACK_STORE_URL", str(tmp_path / "file"))
    monkeypatch.setenv("PREFECT_API_URL", f"http://{nobody}/api")
    status, out, _ = run("doctor")
    faults = [line.split()[1] for line in out.splitlines() if line.startswith("FAULT")]
    assert (status, faults) == (1, ["OpenCV", "models", "database", "store", "Prefect"])
    assert all(remedy in out for remedy in ("libGL", "lectrack fetch", "prefect server start"))
    assert "hush" not in out


def test_the_version(run):
    assert run("--version") == (0, f"lectrack {__version__}\n", "")


def test_doctor_outlives_any_error_of_a_model(run, monkeypatch):
    monkeypatch.setattr("lectrack.api.check_models", lambda _: 1 / 0)
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{free_port()}/api")
    status, out, _ = run("doctor")
    assert (status, "FAULT  models" in out, "ok     store" in out) == (1, True, True)


def test_prefects_profile_names_the_server(tmp_path, monkeypatch):
    url = f"http://127.0.0.1:{free_port()}/api"
    (tmp_path / "profiles.toml").write_text(
        f'active = "campus"\n[profiles.campus]\nPREFECT_API_URL = "{url}"\n'
    )
    monkeypatch.delenv("PREFECT_PROFILES_PATH")
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    assert f"cannot use the Prefect server {url}" in lectrack("worker").stderr
    monkeypatch.setenv("PREFECT_PROFILE", "ephemeral")
    assert own_server() is None


@pytest.mark.parametrize(("before", "after"), [(0o755, 0o700), (0o2775, 0o2770)])
def test_a_home_that_exists_is_closed_to_other_users(run, before, after):
    (home := load_settings().home).mkdir()
    home.chmod(before)
    assert (run("jobs")[0], home.stat().st_mode & 0o7777) == (0, after)


def test_a_folder_of_everybodys_is_no_home(run):
    (home := load_settings().home).mkdir()
    home.chmod(0o1777)
    assert "a new folder inside it" in run("jobs")[2]
    assert home.stat().st_mode & 0o7777 == 0o1777
