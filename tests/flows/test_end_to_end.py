"""The commands as separate processes, with no server set up."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from infra.services import free_port
from lectrack.flows.launch import start_working
from tests.flows.lectures import (
    LECTRACK,
    alive,
    assert_consistent,
    customised,
    events,
    jobs,
    lectrack,
    record,
    steps_taken,
    wait_for,
)

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "DO_NOT_TRACK"))]:
        if name != "PREFECT_PROFILES_PATH":
            monkeypatch.delenv(name)
    monkeypatch.delenv("CI", raising=False)  # Prefect keeps quiet there of its own accord.


@contextmanager
def started(*arguments, env=None, **options):
    command = [*LECTRACK, *map(str, arguments)]
    with psutil.Popen(
        command, env=os.environ | (env or {}), stderr=subprocess.PIPE, **options
    ) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def test_a_full_run_stores_the_track_that_track_gives_and_tells_nobody(tmp_path):
    from lectrack.demo.lecture import make_lecture

    lecture = make_lecture(tmp_path / "lecture.mp4", seconds=40)
    assert lectrack("track", lecture.video, "--out", tmp_path / "track.csv").returncode == 0

    log, port = tmp_path / "network.log", free_port()
    audited = customised("audited") | {"NETWORK_LOG": str(log)}
    done = lectrack("process", lecture.video, env=audited)
    assert (done.returncode, done.stderr, "ET" in done.stdout) == (0, "", True)
    video_id = json.loads(lectrack("jobs", "--json").stdout)[0]["id"]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120)

    def up():
        with suppress(httpx.TransportError):
            return client.get("/health")

    with started("serve", "--port", port, env=audited, stdout=subprocess.PIPE) as server, client:
        wait_for(up)
        assert client.get("/api/videos").status_code == 401
        client.get(server.stdout.readline().decode().split()[4])
        api = f"/api/videos/{video_id}"
        for page in ("/", "/library", "/trends", "/docs", f"/lectures/{video_id}", f"{api}/still"):
            assert client.get(page).status_code == 200
        assert client.get(f"{api}/export").content == (tmp_path / "track.csv").read_bytes()

    entries = [json.loads(line) for line in log.read_text().splitlines()]
    commands = " ".join(command for *_, command in entries)
    assert all(name in commands for name in ("jobs.isolation", "flows.server", "serve --port"))
    assert any(event == "connect" for event, *_ in entries)
    for event, address, prefect, command in entries:
        if event in ("bind", "look up"):
            assert address[0] in ("127.0.0.1", "::1", "localhost"), (event, address, command)
        elif event != "start":
            assert f"http://{address[0]}:{address[1]}/api" == prefect, (event, address, command)
    assert (Path(os.environ["LECTRACK_HOME"]) / "prefect" / "prefect.db").exists()


@pytest.mark.usefixtures("scripted")
def test_a_stopped_command_leaves_no_process_and_the_next_goes_on_from_there(archive, tmp_path):
    video = record(tmp_path / "a.mp4", plan="ffsrf" * 2, faults={3: "hang once", 7: "hang once"})
    for step, how in [(3, signal.SIGKILL), (7, signal.SIGINT)]:
        with started("process", video) as process:
            wait_for(lambda step=step: ("a", step) in [s[:2] for s in steps_taken(tmp_path)])
            children = process.children(recursive=True)
            process.send_signal(how)
            assert b"Traceback" not in process.communicate(timeout=120)[1]
        wait_for(lambda children=children: not any(map(alive, children)))
    assert jobs(archive)["a.mp4"].state == "queued"

    workers = [start_working(archive.settings) for _ in range(3)]
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    assert [step for _, step, _ in steps_taken(tmp_path)] == sorted([*range(12), 3, 7])
    assert [start for _, start, _ in events(archive)["a.mp4"]] == [120, 420]
    assert_consistent(archive)


@pytest.mark.usefixtures("scripted")
def test_a_night_ends_at_once_on_sigterm_and_outlives_prefects_database(archive, tmp_path):
    record(tmp_path / "a.mp4", faults={2: "hang once"})
    with started("nightly", tmp_path) as process:
        wait_for(lambda: len(steps_taken(tmp_path)) == 3)
        family = [process, *process.children(recursive=True)]  # In systemd's order.
        for each in family:
            each.terminate()
        assert b"trying again in" not in process.communicate(timeout=120)[1]
    wait_for(lambda: not any(map(alive, family)))
    assert jobs(archive)["a.mp4"].state == "queued"

    os.truncate(archive.home / "prefect" / "prefect.db", 10_000)
    assert "1 done, 0 failed" in lectrack("nightly", tmp_path).stdout
    (archive.home / "prefect" / "prefect.db").write_text("not a database " * 100)
    assert lectrack("delete", "a.mp4").returncode == 0


@pytest.mark.usefixtures("scripted")
def test_a_temporary_server_that_dies_is_told_and_not_waited_for(tmp_path, notifications):
    record(tmp_path / "a.mp4", pause=0.5)
    with started("nightly", tmp_path) as process:
        wait_for(lambda: steps_taken(tmp_path))
        next(it for it in process.children() if "lectrack.flows.server" in it.cmdline()).kill()
        assert b"Traceback" not in process.communicate(timeout=280)[1]
    assert process.returncode == 1
    assert "Prefect server stopped" in notifications.pop()["message"]


def test_serve_leaves_no_write_ahead_log_on_sigterm():
    home = Path(os.environ["LECTRACK_HOME"])
    with started("serve", "--port", port := free_port()) as process:
        wait_for(lambda: any(it.laddr.port == port for it in process.net_connections()))
        httpx.get(f"http://127.0.0.1:{port}/library", trust_env=False, timeout=120)
        assert (home / "catalog.db-wal").exists()
        process.terminate()
        assert process.wait(120) == 0
    assert not (home / "catalog.db-wal").exists()
