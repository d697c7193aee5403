from dataclasses import replace

import pytest
from pytest import approx

from lectrack.errors import InputError
from lectrack.geometry import Box
from lectrack.guidance import Absence, Sighting
from lectrack.jobs.publishing import Result, publish
from lectrack.jobs.queue import JobQueue
from lectrack.queries.errors import Conflict, NotFound
from lectrack.queries.review import Review
from lectrack.storage.rooms import guidance_for
from tests.queries.lectures import WALKER
from tests.storage.rows import job_of, take

pytestmark = pytest.mark.usefixtures("any_catalog")

RIGHT = replace(WALKER, xywh=WALKER.xywh + (WALKER.time >= 38)[:, None] * (150, 0, 0, 0))
"""The teacher comes back on the other side: until then it agrees with `WALKER`."""


def review(library):
    return Review(library.lecture("a"))


def guidance(library):
    with library.archive.catalog.read() as session:
        return guidance_for(session, library.lecture("a").video)


def track_again(library, track):
    archive = library.archive
    publish(archive, take(archive), Result(track, archive.settings, guidance(library), {}, 1.0))
    archive.tidy("a")


def accuracy(library):
    return {r.track: (r.et, r.ed, r.td, r.covered) for r in library.select("a").accuracy()}


def test_what_is_worth_a_look(library):
    review(library).confirm(36, 46)
    assert [(c.kind, c.start, c.end, c.done) for c in review(library).checks()] == [
        ("doubt", 38, 41, True),
        ("arrival", 0, 8, False),
        ("return", 36, 46, True),
        ("return", 48, 58, False),
        ("absence", 26, 34, False),
    ]


def test_corrections_queue_the_video_and_outlive_its_runs(library):
    review(library).point_out(40.04, 250, 100)
    review(library).mark_absent(52, 99)
    assert job_of(library.archive).state == "queued"
    track_again(library, RIGHT)
    assert guidance(library).sightings == (Sighting(40, Box(250, 100, 0, 0)),)
    assert guidance(library).absences == (Absence(52, approx(60)),)

    review(library).remove_correction(review(library).corrections()[0].id)
    assert (guidance(library).sightings, job_of(library.archive).state) == ((), "queued")


def test_confirmed_stretches_show_what_the_tracker_got_wrong(library):
    assert accuracy(library) == {}
    review(library).confirm(20, 30)
    review(library).point_out(40, 250, 100)
    track_again(library, RIGHT)
    review(library).confirm(36, 41)
    assert accuracy(library) == {"current": (0, 0, 0, 0.25), "uncorrected": (1, 3, 3, 0.25)}


def test_a_corrected_track_never_passes_for_the_uncorrected_one(library):
    review(library).point_out(40, 250, 100)
    track_again(library, RIGHT)
    review(library).confirm(38, 40)
    review(library).remove_correction(review(library).corrections()[0].id)
    review(library).point_out(41, 250, 100)
    assert accuracy(library)["uncorrected"][:2] == (1, 2)


def test_the_later_statement_holds(library):
    review(library).confirm(0, 10)
    assert accuracy(library)["current"][:2] == (0, 0)
    review(library).mark_absent(4, 6)
    assert accuracy(library)["current"][:2] == (1, 2)
    review(library).remove_correction(review(library).corrections()[0].id)
    assert list(accuracy(library)) == ["current"]
    review(library).remove_confirmation(review(library).confirmations()[0].id)
    assert accuracy(library) == {}


def test_a_track_that_was_not_seen_cannot_be_confirmed(library):
    seen = library.lecture("a").run.id
    JobQueue(library.archive).retry("a")
    track_again(library, RIGHT)
    with pytest.raises(Conflict, match="tracked again"):
        review(library).confirm(38, 41, seen)


def test_contradictions_and_nonsense_are_refused(library):
    review(library).mark_absent(10, 20)
    review(library).point_out(25, 9, 9)
    with pytest.raises(Conflict, match="marked absent"):
        review(library).point_out(15, 9, 9)
    with pytest.raises(Conflict, match="pointed out"):
        review(library).mark_absent(24, 26)
    with pytest.raises(InputError, match="outside the 320x180 frame"):
        review(library).point_out(1, 400, 9)
    with pytest.raises(InputError, match="must end after"):
        review(library).confirm(5, 5)
    with pytest.raises(NotFound):
        Review(library.lecture("b")).remove_correction(review(library).corrections()[0].id)
    assert len(review(library).corrections()) == 2


def test_deleting_a_video_takes_its_review_too(library):
    review(library).mark_absent(10, 20)
    library.archive.delete("a")
    assert library.archive.store.keys("videos/a") == []
