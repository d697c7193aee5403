"""Charts, reports and downloads."""

import io
import re
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree

from typer.testing import CliRunner

from lectrack.cli import app
from lectrack.storage.rooms import RoomProfile
from tests.queries.lectures import LEFT, STILL, WALKER, add_lecture

NASTY = "<script>&\"'"


def file_name(answer):
    return unquote(answer.raise_for_status().headers["Content-Disposition"].rpartition("'")[2])


def test_what_is_not_understood_is_refused(client):
    for query in ("lecturer=Ada", "teacher=", "teacher=Ada&teacher=Bo", "since=", "Teacher=Ada"):
        for route in ("videos", "summaries", "trends", "heat", "report", "rooms"):
            assert client.get(f"/api/{route}?{query}").status_code == 422, (route, query)
    assert client.get("/library?lecturer=Ada").status_code == 422
    assert client.get("/library?teacher=Ada&room=").url.query == b"teacher=Ada"
    assert [it["video"] for it in client.get("/api/videos?teacher=-").json()["rows"]] == ["d"]


def test_error_pages_use_plain_words(client):
    for query, words in {
        "page=x": "The page number should be a whole number",
        "page=7": "There is no page 7; the last is page 1.",
        "since=yesterday": "From should be a date such as 2024-03-04.",
    }.items():
        assert words in client.get(f"/library?{query}").text


def test_a_chart_has_a_series_for_each_group_and_downloads_with_their_names(client):
    page = client.get("/trends?by=teacher&period=month").text
    assert (page.count('class="series"'), "Time in view, by month" in page) == (2, True)
    links = [it.replace("&amp;", "&") for it in re.findall(r'href="(/api/[^"]+)"', page)]
    answers = {link: client.get(link).raise_for_status().content for link in links}
    assert answers["/api/trends?by=teacher&by=month&format=csv"].startswith(b"group,teacher,month,")
    svg = ElementTree.fromstring(next(answers[it] for it in answers if "/chart" in it))
    assert {"Ada", "Bo"} <= set(svg.itertext())


def test_a_chart_keeps_to_the_largest_groups(client, library):
    for number in range(9):
        add_lecture(library.archive, f"n{number}", STILL, course=f"Course {number}")
    page = client.get("/trends").text
    assert page.count('class="series"') == 8 and "Physics, 4 Mar" in page


def test_a_report_stands_alone_and_keeps_names_as_text(client, library):
    library.save_room("Hall", RoomProfile(zones={NASTY: LEFT.zones["left"]}))
    add_lecture(
        library.archive, "e", WALKER, "2024-03-20", teacher="Ada", course=NASTY, room="Hall"
    )
    for query, figure in {
        "teacher=Ada": "in-view",
        "course=Physics": "in-view",
        "video=a": "timeline",
    }.items():
        files = zipfile.ZipFile(io.BytesIO(client.get(f"/api/report?{query}&format=zip").content))
        assert {f"{figure}.svg", "zones.svg", "heat-map.svg"} < set(files.namelist())
        for name in files.namelist()[1:]:
            assert ElementTree.fromstring(files.read(name)).tag.endswith("svg")
        page = files.read("report.html").decode()
        assert not re.search("<script|<link|<img|src=|href=", page) and "&lt;script&gt;" in page
    assert "b.mp4" not in client.get("/api/report?teacher=Ada").text
    hidden = client.get("/api/report?teacher=Ada&pseudonyms=true")
    assert not re.search(r"Ada|Physics|Hall|\.mp4", hidden.text + file_name(hidden))
    assert client.get("/api/report?teacher=Nobody").status_code == 422


def test_a_report_from_the_command_line(library, tmp_path):
    words = [
        "report",
        "page",
        "--course",
        "Physics",
        "--out",
        tmp_path / "r.html",
        "--figures",
        tmp_path,
    ]
    CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert (tmp_path / "in-view.svg").read_text() in (tmp_path / "r.html").read_text()
    table = CliRunner().invoke(
        app, "report trends --by teacher --by week --format csv --pseudonyms"
    )
    assert table.stdout.startswith("group,teacher,week,") and "Ada" not in table.stdout


def test_downloads_are_named_after_their_lecture(client):
    for path, name in {
        "videos/a/moves?format=csv": "a.moves.csv",
        "videos/a/positions?format=parquet": "a.positions.parquet",
        "absences?video=a&format=csv": "a.absences.csv",
        "report?video=a": "a.report.html",
    }.items():
        assert file_name(client.get(f"/api/{path}")) == name
    hidden = client.get("/api/videos/a/export?format=trackhd&pseudonyms=true")
    assert file_name(hidden).startswith("Lecture ") and "a.mp4" not in hidden.text


def test_a_room_has_a_picture_when_its_latest_recording_has_moved(client):
    for path in ("/rooms", "/room?name=Hall"):
        (picture,) = re.findall(r'src="(/api[^"]+)"', client.get(path).text)
        assert (
            picture.startswith("/api/videos/a/") and client.get(picture).content[:2] == b"\xff\xd8"
        )


def test_a_room_that_changed_since_it_was_read_is_not_overwritten(client):
    read = {"If-Match": client.get("/api/room?name=Hall").headers["ETag"]}
    assert (
        client.put("/api/room?name=Hall", json=LEFT.model_dump(), headers=read).status_code == 204
    )
    assert client.put("/api/room?name=Hall", json={}, headers=read).status_code == 409


def test_the_description_has_each_columns_meaning_and_unit(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert schemas["SummaryRow"]["properties"]["seconds"]["unit"] == "s"
    rows = [schema for name, schema in schemas.items() if name.endswith("Row")]
    assert all(column["description"] for schema in rows for column in schema["properties"].values())
