import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from lectrack.analytics import Floor, Layout, Zone, summarise
from lectrack.analytics.occupancy import heat_from_bytes
from lectrack.errors import InputError
from lectrack.settings.movement import MovementSettings
from lectrack.trajectory import State
from tests.scripts import Script

LEFT = Zone("left", ((0, 0), (0.5, 0), (0.5, 1), (0, 1)))
FLOOR = Floor(((0.3, 0.5), (0.7, 0.5), (0.9, 0.9), (0.1, 0.9)), width=8, depth=4)


def summary(script, *zones, floor=None, jitter=0.0):
    return summarise(script.done(jitter), Layout(zones, floor))


def test_time_is_split_by_cause():
    script = Script().away(4, State.ABSENT).stand(10).away(3).stand(5, score=0.4)
    script.away(20, State.CUT).stand(5).away(2, State.OCCLUDED).stand(5).away(1, State.DAMAGED)
    found = summary(script)
    assert (found.seconds, found.in_view_seconds, found.uncertain_seconds) == approx((55, 25, 5))
    assert (found.out_of_view_seconds, found.cut_seconds) == approx((3, 20))
    assert (found.occluded_seconds, found.absent_seconds) == approx((2, 4))
    assert found.damaged_seconds == approx(1)
    assert (found.exits, found.cuts, found.occlusions) == (1, 1, 1)


@pytest.mark.parametrize("fps", [5, 30])
@pytest.mark.parametrize("jitter", [0, 0.003])
def test_stops_and_transitions(fps, jitter):
    script = Script(fps=fps).stand(20).walk(6, 0.8).stand(30).walk(4, 0.4).stand(10)
    found = summary(script, jitter=jitter)
    assert (found.stops, found.transitions, found.unit) == (3, 2, "frame")
    assert found.distance == approx(1.0, abs=0.03 if jitter else 0.001)
    assert found.longest_stop_seconds == approx(30, abs=1.5)
    assert found.transition_seconds == approx(10, abs=2.5)


def test_a_short_pause_belongs_to_its_transition():
    found = summary(Script().stand(9).walk(3, 0.5).stand(2).walk(3, 0.8).stand(9))
    assert (found.stops, found.transitions, found.distance) == (2, 1, approx(0.6, abs=0.001))


def test_swaying_and_a_passer_by_do_not_end_a_stop():
    script = Script().stand(9).walk(1, 0.23).walk(1, 0.2).stand(9).away(1, State.OCCLUDED).stand(9)
    found = summary(script)
    assert (found.stops, found.distance, found.stop_seconds) == (1, 0, approx(30))


def test_a_cut_is_neither_an_exit_nor_a_walk_nor_a_new_visit():
    found = summary(Script().stand(10).away(1, State.CUT, back_at=0.4).stand(10), LEFT)
    assert (found.exits, found.distance, found.zones[0].visits) == (0, 0, 1)


def test_a_pan_is_not_walking_and_rules_out_metres():
    found = summary(Script().stand(10).walk(5, 0.8, panning=True).stand(10), floor=FLOOR)
    assert (found.distance, found.unit) == (0, "frame")
    assert (found.in_view_seconds, found.measured_seconds) == approx((25, 20))


def test_a_lull_in_a_pan_belongs_to_it():
    script = Script().stand(6).walk(2, 0.4, panning=True).walk(1, 0.5).walk(2, 0.7, panning=True)
    found = summary(script.stand(6))
    assert (found.distance, found.panning_seconds) == (0, approx(5))


def test_standing_briefly_before_an_absence_does_not_slow_a_transition():
    found = summary(Script().stand(4).walk(6, 0.8).stand(4).away(5))
    assert (found.stops, found.transition_seconds) == (0, approx(6, abs=1))


def test_time_and_visits_in_a_zone():
    script = Script().stand(10).walk(6, 0.8).stand(10).walk(6, 0.2).stand(4).away(5).stand(3)
    (left,) = summary(script, LEFT).zones
    assert (left.seconds, left.visits) == (approx(23, abs=0.2), 3)


