import re
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.jobs.queue import JobQueue
from lectrack.queries import Library
from lectrack.reports import charts, wording
from lectrack.storage.rooms import RoomProfile
from lectrack.storage.tables import Night, utc_now
from lectrack.trajectory import State
from tests.queries.lectures import LEFT, STILL, add_lecture
from tests.scripts import Script
from tests.storage.rows import take
from tests.web.clients import signed_in

LISTS = ["/", "/library", "/trends", "/rooms", "/accuracy"]
NASTY = "\"'><script>alert(1)</script>{{7*7}}&/../"


def text(client, path):
    page = client.get(path).raise_for_status().text
    return " ".join(re.sub(r"<[^>]*>", " ", page).split())


def test_an_empty_archive_says_what_to_do():
    with Library() as library:
        client = signed_in(library)
        for path in LISTS:
            assert 'class="card empty"' in client.get(path).text, path


def test_the_overview(client, library):
    with library.archive.catalog.write() as session:
        session.add(Night(finished_at=utc_now(), found=4, done=3, failed=1, problems=["no disk"]))
    page = text(client, "/")
    for said in (
        "d.mp4 Physics Hall 2 Apr 2024, 10:15 (file time) In /nowhere The file is empty. Retry",
        "Done 3 Failed 1 No disk.",
        "3 lectures, 1 min",
    ):
        assert said in page


def test_a_job_whose_worker_is_gone_can_be_started_again(client, library):
    JobQueue(library.archive).retry("a")
    assert "Start now" in text(client, "/")
    lease = take(library.archive)
    assert "Start now" not in text(client, "/") + text(client, "/lectures/a")
    JobQueue(library.archive).expire(lease)
    assert "Waiting for a worker. Start now" in text(client, "/lectures/a")


def test_the_library_is_searched_and_paged(client, library):
    for number in range(24):
        add_lecture(library.archive, f"e{number}")
    assert "1 lecture found" in text(client, "/library?search=übung&since=&state=")
    assert "No lecture matches" in text(client, "/library?search=nothing")
    assert 'href="?order=name&amp;page=2"' in client.get("/library?order=name").text
    assert text(client, "/library?page=2").count(".mp4") == 3


def test_a_lecture(client):
    page = text(client, "/lectures/a")
    for said in ("1 exit, 1 cut", "Left the picture 12 s 20%", "0.6 picture widths", "no truth"):
        assert said in page
    assert "The job failed. The file is empty." in text(client, "/lectures/d")


def test_lectures_with_no_teacher_or_one_frame(client, library):
    arrays = ("time", "state", "xywh", "score", "shot", "panning")
    add_lecture(library.archive, "e", Script().away(5, State.ABSENT).done(), room="Empty")
    add_lecture(library.archive, "f", replace(STILL, **{a: getattr(STILL, a)[:1] for a in arrays}))
    assert "No teacher was found" in text(client, "/lectures/e")
    for path in (*LISTS, "/lectures/e/review", "/lectures/f", "/room?name=Empty"):
        assert client.get(path).status_code == 200


@pytest.mark.parametrize(
    ("day", "period"), [("2024-05-01", "day"), ("2024-12-01", "week"), ("1970-01-01", "month")]
)
def test_trends_suit_the_span_of_dates(client, library, day, period):
    add_lecture(library.archive, "e", STILL, day)
    assert f"Exits an hour, by {period}" in text(client, "/trends?measure=exits_per_hour")
    assert "4 Mar 2024: 60.0" in text(
        client, "/trends?measure=exits_per_hour&teacher=Ada&by=lecture"
    )


def test_names_stay_text_and_nothing_comes_from_elsewhere(client, library):
    names = dict.fromkeys(("name", "course", "room", "teacher"), NASTY)
    library.save_room(NASTY, RoomProfile(zones={NASTY: LEFT.zones["left"]}))
    add_lecture(library.archive, "e", STILL, **names)
    add_lecture(library.archive, "f", **names)
    client.post("/api/videos/e/confirmations", json={"start": 0, "end": 5})
    pages = [*LISTS, "/room", "/lectures/e", "/lectures/e/review", "/lectures/f"]
    for path in pages:
        query = urlencode({"name" if path == "/room" else "search": NASTY})
        page = client.get(f"{path}?{query}").raise_for_status().text
        assert "&lt;script&gt;alert" in page and "<script>alert" not in page, path
        assert not re.search(r'(src|href)="(\w+:|//)| style=', page), path


def test_the_reference_lists_every_operation(client):
    page, spec = client.get("/docs").text, client.get("/openapi.json").json()
    assert page.count('class="operation"') == sum(map(len, spec["paths"].values())) > 25
    assert "https://" not in page and "in_view_seconds" in page


def test_errors_are_pages(client):
    answer = client.get("/lectures/nothing")
    assert (answer.status_code, "There is no such video." in answer.text) == (404, True)
    assert client.get("/library?page=0").status_code == 422


def test_wording():
    lengths = [wording.lasting(s) for s in (0, 1.26, 59.7, 61, 3599, 5400, 4e6, None)]
    assert lengths == ["0 s", "1.3 s", "1 min", "1 min 1 s", "1 h", "1 h 30 min", "1,111 h", "–"]
    assert [wording.percent(s) for s in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    assert wording.clock(3725.2) == "1:02:05"


@given(st.floats(1e-4, 1e7))
def test_a_scale_holds_its_highest_column(value):
    steps = charts.scale_steps(value)
    assert 3 <= len(steps) <= 6 and steps[-1] >= value * (1 - 1e-6)
