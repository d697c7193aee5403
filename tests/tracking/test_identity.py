from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.tracking.identity import paths
from lectrack.tracking.identity.segments import ALONE, AT_CROSSING, split
from lectrack.tracking.logistic import chance
from lectrack.tracking.shots.timeline import Timeline
from tests.tracking.cast import CLOSE_UP, RATE, STANDING, Cast, clothes, seat

TEACHER, STRANGER = clothes(), clothes()


def test_returns_are_joined_and_a_stranger_is_not():
    cast = Cast(200).add("t", TEACHER, 0, 50).add("s", STRANGER, 60, 90).add("t", TEACHER, 100, 200)
    assert cast.tracked() == [0, 2]


@pytest.mark.parametrize("unlike", [0.22, 0.25, 0.3, 1])
def test_a_look_alike_who_takes_turns_with_the_teacher_is_somebody_else(unlike):
    """Other visitors show that the front is shared, also if they are not very unlike."""
    twin, visitor, cast = clothes(TEACHER, 0.07), clothes(TEACHER, unlike), Cast(400)
    for start in (0, 130, 260):
        cast.add("t", TEACHER, start, start + 50).add("twin", twin, start + 60, start + 90)
        cast.add("s", visitor, start + 100, start + 120)
    assert cast.tracked() == cast.of("t")


@pytest.mark.parametrize("distance", [0.027, 0.028, 0.029])
def test_a_look_alike_does_not_join_along_with_the_teachers_first_return(distance):
    later, twin = clothes(TEACHER, 0.025), clothes(TEACHER, distance)
    cast = Cast(400).add("t", TEACHER, 0, 60).add("t", later, 130, 180).add("t", later, 260, 310)
    for start in (65, 195, 325):
        cast.add("twin", twin, start, start + 25).add("s", STRANGER, start + 35, start + 55)
    assert cast.tracked() == cast.of("t")


@pytest.mark.parametrize(("missed", "cost"), [(True, AT_CROSSING), (False, ALONE)])
def test_a_change_of_look_is_a_likely_exchange_only_after_going_unseen(missed, cost):
    before, after = Cast(40).add("a", TEACHER, 0, 18).add("b", STRANGER, 20, 40).tracklets
    before.misses += [before.last.frame] * missed
    before.points += after.points
    before.observations += after.observations
    assert split([before], Timeline(last=199))[1].entry_cost == cost


def test_a_teacher_whose_look_changes_in_view_is_not_their_own_look_alike():
    dimmed, cast = clothes(TEACHER, 0.024), Cast(400)
    cast.add("t", TEACHER, 0, 60).add("t", TEACHER, 100, 160).add("t", TEACHER, 200, 230)
    cast.add("t", dimmed, 230, 260).add("t", dimmed, 300, 340)
    bright, dim = cast.tracklets[2], cast.tracklets.pop(3)
    bright.crossings.append(bright.last.frame)
    bright.points += dim.points
    bright.observations += dim.observations
    cast.add("s", STRANGER, 70, 90).add("s", STRANGER, 170, 190)
    assert 4 in cast.tracked()


def test_two_like_returns_of_a_lone_teacher_do_not_cancel_each_other():
    turned = clothes(TEACHER, 0.07)
    cast = Cast(300).add("t", TEACHER, 0, 90).add("t", TEACHER, 100, 190)
    assert cast.add("t", turned, 200, 240).add("t", turned, 250, 290).tracked() == [0, 1, 2, 3]


def test_somebody_seen_beside_the_teacher_explains_a_look_alike_away():
    twin = clothes(TEACHER, 0.06)
    cast = Cast(200).add("t", TEACHER, 0, 120).add("twin", twin, 20, 50, STANDING.moved(0.3, 0))
    assert cast.add("twin", twin, 150, 180).tracked() == [0]


def test_a_look_alike_who_stood_beside_the_teacher_is_not_them_after_meeting_others():
    twin = clothes(TEACHER, 0.06)
    cast = Cast(200).add("t", TEACHER, 0, 120).add("twin", twin, 100, 170, STANDING.moved(0.3, 0))
    cast.tracklets[1].crossings += [125 * RATE, 140 * RATE, 155 * RATE]
    assert cast.tracked() == [0]


def test_another_camera_is_allowed_a_larger_change_but_not_a_guest_or_the_audience():
    cast = Cast(100, cuts=(40, 60, 70, 80)).add("t", TEACHER, 0, 40)
    cast.add("t", clothes(TEACHER, 0.25), 40, 60, CLOSE_UP, walks=False, camera=1)
    for number in range(4):
        cast.add("s", clothes(TEACHER, 0.3), 60, 70, seat(number), walks=False, camera=2)
    cast.add("guest", STRANGER, 70, 80, CLOSE_UP, camera=3).add("t", TEACHER, 80, 100)
    assert cast.tracked() == cast.of("t")


def test_a_lecture_of_two_hours_with_a_restless_audience():
    cast, students = Cast(7200), [clothes() for _ in range(6)]
    for start in range(0, 7200, 120):
        cast.add("t", TEACHER, start, start + 100).add("s", STRANGER, start + 105, start + 115)
        for number, look in enumerate(students):
            cast.add("seated", look, start, start + 110, seat(number), walks=False)
    assert cast.tracked() == cast.of("t")


spans = st.lists(
    st.tuples(st.integers(0, 12), st.integers(1, 4), st.floats(-4, 4)), min_size=1, max_size=5
)


@given(spans)
def test_membership_sums_over_every_path(drawn):
    cast = Cast(20)
    for start, length, _ in drawn:
        cast.add("a", TEACHER, start + 1, start + 1 + length)
    segments = split(cast.tracklets, Timeline(last=99))
    evidence = np.array([drawn[segment.tracklet.id][2] for segment in segments])
    odds, total = np.zeros(len(segments)), 1.0
    for size in range(1, len(segments) + 1):
        for path in combinations(range(len(segments)), size):
            if any(segments[a].last.frame >= segments[b].first.frame for a, b in pairwise(path)):
                continue
            own = (
                evidence[list(path)].sum()
                - segments[path[0]].entry_cost
                - segments[path[-1]].exit_cost
            )
            weight = np.exp(paths.SHARPNESS * own)
            for a, b in pairwise(path):
                costs = (
                    segments[a].exit_cost + segments[b].entry_cost,
                    segments[b].links.get(a, np.inf),
                )
                weight *= np.exp(-paths.SHARPNESS * np.array(costs)).sum()
            odds[list(path)] += weight
            total += weight
    expected = chance(np.log(odds / (total - odds + 1e-11 * total)) / paths.SHARPNESS)
    assert paths.membership(segments, evidence) == pytest.approx(expected, abs=2e-3)