def test_standing_on_the_border_of_a_zone_is_one_visit():
    assert summary(Script(0.499).stand(30), LEFT, jitter=0.003).zones[0].visits == 1


def test_a_teacher_cut_by_the_bottom_edge_is_in_a_zone_but_not_on_the_floor():
    found = summary(Script(y=1).stand(10), LEFT, floor=FLOOR)
    assert (found.zones[0].seconds, found.measured_seconds) == (approx(10), 0)


@pytest.mark.parametrize(("y", "left", "right"), [(0.5, 0.3, 0.7), (0.9, 0.1, 0.9)])
def test_metres_allow_for_perspective(y, left, right):
    found = summary(Script(left, y).stand(6).walk(8, right).stand(6), floor=FLOOR)
    assert (found.unit, found.distance) == ("m", approx(8, abs=0.01))


def test_floor_corners_map_to_the_rectangle_and_the_wall_to_nothing():
    mapped = FLOOR.metres(np.array([*FLOOR.corners, (0.5, 0.05), (0.5, 0.15)]))
    assert mapped[:4] == approx(np.array([(0, 0), (8, 0), (8, 4), (0, 4)]), abs=1e-9)
    assert np.isnan(mapped[4:]).all()


@pytest.mark.parametrize(
    "corners", [((0, 0), (1, 1), (1, 0), (0, 1)), ((0, 0), (0.5, 0), (1, 0), (0, 1)), ((0, 0),)]
)
def test_a_floor_that_is_no_rectangle_is_refused(corners):
    with pytest.raises(InputError, match="four corners"):
        Floor(corners, 1, 1)


def test_entropy_and_heat():
    script = Script(0.1)
    for place in (0.3, 0.6, 0.9, 0.9):
        script.stand(10).away(2, back_at=place)
    found = summary(script)
    assert found.entropy == approx(2)
    assert heat_from_bytes(found.heat)[14, [3, 9, 19, 28]] == approx([10] * 4)
    assert summary(Script().stand(5)).entropy == 0


def test_a_video_with_no_teacher():
    found = summary(Script().away(10, State.ABSENT), LEFT)
    assert (found.in_view_seconds, found.stops, found.entropy) == (0, 0, None)


def test_zones_that_cover_the_picture_hold_all_of_the_placed_time():
    right = Zone("right", ((0.5, 0), (1, 0), (1, 1), (0.5, 1)))
    found = summary(Script().stand(5).walk(1.5, 0.8, panning=True).stand(3), LEFT, right)
    assert sum(it.seconds for it in found.zones) == approx(found.placed_seconds) == approx(8)


def test_a_camera_that_moves_unregistered_gives_no_place_in_the_room():
    found = summary(Script().stand(10).walk(5, 0.8, panning=True).stand(10), LEFT)
    assert (found.placed_seconds, found.zones[0].seconds, found.entropy) == (0, 0, None)


def test_what_counts_as_a_stop_is_a_setting():
    track = Script().stand(9).walk(3, 0.5).stand(4).walk(3, 0.8).stand(9).done()
    rules = [
        MovementSettings(),
        MovementSettings(stop_seconds=2),
        MovementSettings(walking_speed=2),
    ]
    assert [summarise(track, Layout(rules=it)).stops for it in rules] == [2, 3, 1]


@given(st.lists(st.tuples(st.sampled_from(State), st.integers(1, 8), st.floats(0, 1)), min_size=1))
def test_the_parts_add_up(acts):
    script = Script()
    for state, seconds, x in acts:
        script.walk(seconds, x) if state <= State.INTERPOLATED else script.away(seconds, state)
    found = summary(script, LEFT)
    causes = ("in_view", "out_of_view", "occluded", "cut", "absent", "damaged")
    assert sum(getattr(found, f"{cause}_seconds") for cause in causes) == approx(found.seconds)
    assert heat_from_bytes(found.heat).sum() == approx(found.in_view_seconds, abs=1e-3)
    assert found.zones[0].seconds <= found.in_view_seconds + 1e-6
