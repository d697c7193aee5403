from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from lectrack.errors import InputError
from lectrack.formats.exports import save_track
from lectrack.geometry import Box
from lectrack.guidance import Absence, Sighting
from lectrack.jobs.publishing import Result, publish
from lectrack.jobs.queue import JobQueue
from lectrack.queries.errors import Conflict, NotFound
from lectrack.queries.review import Review
from lectrack.storage.corrections import guidance_for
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


def test_whole_visits_that_were_missed_count_one_by_one(library):
    missed = replace(WALKER, xywh=np.where((WALKER.time >= 38)[:, None], np.nan, WALKER.xywh))
    JobQueue(library.archive).retry("a")
    track_again(library, replace(missed, state=np.where(WALKER.time >= 38, 5, WALKER.state)))
    review(library).point_out(40, 96, 100)
    track_again(library, WALKER)
    for visit in ((38, 46), (50, 60)):
        review(library).confirm(*visit)
    assert accuracy(library)["uncorrected"][:3] == (2, 18, 18)
    assert [check.done for check in review(library).checks() if check.kind == "return"] == [
        True
    ] * 2
    assert review(library).corrections()[0].effect == {"added": 18, "removed": 0, "moved": 0}


def test_what_contradicts_a_correction_cannot_be_confirmed(library):
    review(library).mark_absent(4, 6)
    with pytest.raises(Conflict, match="marked absent"):
        review(library).confirm(0, 10)
    review(library).point_out(40, 250, 100)
    with pytest.raises(Conflict, match="wait for the new track"):
        review(library).confirm(50, 55)
    track_again(library, WALKER)
    with pytest.raises(Conflict, match="somebody else was pointed out"):
        review(library).confirm(38, 46)


def test_a_change_of_teacher_leaves_out_what_was_confirmed_of_the_other(library):
    for stretch in ((0, 5), (50, 60)):
        review(library).confirm(*stretch)
    review(library).point_out(20, 250, 100)
    review(library).point_out(40, 250, 100, replace=True)
    assert [it.time for it in guidance(library).sightings] == [40]
    track_again(library, RIGHT)
    said = review(library).statements()
    assert [said.contradiction(it) for it in said.confirmations] == [
        None,
        "the teacher has been changed since",
    ]
    assert accuracy(library)["current"] == (0, 0, 0, approx(5 / 60, abs=1e-4))


def test_a_removal_can_be_undone(library):
    review(library).confirm(0, 5)
    review(library).confirm(0, 5)
    (kept,) = review(library).confirmations()
    review(library).remove_confirmation(kept.id)
    with pytest.raises(NotFound):
        review(library).remove_confirmation(kept.id)
    review(library).remove_confirmation(kept.id, undo=True)
    assert accuracy(library)["current"][3] == approx(5 / 60, abs=1e-4)


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.xml"])
def test_our_own_track_is_no_truth(library, tmp_path, name):
    save_track(replace(WALKER, xywh=WALKER.xywh + 20), tmp_path / "real.txt")
    library.add_truth(library.lecture("a"), tmp_path / "real.txt")
    before = accuracy(library)
    save_track(WALKER, tmp_path / name)
    with pytest.raises(InputError, match="own track"):
        library.add_truth(library.lecture("a"), tmp_path / name)
    assert accuracy(library) == before != {}
    library.remove_truth(library.lecture("a"))
    assert accuracy(library) == {} and not library.archive.store.keys("videos/a/truth")
