"""Every route, as each role and as nobody, gives nothing of a teacher whom they may not see."""

import io
import re
import zipfile
from datetime import timedelta
from itertools import product

import pyarrow.parquet as pq
import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from lectrack.formats.exports import save_track
from lectrack.queries import Library
from lectrack.queries.privacy import Privacy
from lectrack.queries.review import Review
from lectrack.storage import credentials
from lectrack.storage.names import CELL, update_video
from lectrack.storage.rooms import RoomProfile
from lectrack.storage.tables import Night, Video
from lectrack.web.app import create_app
from lectrack.web.identity import COOKIE
from lectrack.web.permissions import PERMISSIONS
from tests.queries.lectures import LEFT, STILL, add_lecture, film
from tests.scripts import Script
from tests.web.clients import ADDRESS, bearer

SECRETS = {"own": "alpha", "other": "zulu"}
"""Every name, path and id of a teacher's data holds their word."""
TRACK = Script(0.3, size=(64, 36)).stand(2).done()

PAGES = ["/", "/library", "/trends", "/accuracy", "/rooms", "/privacy", "/docs", "/openapi.json"]
OPEN = ["/health", "/sign-in", "/sign-in/callback", "/sign-in/password", "/signed-out"]
LISTS = [
    "videos",
    "summaries",
    "trends",
    "absences",
    "zones",
    "zone-trends",
    "heat",
    "accuracy",
    "report",
    "chart",
]
FILTERS = [
    "",
    "teacher=DR {word}",
    "course=course {word}",
    "room=Hall",
    "video={word}1",
    "search={word}",
    "cohort=cohort {word}",
    "state=failed",
]
VIDEO, CONSENT = "/api/videos/{id}", "label=teacher&name=Dr {word}"
REQUESTS = {
    **{("GET", path): [""] for path in (*PAGES, *OPEN, "/metrics", "/api/overview", "/api/rooms")},
    **{
        ("GET", path): FILTERS
        for path in ("/library", "/accuracy", *(f"/api/{it}" for it in LISTS))
    },
    **{
        ("GET", path): [*FILTERS, "by=teacher", "by=cohort", "by=room", "by=wrong"]
        for path in ("/trends", "/api/trends", "/api/zone-trends", "/api/chart")
    },
    ("GET", "/api/videos"): [*FILTERS, "format=csv", "format=parquet&order=name", "wrong=1"],
    ("GET", "/api/report"): [*FILTERS[:3], "format=zip", "video={word}1&format=zip"],
    ("GET", "/room"): ["name=Hall"],
    ("GET", "/api/room"): ["name=Hall"],
    ("GET", "/api/audit"): ["", "teacher=Dr {word}", "format=csv"],
    ("GET", "/api/teacher-data"): ["teacher=Dr {word}"],
    ("GET", "/api/consent"): ["", "list=opt-ins"],
    ("GET", "/api/consent/loss"): [CONSENT, "label=room&name=Hall"],
    **{("GET", f"/lectures/{{id}}{page}"): [""] for page in ("", "/review")},
    **{
        ("GET", f"{VIDEO}/{it}"): [""]
        for it in [
            "trajectory",
            "positions",
            "moves",
            "corrections",
            "truth",
            "truth/file",
            "still",
            "panorama",
        ]
    },
    ("GET", f"{VIDEO}/position"): ["at=1"],
    ("POST", f"{VIDEO}/playback"): [""],
    ("GET", f"{VIDEO}/video"): ["", "copy=true"],
    ("POST", f"{VIDEO}/export"): ["format=overlay"],
    ("GET", f"{VIDEO}/export"): [
        f"format={it}" for it in ("csv", "parquet", "cvat", "trackhd", "overlay")
    ],
    **{
        ("POST", f"{VIDEO}/{it}"): [""]
        for it in ("confirmations", "person", "sightings", "absences", "retry")
    },
    **{
        (method, f"{VIDEO}/{kind}/{{number}}"): [""]
        for method, kind in product(("DELETE", "POST"), ("corrections", "confirmations"))
    },
    ("PUT", f"{VIDEO}/teacher"): [""],
    ("PUT", f"{VIDEO}/truth"): [""],
    ("DELETE", f"{VIDEO}/truth/file"): [""],
    ("PATCH", VIDEO): [""],
    ("PUT", "/api/room"): ["name=Hall"],
    ("POST", "/api/retry"): [""],
    ("POST", "/api/work"): [""],
    ("DELETE", "/api/consent"): [f"list=opt-ins&{CONSENT}"],
    ("PUT", "/api/consent"): [f"list=exclusions&{CONSENT}"],
    ("POST", "/sign-out"): [""],
}
BODIES = {
    "confirmations": {"start": 0, "end": 0.5},
    "absences": {"start": 1.8, "end": 2},
    "person": {"time": 1, "x": 19, "y": 20},
    "sightings": {"time": 1, "x": 19, "y": 20},
    "teacher": {"teacher": None},
}


