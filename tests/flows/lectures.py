"""Scripted recordings, and ways to look at what became of them."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from sqlmodel import select

from lectrack.storage.archive import LANDMARKS
from lectrack.storage.tables import Event, Job, Run, Video


def customised(folder):
    """The variable that has every Python process run that folder's sitecustomize.py first."""
    folders = [str(Path(__file__).with_name(folder)), os.getenv("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


SCRIPTED = customised("scripted")
LECTRACK = [sys.executable, "-c", "from lectrack.cli import main; main()"]
LONG_AGO = 1_700_000_000


def script(name, journal, plan="fsrf", pause=0.0, faults=None):
    """In `plan`, f is a minute of following, s of searching and r of re-identifying.

    `faults` maps a step's number to "crash", "kill", "hang", "move" or "bug", each of which may
    end in " once".
    """
    fields = {"name": name, "plan": plan, "pause": pause, "faults": faults or {}}
    return json.dumps({**fields, "journal": str(journal)})


def record(path, text=None, **options):
    """A recording that was finished long ago. Its steps are noted in `journal`, beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        script(path.stem, path.with_name("journal"), **options) if text is None else text
    )
    os.utime(path, (LONG_AGO, LONG_AGO))
    return path


def steps_taken(folder):
    """The name, step number and process id of each step that began."""
    journal = folder / "journal"
    lines = journal.read_text().splitlines() if journal.exists() else []
    return [(name, int(step), int(pid)) for name, step, pid in map(str.split, lines)]


def jobs(archive):
    with archive.catalog.read() as session:
        return dict(session.exec(select(Video.name, Job).join(Job)).all())


def events(archive):
    """Each video's absences."""
    rows = select(Video.name, Event).select_from(Video).join(Run).join(Event).order_by(Event.first)
    found = {}
    with archive.catalog.read() as session:
        for name, event in session.exec(rows):
            found.setdefault(name, []).append((event.cause, event.start, event.end))
    return found


def assert_consistent(archive):
    """Each result's object is there, and nothing else is: no checkpoint, draft or orphan."""
    with archive.catalog.read() as session:
        runs, every_job = session.exec(select(Run)).all(), session.exec(select(Job)).all()
    tracks = {run.track_key for run in runs}
    landmarks = {f"{key.rpartition('/')[0]}/{LANDMARKS}" for key in tracks}
    assert set(archive.store.keys("videos")) - landmarks == tracks
    assert {job.video_id for job in every_job if job.state == "done"} == {r.video_id for r in runs}
    assert not [job for job in every_job if job.lease or job.checkpoint_key]
    assert not list(archive.home.glob("attempts/*"))


def lectrack(*arguments, env=None):
    command = [*LECTRACK, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value
