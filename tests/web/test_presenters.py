"""A lecture with two presenters, through every way of reading it."""

import io
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from lectrack.cli import app
from lectrack.errors import InputError
from lectrack.formats.exports import load_track, save_track
from lectrack.queries.review import Review
from lectrack.storage.corrections import guidance_for
from lectrack.trajectory import State
from tests.queries.lectures import PAIR, SIZE, STILL, WALKER, add_lecture
from tests.scripts import Script


@pytest.fixture
def pair(library):
    add_lecture(library.archive, "p", PAIR)
    return library.lecture("p")


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_files_hold_both(tmp_path, suffix):
    save_track(PAIR, tmp_path / f"a{suffix}")
    for found, saved in zip(
        load_track(tmp_path / f"a{suffix}").presenters, PAIR.presenters, strict=True
    ):
        np.testing.assert_allclose(found.xywh, saved.xywh, atol=0.051)


def test_a_track_file_with_a_presenter_missing_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("frame,time,x,y,w,h,presenter\n0,0,1,1,2,2,1\n0,0,1,1,2,2,3\n")
    with pytest.raises(InputError, match="numbered 1, 2"):
        load_track(tmp_path / "a.csv")


def test_rows_name_their_presenter_and_page_without_loss(pair):
    whole = list(pair.positions(every=20))
    assert [(row.presenter, row.feet_x) for row in whole[:4]] == [
        (1, 0.2),
        (2, 0.5),
        (1, 0.8),
        (2, 0.5),
    ]
    pages = [pair.positions(every=20, limit=3, offset=offset) for offset in (0, 3)]
    assert ([*pages[0], *pages[1]], pages[0].more, pages[1].more) == (whole, True, False)
    assert pair.presenter(2).position(45).state == "out_of_view"
    assert (pair.track.confidence, pair.track.other_seconds) == (0.8, 40)


def test_the_api_and_the_commands(pair, client):
    assert [
        r["presenter"] for r in client.get("/api/videos/p/trajectory?limit=3").json()["rows"]
    ] == [1, 2, 1]
    assert client.get("/api/videos/p/position?at=1&presenter=2").json()["feet_x"] == 0.5
    assert client.get("/api/videos/p/trajectory?presenter=3").status_code == 404
    mot = np.loadtxt(io.StringIO(client.get("/api/videos/p/export?format=mot").text), delimiter=",")
    assert np.bincount(mot[:, 1].astype(int)).tolist() == [0, WALKER.visible.sum(), 400]
    assert client.get("/api/videos/p/export?format=cvat").text.count("<track ") == 2
    lines = CliRunner().invoke(app, "query p --at 1 --format csv").stdout.splitlines()
    assert [line.rpartition(",")[2] for line in lines] == ["presenter", "1", "2"]
    assert "Somebody else held the front for 40 s" in client.get("/lectures/p?presenter=2").text


def test_a_correction_is_about_one_presenter(pair, client):
    click = {"time": 5, "x": 10, "y": 10, "replace": True}
    assert client.post("/api/videos/p/absences", json={"start": 1, "end": 9}).status_code == 204
    assert client.post("/api/videos/p/sightings?presenter=2", json=click).status_code == 204
    with pair.archive.catalog.read() as session:
        guidance = guidance_for(session, pair.video)
    assert [(it.presenter, it.replaces) for it in guidance.sightings] == [(2, True)]
    assert [it.presenter for it in guidance.absences] == [1]


def test_a_doubtful_verdict_of_no_teacher_is_the_most_uncertain(library):
    nobody = Script(size=SIZE).away(60, State.ABSENT).done()
    add_lecture(library.archive, "n", replace(nobody, confidence=0.55, possible_misses=((20, 30),)))
    check = Review(library.lecture("n")).checks()[0]
    assert (check.kind, check.start) == ("miss", 20)
    add_lecture(library.archive, "s", replace(STILL, confidence=0.99))
    assert [row.video for row in library.select().videos("most_uncertain")][:3] == ["n", "a", "s"]


def test_a_reviewer_says_whose_track_is_whose(client, library):
    add_lecture(library.archive, "pair", PAIR)
    client.patch("/api/videos/pair", json={"teacher": "Ada; Cy"}).raise_for_status()
    assert "whose track is whose: 1" in client.get("/trends?by=teacher").text
    assert "whose: 1" in client.get("/api/trends?teacher=Cy").json()["notes"][0]
    client.put("/api/videos/pair/teacher?presenter=2", json={"teacher": "Cy"}).raise_for_status()
    page = client.get("/lectures/pair?presenter=2").text
    assert ("Presenter 2: Cy" in page, "(file time)" in page) == (True, True)
    assert client.get("/api/trends?teacher=Cy").json()["rows"][0]["lectures"] == 1
