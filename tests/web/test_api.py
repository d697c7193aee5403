import io
from urllib.parse import quote

import pytest
from PIL import Image

from lectrack.web.api import answers
from tests.queries.lectures import LEFT, STILL, TEACHER, add_lecture, film
from tests.storage.rows import job_of


def rows(client, path):
    return client.get(f"/api/{path}").raise_for_status().json()["rows"]


def prepared(client, video_id):
    while not (playback := client.post(f"/api/videos/{video_id}/playback").json())["ready"]:
        pass
    return playback


def test_it_answers_as_python_does(client, library):
    client.put("/api/room?name=Hall", json=LEFT.model_dump()).raise_for_status()
    hall, lecture = library.select(room="Hall"), library.lecture("a")
    for path, ask in {
        "videos?room=Hall&order=name": lambda: hall.videos("name"),
        "summaries?room=Hall": hall.summaries,
        "trends?room=Hall&by=week": lambda: hall.trends("week"),
        "absences?room=Hall&longer_than=3": lambda: hall.absences(3),
        "zones?room=Hall": hall.zones,
        "zone-trends?room=Hall&by=teacher": lambda: hall.zone_trends("teacher"),
        "heat?room=Hall": hall.heat,
        "rooms": library.rooms,
        "videos/a/trajectory": lecture.trajectory,
        "videos/a/positions?start=5&end=30&every=2": lambda: lecture.positions(5, 30, 2),
        "videos/a/moves": lecture.moves,
    }.items():
        answer = client.get(f"/api/{path}{'&' if '?' in path else '?'}format=csv")
        ask().write(expected := io.BytesIO(), "csv")
        assert answer.content == expected.getvalue(), path
        assert len(rows(client, path)) == len(ask()) > 0
    assert client.get("/api/videos/a/position?at=11").json()["zones"] == "left"
    assert client.get("/api/overview").json()["jobs"]["failed"] == 1


def test_lists_are_paged_and_files_never_cut_short(client, monkeypatch):
    assert client.get("/api/videos?limit=3").json()["more"] is True
    assert [row["video"] for row in rows(client, "videos?limit=3&offset=3")] == ["a"]
    monkeypatch.setattr(answers, "MAX_ROWS", 3)
    for path in ("videos?format=csv", "videos/a/trajectory"):
        assert "more than 3 rows" in client.get(f"/api/{path}").json()["detail"]


def test_refusals(client):
    for path, (status, cause) in {
        "videos?limit=50001": (422, "limit"),
        "videos?since=soon": (422, "since"),
        "videos?search=%00": (422, "search"),
        "videos/a/position?at=61": (422, "outside"),
        "videos/a/trajectory?end=nan": (422, "must end after"),
        "videos/a/export?format=gif": (422, "choose from"),
        "videos/zz/trajectory": (404, "no such video"),
        "videos/a.mp4/video": (422, "id"),
        "videos/d/video": (404, "no track yet"),
        "videos/b/video": (404, "no longer there"),
        "videos/a/video?copy=true": (404, "no preview"),
    }.items():
        answer = client.get(f"/api/{path}")
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), path


def test_a_wrong_floor_is_refused_and_nothing_saved(client):
    floor = {"corners": [[0, 0], [1, 1], [1, 0], [0, 1]], "width": 1, "depth": 1}
    assert "four corners" in client.put("/api/room?name=Hall", json={"floor": floor}).text
    assert client.get("/api/room?name=Hall").json()["floor"] is None


def test_a_playable_recording_is_served_in_ranges(client, walker_video):
    assert prepared(client, "a")["copy"] is False
    part = client.get("/api/videos/a/video", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, walker_video.read_bytes()[10:20])


def test_any_other_gets_a_copy_that_goes_with_the_video(client, library, tmp_path):
    add_lecture(library.archive, "e", STILL, uri=str(film(STILL, tmp_path / "e.ts")))
    assert prepared(client, "e")["copy"] is True
    assert client.get("/api/videos/e/video?copy=true").content[4:8] == b"ftyp"
    picture = Image.open(io.BytesIO(client.get("/api/videos/e/still?at=3&width=160").content))
    assert picture.getpixel((112, 50)) == pytest.approx(TEACHER, abs=25)
    library.archive.delete("e")
    assert not list(library.archive.home.glob("local/e*"))


def test_a_file_that_has_taken_a_recordings_place_is_not_served(client, library, tmp_path):
    path = film(STILL, tmp_path / "e.mp4")
    add_lecture(library.archive, "e0e0e0", STILL, uri=str(path))
    assert client.get("/api/videos/e0e0e0/video").status_code == 200
    path.write_text("somebody's notes")
    assert "another recording" in client.get("/api/videos/e0e0e0/video").json()["detail"]


def test_a_name_stays_text_in_a_header(client, library):
    name = 'Übung "1"\r\nX-Injected: 1'
    add_lecture(library.archive, "e", STILL, name=f"{name}.mp4")
    answer = client.get("/api/videos/e/export?format=vtt")
    assert answer.text.startswith("WEBVTT")
    assert answer.headers["Content-Disposition"].endswith(f"''{quote(name)}.vtt")


def test_retries_and_corrections_call_for_a_worker(client, library, started):
    for path, body in {
        "retry": None,
        "videos/b/retry": None,
        "videos/a/sightings": {"time": 1, "x": 5, "y": 5},
        "videos/c/absences": {"start": 1, "end": 2},
    }.items():
        assert client.post(f"/api/{path}", json=body).status_code == 204
    assert {job_of(library.archive, video).state for video in "abcd"} == {"queued"}
    (correction,) = client.get("/api/videos/a/corrections").json()
    assert client.delete(f"/api/videos/a/corrections/{correction['id']}").status_code == 204
    assert len(started) == 5


def test_confirmed_truth_can_be_taken_out_and_put_back(client):
    client.post("/api/videos/a/confirmations", json={"start": 20, "end": 35})
    truth = client.get("/api/videos/a/truth").content
    assert client.put("/api/videos/a/truth", content=truth).status_code == 204
    found = {row["truth"]: (row["et"], row["covered"]) for row in rows(client, "accuracy")}
    assert found == {"file": (0, 0.25), "review": (0, 0.25)}

    refused = client.put("/api/videos/a/truth?name=mine.txt", content=b"1,2,3,4\n5,6,7,8\n")
    assert refused.json()["detail"].startswith("mine.txt: does not fit the video")
    assert len(rows(client, "accuracy")) == 2


def test_details_change_only_what_is_given(client):
    client.patch("/api/videos/a", json={"room": " Annex ", "teacher": ""})
    (row,) = rows(client, "videos?video=a")
    assert (row["course"], row["room"], row["teacher"]) == ("Physics", "Annex", None)
