"""Time queries, pages and commands on a catalog of 10,000 lectures.

    python benchmarks/catalog.py [--lectures N] [--home FOLDER]

Twenty scripted tracks of 45 to 120 minutes at 30 fps are published as real results, and their rows
are copied for the other lectures. Requests go over HTTP to `lectrack serve`.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from uuid import uuid4

import av
import httpx
import numpy as np
import psutil
import sqlalchemy as sa
from playwright.sync_api import sync_playwright

from lectrack.settings.web import Grant
from lectrack.storage.credentials import create_token

sys.path.insert(0, str(Path(__file__).parents[1]))

from lectrack.analytics import Floor
from lectrack.demo.lecture import make_lecture
from lectrack.queries import Library
from lectrack.settings import load_settings
from lectrack.storage import tables
from lectrack.storage.rooms import RoomProfile
from lectrack.storage.text import search_text, sort_key
from lectrack.trajectory import State
from tests.queries.lectures import add_lecture
from tests.scripts import Script
from tests.web.browser import FLAGS

TRACKS, ROOMS, COURSES, TEACHERS = 20, 40, 300, 200
LONGEST = "t0"
REPEATS = 20
FIRST_BOX = "() => document.querySelector('#box[data-frame]') && performance.now()"
LECTRACK = str(Path(sys.executable).with_name("lectrack"))
PROFILE = RoomProfile(
    zones={
        name: ((left, 0.7), (left + 0.3, 0.7), (left + 0.3, 0.98), (left, 0.98))
        for name, left in (("Lectern", 0.03), ("Board", 0.35), ("Screen", 0.67))
    },
    floor=Floor(((0.1, 0.72), (0.9, 0.72), (0.99, 0.96), (0.01, 0.96)), 8, 3),
)
ROOM = "(SELECT room FROM video WHERE id = video_id)"
INTO_THEIR_ROOMS = [
    f"UPDATE summary SET layout_key = replace(layout_key, 'Room 0', {ROOM}), setup = {ROOM}",
    f"UPDATE placement SET room = {ROOM}, setup = {ROOM}",
]
ACROSS = [
    "/api/videos",
    "/api/videos?course=Course {course}",
    "/api/videos?search=teacher {teacher}",
    "/api/videos?state=failed",
    "/api/videos?order=most_uncertain&offset=5000",
    "/api/summaries?room=Room {room}",
    "/api/absences?longer_than=30",
    "/api/absences?longer_than=10&course=Course {course}",
    "/api/absences?cause=out_of_view&room=Room {room}",
    "/api/zones?zone=Board",
    "/api/trends?by=course",
    "/api/trends?by=week",
    "/api/trends?by=teacher&by=week&course=Course {course}",
    "/api/report?teacher=Teacher {teacher}",
    "/api/zone-trends?by=room",
    "/api/heat?room=Room {room}",
    "/api/heat",
    "/api/rooms",
    "/api/accuracy",
    "/api/videos/t0/trajectory?start={start}&end={end}",
    "/api/videos/t0/positions?start={start}&end={end}",
    "/",
    "/library?page=200",
    "/trends",
    "/trends?teacher=Teacher {teacher}&by=lecture",
    "/room?name=Room {room}",
    "/lectures/t0",
    "/lectures/t0/review",
]
FOR_EVERY_ROLE = [
    "/api/videos",
    "/api/summaries",
    "/api/absences?longer_than=30",
    "/api/trends?by=course",
    "/api/trends?by=teacher",
    "/api/zone-trends?by=room",
    "/library",
    "/trends",
]
GRANTS = [
    Grant(role="administrator"),
    Grant(role="researcher", courses=("*",)),
    Grant(role="teacher", teacher="Teacher 3"),
]
COMMANDS = [
    "query t0 --from 600 --to 660 --format csv",
    "query t0 --format csv",
    "query t0",
    "report trends",
    "jobs",
]


def scripted_track(minutes, seed):
    rng, script = random.Random(seed), Script(y=0.85, fps=30, size=(960, 540))
    cutting = rng.uniform(0.05, 0.3)
    while sum(len(part[0]) for part in script.parts) < minutes * 60 * 30:
        script.stand(rng.uniform(3, 25), score=rng.choice([0.5] + [rng.uniform(0.8, 1)] * 30))
        script.walk(rng.uniform(2, 6), rng.betavariate(3, 3), rng.uniform(0.76, 0.93))
        if rng.random() < cutting + 0.1:
            cause = rng.choices([State.CUT, State.OUT_OF_VIEW, State.OCCLUDED], [8, 1, 1])[0]
            script.away(rng.uniform(1, 40 if cause is State.CUT else 15), cause)
    return script.done(jitter=0.001)


def long_video(path, seconds):
    """The demo's lecture, repeated without encoding it again."""
    short = make_lecture(path.with_name("short.mp4"), seconds=8).video
    with av.open(str(path), "w") as out:
        stream = None
        for start in range(0, seconds, 8):
            with av.open(str(short)) as source:
                stream = stream or out.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.size:
                        packet.pts = packet.dts = packet.pts + round(start / packet.time_base)
                        packet.stream = stream
                        out.mux(packet)


