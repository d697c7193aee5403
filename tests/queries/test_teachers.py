"""Lectures with several teachers, and names that are spelled in several ways."""

from dataclasses import replace

import pytest

from lectrack.errors import InputError
from lectrack.jobs.queue import JobQueue
from lectrack.queries.review import Review
from tests.queries.lectures import GUEST, PAIR, WALKER, add_lecture
from tests.storage.rows import finish, take

pytestmark = pytest.mark.usefixtures("any_catalog")


@pytest.fixture
def pair(library):
    add_lecture(library.archive, "e", PAIR, course="Drama")
    library.describe(library.by_id("e"), teacher=" ADA ;Cy")
    return library.by_id("e")


def own_figures(library):
    return {
        row.group: (row.lectures, row.in_view)
        for row in library.select(course="Drama").trends("teacher")
    }


def test_each_teacher_finds_the_lecture_and_has_its_figures_once_named(library, pair):
    assert (pair.video.teacher, library.names("teacher")) == ("Ada; Cy", ["Ada", "Bo", "Cy"])
    theirs = library.select(teacher="cy")
    assert [(row.video, row.in_view) for row in theirs.videos()] == [("e", None)]
    assert (len(theirs.summaries()), len(theirs.absences()), own_figures(library)) == (0, 0, {})
    assert theirs.summaries().notes[0].endswith("whose track is whose: 1")
    assert [row.lectures for row in library.select(course="Drama").trends()] == [1]

    Review(pair.presenter(2)).assign("Cy")
    assert (own_figures(library), theirs.trends().notes) == ({"Cy": (1, 0.6667)}, ())
    assert [(row.start, row.end) for row in theirs.absences()] == [(40, 60)]
    assert theirs.heat_grid().sum() == pytest.approx(40)
    assert library.select(teacher="Ada").trends()[0].lectures == 1
    with pytest.raises(InputError, match="not one of"):
        Review(pair).assign("Bo")


def test_a_teacher_keeps_their_track_when_the_presenters_are_numbered_anew(library, pair):
    Review(pair.presenter(2)).assign("Cy")
    for track, expected in [
        (replace(GUEST, co_presenters=(WALKER,)), {"Cy": (1, 0.6667)}),
        (WALKER, {}),
    ]:
        JobQueue(library.archive).retry("e")
        finish(library.archive, take(library.archive), track)
        assert own_figures(library) == expected


def test_names_that_differ_only_in_their_spelling_are_one(library):
    library.describe(library.by_id("d"), course="u\u0308BUNG\xa0 100 %")
    assert [row.course for row in library.select(course="ÜBUNG 100%").videos()] == [
        "Übung 100%"
    ] * 2


def test_a_time_that_is_only_the_files_is_marked(library):
    assert {row.dated for row in library.select().summaries()} == {False}
    assert library.select().trends("week").notes == (
        "Lectures dated only by when their file was modified: 3",
    )
