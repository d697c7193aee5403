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
        monkeypatch.delenv(name)
    monkeypatch.delenv("CI", raising=False)  # Prefect keeps quiet there of its own accord.


@contextmanager
def started(*arguments, env=None):
    command = [*LECTRACK, *map(str, arguments)]
    with psutil.Popen(command, env=os.environ | (env or {}), stderr=subprocess.PIPE) as process:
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

    with started("serve", "--port", port, env=audited), client:
        wait_for(up)
        api = f"/api/videos/{video_id}"
        for page in ("/", "/library", "/trends", "/docs", f"/lectures/{video_id}", f"{api}/still"):
            assert client.get(page).status_code == 200
        assert client.get(f"{api}/export").content == (tmp_path / "track.csv").read_bytes()

    entries = [json.loads(line) for line in log.read_text().splitlines()]
    commands = " ".join(command for *_, command in entries)
    assert all(name in commands for name in ("tasks.isolation", "flows.server", "serve --port"))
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