def fill(library, lectures):
    archive, rng = library.archive, random.Random(0)
    long_video(recording := archive.home / "long.mp4", 7300)
    for room in range(ROOMS):
        library.save_room(f"Room {room}", PROFILE)
    for n in range(TRACKS):
        track = scripted_track(rng.choice([45, 90]) if n else 120, n)
        file = {} if n else {"uri": str(recording)}
        add_lecture(archive, f"t{n}", track, room="Room 0", **file)
    copies = [
        {"id": f"{n:016x}", "source": f"t{n % TRACKS}", "course": rng.randrange(COURSES)}
        for n in range(lectures - TRACKS)
    ]
    videos = [
        {
            "id": copy["id"],
            "name": f"lecture-{n:05}.mp4",
            "uri": f"/nowhere/{n}.mp4",
            "course": f"Course {copy['course']}",
            "room": f"Room {copy['course'] % ROOMS}",
            "teacher": f"Teacher {copy['course'] % TEACHERS}",
            "recorded_at": datetime(2024, 2, 1, 8) + timedelta(rng.randrange(330), 3600 * (n % 9)),
        }
        for n, copy in enumerate(copies)
    ]
    for video in videos:
        names = [video[part] for part in ("name", "course", "room", "teacher")]
        video |= {"words": search_text(*names), "sort_name": sort_key(video["name"]), "dated": True}
    with archive.catalog.write() as session:
        connection = session.connection()
        connection.execute(sa.insert(tables.Video), videos)
        for name in (
            "job",
            "run",
            "placement",
            "summary",
            "heat_map",
            "zone_time",
            "event",
            "tracklet",
        ):
            columns = [f'"{column.name}"' for column in tables.SQLModel.metadata.tables[name].c]
            values = [":id" if c in ('"id"', '"video_id"', '"run_id"') else c for c in columns]
            owner = "video_id = :source"
            if '"video_id"' not in columns:
                owner = f"run_id = (SELECT id FROM run WHERE {owner})"
            query = f"SELECT {', '.join(values)} FROM {name} WHERE {owner}"
            connection.execute(
                sa.text(f"INSERT INTO {name} ({', '.join(columns)}) {query}"), copies
            )
        for statement in INTO_THEIR_ROOMS:
            connection.exec_driver_sql(statement)
        failed = sa.update(tables.Job).where(tables.Job.video_id.like("%a5"))
        connection.execute(failed.values(state="failed", cause="the file is no longer there"))


@contextmanager
def served():
    with subprocess.Popen([LECTRACK, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().split()[4]
        finally:
            server.terminate()


def cpu_seconds():
    """Of the server and of the commands that have ended. It depends little on other load."""
    me = psutil.Process()
    return sum(me.cpu_times()[2:4]) + sum(sum(child.cpu_times()[:2]) for child in me.children())


def report(name, action, repeats):
    """The first call is not counted: it loads code."""
    action()
    times, before = [], cpu_seconds()
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    show(name, times, f"{(cpu_seconds() - before) * 1000 / repeats:.0f}")


def show(name, milliseconds, cpu=""):
    median, p95 = np.percentile(milliseconds, [50, 95])
    print(f"{median:8.0f} {p95:8.0f} {cpu:>8}  {name}", flush=True)


def measure(link, tokens):
    address = link.partition("/?")[0]
    rng = random.Random(1)

    def fetch(path):
        start, names = rng.randrange(7000), {"course": COURSES, "room": ROOMS, "teacher": TEACHERS}
        chosen = {name: rng.randrange(count) for name, count in names.items()}
        client.get(path.format(start=start, end=start + 60, **chosen)).raise_for_status()

    print(f"{'p50 ms':>8} {'p95 ms':>8} {'CPU ms':>8}")
    for role, token in tokens.items():
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=address, timeout=60, headers=headers) as client:
            for path in ACROSS if role == "administrator" else FOR_EVERY_ROLE:
                report(f"{role}: {path}", lambda path=path: fetch(path), REPEATS)
    for command in COMMANDS:
        words = [LECTRACK, *command.split()]
        report(f"lectrack {command}", lambda w=words: subprocess.check_output(w), 5)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page, loaded, boxed = browser.new_page(), [], []
        page.goto(link)
        for _ in range(11):
            page.goto(f"{address}/library")
            page.goto(f"{address}/lectures/{LONGEST}")
            boxed.append(page.wait_for_function(FIRST_BOX).json_value())
            loaded.append(page.evaluate("performance.getEntriesByType('navigation')[0].duration"))
    show("the two-hour lecture in Chromium, until the page has loaded", loaded[1:])
    show("the same, until the video shows its first box", boxed[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lectures", type=int, default=10_000)
    parser.add_argument("--home", type=Path, help="keep the catalog here, to use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LECTRACK_HOME"] = str(options.home or scratch)
        with Library(load_settings()) as library:
            if not library.select().count():
                fill(library, options.lectures)
            print(f"{library.select().count():,} lectures; load average {os.getloadavg()[0]:.1f}")
            tokens = {
                it.role: create_token(library.archive.catalog, uuid4().hex, it) for it in GRANTS
            }
        with served() as link:
            measure(link, tokens)


if __name__ == "__main__":
    main()