@pytest.fixture
def library(archive, tmp_path):
    """Two teachers share a room. Each has a lecture, one with no file, and one that failed."""
    with Library(archive.settings) as opened:
        opened.save_room("Hall", RoomProfile(zones=LEFT.zones))
        for word in SECRETS.values():
            about = {"teacher": f"Dr {word}", "course": f"Course {word}", "room": "Hall"}
            path = film(TRACK, tmp_path / f"{word}.mp4")
            add_lecture(archive, f"{word}1", TRACK, name=path.name, uri=str(path), **about)
            add_lecture(archive, f"{word}2", STILL, **about)
            add_lecture(archive, f"{word}3", **about)
            with archive.catalog.write() as session:
                update_video(
                    session, session.get(Video, f"{word}1"), {f"{CELL}cohort": f"Cohort {word}"}
                )
                session.add(
                    Night(problems=[f"{path}: odd"], finished_at=archive.catalog.now(session))
                )
            save_track(
                Script(0.6, size=(64, 36)).stand(2).done(), truth := tmp_path / f"{word}.txt"
            )
            opened.add_truth(lecture := opened.lecture(f"{word}1"), truth)
            Review(lecture).confirm(0, 1)
            Privacy(opened).opt_in("teacher", f"Dr {word}")
            opened.record("exported", "the track", lecture)
        opened.record("exported", "summaries", opened.select())
        yield opened


def all_bytes(answer):
    """Of the headers and the body, unpacked."""
    body = answer.content
    if zipfile.is_zipfile(io.BytesIO(body)):
        files = zipfile.ZipFile(io.BytesIO(body))
        body = b"".join(name.encode() + files.read(name) for name in files.namelist())
    elif body.startswith(b"PAR1"):
        body += repr(pq.read_table(io.BytesIO(body)).to_pylist()).encode()
    return (repr(answer.headers).encode() + body).lower()


def walk(client, word):
    """Each request about one teacher's data, with its answer."""
    for (method, route), queries in REQUESTS.items():
        for number, query in product("123" if "{id}" in route else "1", queries):
            path = route.format(id=word + number, number=1 + (word == "zulu"))
            body = None if method == "GET" else BODIES.get(route.rpartition("/")[2], {})
            query = query.format(word=word)
            yield (
                method,
                route,
                query,
                client.request(method, f"{path}?{query}", json=body, follow_redirects=False),
            )


def test_every_route_is_walked_and_says_which_right_it_needs(library):
    app = create_app(library)
    routes = [it for it in iter_route_contexts(app.routes) if it.path != "/static"]
    assert {(method, it.path) for it in routes for method in it.methods} == REQUESTS.keys()
    assert all(it.endpoint in PERMISSIONS for it in routes)


def test_a_new_route_is_closed(library):
    app = create_app(library)
    app.get("/api/new")(lambda: "secret")
    assert TestClient(app, ADDRESS, headers=bearer(library)).get("/api/new").status_code == 403


ROLES = {
    "teacher": {"role": "teacher", "teacher": "dr  ALPHA"},
    "researcher": {"role": "researcher", "courses": ["course alpha"], "columns": ["cohort"]},
    "researcher with video": {"role": "researcher", "courses": ["Course alpha"], "video": True},
    "monitor": {"role": "monitor"},
    "no role": None,
    "nobody": None,
}


