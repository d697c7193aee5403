"""What a released commit stored still opens. Each folder is named after its commit."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lectrack.jobs.requests import Request, submit
from lectrack.queries import Library
from lectrack.queries.review import Review
from lectrack.settings import load_settings
from lectrack.storage.corrections import guidance_for

RELEASED = Path(__file__).with_name("released")


def d2f3470():
    home = load_settings().home
    shutil.copytree(RELEASED / "d2f3470", home)
    (catalog := sqlite3.connect(home / "catalog.db")).executescript(
        (home / "catalog.sql").read_text()
    )
    return catalog


def test_the_demo_as_d2f3470_stored_it():
    d2f3470().close()
    with Library() as library:
        lecture, (row,) = library.lecture("demo.mp4"), library.select().videos("most_uncertain")
        assert (row.course, row.room, row.presenters, row.confidence) == (
            "Physics 1",
            "Hall A",
            1,
            None,
        )
        track = lecture.track
        assert (len(track), track.co_presenters, track.confidence) == (750, (), None)
        assert track.coverage == pytest.approx(0.6307, abs=1e-4)
        assert (len(library.select().absences()), library.select().heat_grid().any()) == (4, True)
        assert [zone.zone for zone in library.select().zones()] == ["board"]
        assert [(it.truth, it.track, it.et) for it in library.select().accuracy()] == [
            ("file", "current", 0), ("review", "current", 0), ("review", "uncorrected", 0),
        ]  # fmt: skip
        assert Review(lecture).truth().labelled.sum() == 125
        assert set(Review(lecture).scores()) == {"current", "uncorrected"}
        with library.archive.catalog.read() as session:
            guidance = guidance_for(session, lecture.video)
        assert [(it.time, it.replaces) for it in guidance.sightings] == [(6, True)]
        assert [(it.start, it.end) for it in guidance.absences] == [(26, 29)]


@pytest.mark.parametrize(
    ("tracker", "presenters", "again"),
    [("65a8b3e41f43", None, False), ("65a8b3e41f43", 2, True), ("retrained", None, True)],
)
def test_its_result_answers_the_same_request_with_the_same_weights(
    monkeypatch, tracker, presenters, again
):
    d2f3470().close()
    versions = {"detector": "facebook/detr-resnet-50 6844b18bce7a", "tracker": f"compact {tracker}"}
    monkeypatch.setattr("lectrack.models.loading.model_versions", lambda _: versions)
    with Library(load_settings(trsm_threshold=0.6, return_threshold=0.56)) as library:
        video_id = library.lecture("demo.mp4").video.id
        assert submit(library.archive, video_id, Request(presenters=presenters)) == again


def test_its_names_are_unified_and_our_own_exports_stop_counting():
    with closing(d2f3470()) as catalog, catalog:
        catalog.executemany(
            "INSERT INTO video (id, name, uri, course, room, teacher, recorded_at, dated, added_at)"
            " SELECT ?, ?, '/x', 'physics  1', 'HALL A', ?, recorded_at, 1, added_at"
            " FROM video LIMIT 1",
            [("b", "b.mp4", "Ada;Bo"), ("c", "c.mp4", "Ada"), ("d", "d.reframed.mp4", "ada")],
        )
    with Library() as library:
        assert (len(library.names("course")), library.names("room")) == (1, ["Hall A"])
        assert [row.teacher for row in library.select(teacher="Ada").videos("name")] == [
            "Ada; Bo",
            "Ada",
        ]
