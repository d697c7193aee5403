import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lectrack.geometry import Box
from lectrack.tracking.identity.segments import split
from lectrack.tracking.presenters.roles import role_cues
from lectrack.tracking.shots.timeline import Timeline
from tests.tracking.cast import CLOSE_UP, STANDING, Cast, clothes, seat

LOOKS = [clothes() for _ in range(6)]
SMALL = Box(0.5, 0.4, 0.04, 0.12)


def audience(cast, count=4, height=0.13):
    for number in range(count):
        cast.add("seated", LOOKS[number + 1], 0, cast.seconds, seat(number, height), walks=False)
    return cast


@pytest.mark.parametrize(
    ("box", "walks"),
    [
        (STANDING, True),
        (STANDING, False),
        (SMALL, True),
        (SMALL, False),
        (CLOSE_UP, False),
        (seat(5, 0.2), False),
    ],
    ids=["walking", "standing", "far", "far and on the spot", "talking head", "in a corner"],
)
def test_somebody_alone_presents_however_they_are_framed(box, walks):
    choice = Cast(60).add("t", LOOKS[0], 0, 60, box, walks=walks).decide()
    assert choice.presenters[0]
    assert choice.confidence > 0.8


@pytest.mark.parametrize("count", [1, 4])
def test_a_standing_presenter_beats_larger_listeners_who_are_in_view_for_longer(count):
    cast = Cast(60).add("t", LOOKS[0], 15, 60, Box(0.7, 0.2, 0.07, 0.2), walks=False)
    assert audience(cast, count, 0.3).tracked() == [0]


def test_half_a_body_at_a_lectern_beyond_the_audience_presents():
    cast = Cast(60).add("t", LOOKS[0], 0, 60, Box(0.7, 0.2, 0.08, 0.1), walks=False)
    assert audience(cast).tracked() == [0]


def test_a_listener_who_stood_out_for_a_moment_does_not_present():
    cast = audience(Cast(60), count=3)
    for listener in cast.tracklets:
        listener.coasted_seconds = listener.seconds
        listener.motions[1:] = [it._replace(deformation=None) for it in listener.motions[1:]]
    cast.tracklets[0].coasted_seconds -= 3
    segments = split(cast.tracklets, Timeline(last=299))
    rigid = role_cues(segments, Timeline(last=299), np.arange(300) / 5)["rigid"]
    assert rigid == pytest.approx([0.4, 0.5, 0.5], abs=0.02)
    assert cast.tracked() == []


def test_a_film_above_the_teacher_is_not_the_teacher():
    cast = (
        Cast(60)
        .add("t", LOOKS[0], 20, 60, SMALL)
        .add("film", LOOKS[1], 0, 60, Box(0.3, 0.03, 0.15, 0.3))
    )
    assert cast.tracked() == [0]


@pytest.mark.parametrize(
    "cast",
    [
        Cast(60),
        audience(Cast(60)),
        Cast(60).add("picture", LOOKS[0], 0, 60, CLOSE_UP, alive=False),
        Cast(3600).add("cleaner", LOOKS[0], 100, 104),
    ],
    ids=["empty", "seated people", "a picture", "a passer-by"],
)
def test_no_teacher_is_a_verdict_with_a_confidence(cast):
    choice = cast.decide()
    assert not choice.presenters[0]
    assert choice.confidence > 0.8


def test_a_close_choice_scores_low_until_both_are_asked_for():
    cast = Cast(220).add("a", LOOKS[0], 0, 95).add("b", LOOKS[1], 110, 220)
    one, two = cast.decide(), cast.decide(2)
    assert max(one.presenters[0].values()) < 0.7
    assert one.possible_misses == ((0, 94.8),)
    assert one.other_seconds == pytest.approx(95, abs=1)
    assert [cast.tracked(number, count=2) for number in (1, 2)] == [[1], [0]]
    assert (two.confidence > 0.95, two.other_seconds) == (True, 0)


def test_a_click_adds_a_second_look_or_replaces_the_first():
    cast = (
        Cast(450)
        .add("t", LOOKS[0], 0, 300)
        .add("t", LOOKS[1], 310, 360)
        .add("t", LOOKS[1], 400, 450)
    )
    assert cast.tracked() == [0]
    assert cast.tracked(sightings=[(1, {})]) == [0, 1, 2]
    assert cast.tracked(sightings=[(1, {"replace": True})]) == [1, 2]


def test_a_click_on_somebody_seen_beside_the_choice_replaces_it():
    cast = Cast(100).add("s", LOOKS[0], 0, 80).add("s", LOOKS[0], 90, 100)
    assert cast.add("t", LOOKS[1], 0, 80, seat(0), walks=False).tracked(sightings=[(2, {})]) == [2]


def test_a_click_moves_a_segment_from_one_presenter_to_the_other():
    cast = (
        Cast(300)
        .add("a", LOOKS[0], 0, 100)
        .add("b", LOOKS[1], 110, 170)
        .add("b", LOOKS[0], 200, 230)
    )
    said = {"count": 2, "sightings": [(2, {"presenter": 2})]}
    assert (cast.tracked(1, **said), cast.tracked(2, **said)) == ([0], [1, 2])


def test_a_box_on_the_second_presenter_makes_them_the_first():
    cast = Cast(220).add("a", LOOKS[0], 0, 120).add("b", LOOKS[1], 130, 220)
    said = {"count": 2, "sightings": [(1, {"replace": True})]}
    assert (cast.tracked(1, **said), cast.tracked(2, **said)) == ([1], [0])


WARDROBE = {
    "teacher": [LOOKS[0], clothes(LOOKS[0], 0.1), LOOKS[1]],
    "student": [LOOKS[2], clothes(LOOKS[0], 0.06), LOOKS[3]],
}
visits = st.lists(
    st.tuples(
        st.sampled_from(list(WARDROBE)), st.integers(0, 2), st.integers(4, 45), st.integers(0, 10)
    ),
    min_size=2,
    max_size=8,
)


@settings(max_examples=40)
@given(visits, st.data())
def test_a_true_click_loses_none_of_the_teacher(drawn, data):
    cast, free = Cast(500), dict.fromkeys(WARDROBE, 0)
    for name, outfit, seconds, pause in [("teacher", 0, 20, 0), *drawn]:
        # A short pause lets a visit overlap the other person's.
        start = free[name] + 4 if pause < 3 else max(free.values()) + pause
        box = STANDING.moved(0.3 * (name == "student"), 0)
        cast.add(name, WARDROBE[name][outfit], start, start + seconds, box)
        free[name] = start + seconds
    own = set(cast.of("teacher"))
    clicks = data.draw(st.lists(st.sampled_from(sorted(own)), min_size=1, max_size=3))
    before = set(cast.tracked(sightings=[(number, {}) for number in clicks[:-1]]))
    after = set(cast.tracked(sightings=[(number, {}) for number in clicks]))
    assert set(clicks) <= after
    assert before & own <= after
    assert after - own <= before | set(cast.tracked(sightings=[(clicks[-1], {"replace": True})]))