@pytest.mark.parametrize("who", ROLES)
def test_nothing_of_the_other_teacher_comes_back(library, started, who, monkeypatch):
    monkeypatch.setattr("lectrack.web.identity.ways_in", lambda settings: {"oidc"})
    headers = bearer(library, **ROLES[who]) if ROLES[who] else {}
    if who == "no role":
        claims = {"user": "guest", "groups": [], "teacher": "Dr zulu"}
        session = credentials.issue(library.archive.catalog, "oidc", "guest", claims, timedelta(1))
        headers = {"Cookie": f"{COOKIE}={session}"}
    before = library.select(teacher="Dr zulu").videos().values
    with TestClient(create_app(library), ADDRESS, headers=headers) as client:
        for whose, word in reversed(SECRETS.items()):
            for method, route, query, answer in walk(client, word):
                seen, where = all_bytes(answer), (whose, method, route, query, answer.status_code)
                # A page may repeat the words that were typed into it, but not as we spell them.
                typed = whose == "other" and "zulu" in query and not route.startswith("/api/")
                assert b"zulu" not in seen or (
                    typed
                    and not re.search(
                        r"Dr zulu|Course zulu|Cohort zulu|zulu\.mp4|zulu[23]", answer.text
                    )
                ), where
                pictured = answer.headers.get("Content-Type", "").startswith(
                    ("image/jpeg", "video")
                )
                assert not pictured or (
                    whose == "own" and who in ("teacher", "researcher with video")
                ), where
                if whose == "other" and "{id}" in route:
                    assert answer.status_code in (401, 403, 404), where
                if who.startswith("researcher") and not (whose == "own" and "alpha" in query):
                    assert not re.search(rb"dr alpha|alpha\d?\.(mp4|txt)|/tmp|/nowhere", seen), (
                        where
                    )
                if who in ("monitor", "no role", "nobody"):
                    assert b"alpha" not in seen, where
                    assert answer.status_code in (401, 403) or route in (
                        *OPEN,
                        "/sign-out",
                        "/metrics",
                    ), where
    assert library.select(teacher="Dr zulu").videos().values == before
    assert library.room("Hall").zones and len(Review(library.lecture("zulu1")).confirmations()) == 1


def test_the_walk_would_notice(library, started):
    """As an administrator it meets the other's data on every route that has some."""
    with TestClient(create_app(library), ADDRESS, headers=bearer(library)) as client:
        answers = list(walk(client, "zulu"))
    assert len({route for _, route, _, it in answers if b"zulu" in all_bytes(it)}) > 20
    reached = {
        (method, route) for method, route, _, it in answers if it.status_code not in (401, 403)
    }
    assert reached == REQUESTS.keys()


def test_each_role_has_its_own_part(library, started):
    app = create_app(library)
    teacher, researcher = (
        TestClient(app, ADDRESS, headers=bearer(library, **ROLES[it]))
        for it in ("teacher", "researcher")
    )
    for client in (teacher, researcher):
        assert len(client.get("/api/videos").json()["rows"]) == 3
        assert client.get("/lectures/alpha1").status_code == 200
    assert teacher.get("/api/videos/alpha1/still").status_code == 200
    assert teacher.post("/api/videos/alpha1/absences", json=BODIES["absences"]).status_code == 204
    assert teacher.patch("/api/videos/alpha1", json={"teacher": "Dr zulu"}).status_code == 403

    (group,) = researcher.get("/api/trends?by=teacher").json()["rows"]
    assert (
        researcher.get(f"/api/summaries?teacher={group['teacher']}").json()["rows"][0]["teacher"]
        == group["teacher"]
    )
    assert b"dr alpha" not in all_bytes(researcher.get(f"/trends?teacher={group['teacher']}"))
    refusals = [researcher.get(f"/api/videos?teacher=Dr {word}") for word in SECRETS.values()]
    assert (refusals[0].status_code, refusals[0].text) == (422, refusals[1].text)


def test_a_teacher_reads_who_used_their_lectures(library, started):
    app = create_app(library)
    researcher = TestClient(
        app, ADDRESS, headers=bearer(library, "researcher", "study", courses=["*"], video=True)
    )
    for path in (
        "videos/alpha1/video",
        "videos/alpha1/video",
        "videos/zulu1/video",
        "summaries?format=csv",
    ):
        researcher.get(f"/api/{path}").raise_for_status()
    rows = (
        TestClient(app, ADDRESS, headers=bearer(library, **ROLES["teacher"]))
        .get("/api/audit")
        .json()["rows"]
    )
    assert [(it["action"], it["lecture"]) for it in rows if it["who"] == "study (token)"] == [
        ("exported", None),
        ("watched", "alpha.mp4"),
    ]
