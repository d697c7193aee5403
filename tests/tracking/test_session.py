import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lectrack.errors import InputError
from lectrack.geometry import Box
from lectrack.guidance import Absence, Guidance, Sighting
from lectrack.tracking.session import WINDOW_SECONDS
from lectrack.tracking.steps import Step
from lectrack.tracking.survey import FEWEST_FRAMES
from lectrack.trajectory import State
from tests.tracking.stage import (
    BLUE,
    GREEN,
    OFF_LEFT,
    OFF_RIGHT,
    RATE,
    RED,
    Actor,
    Colours,
    Stage,
    run,
    session,
    wrong_frames,
)

PACING = [(0, 60), (3, 200), (6, 80), (9, 220), (12, 100)]
TEACHER = Actor(RED, [(0, 100), (3, 200), (6, OFF_RIGHT), (14, OFF_RIGHT), (16, 200), (22, 80)])
STUDENT = Actor(GREEN, [(7, OFF_LEFT), (9, 120), (11, 140), (13, OFF_LEFT)])
SEATED = Actor(BLUE, [(0, 10)], top=152, height=28)
CLASS = Stage(22, [TEACHER, STUDENT, SEATED])


def states(trajectory):
    return [stretch.state for stretch in trajectory.stretches()]


def test_the_teacher_leaves_a_student_takes_the_board_and_the_teacher_returns():
    track, reports = run(CLASS)
    assert wrong_frames(track, CLASS, TEACHER) == []
    assert states(track) == [State.OBSERVED, State.OUT_OF_VIEW, State.OBSERVED]
    assert {State.OBSERVED, State.INTERPOLATED} <= set(track.state)
    story = [(report.step, report.outcome) for report in reports]
    after = [step for step, _ in story[story.index((Step.FOLLOW, "out of view")) + 1 :]]
    assert after[0] is Step.SEARCH
    assert after[-3:] == [Step.REIDENTIFY, Step.FOLLOW, Step.SETTLE]


def test_resuming_from_every_checkpoint_gives_the_same_track():
    checkpoint, result = None, None
    while result is None:
        with session(CLASS, checkpoint=checkpoint) as resumed:
            resumed.run_step()
            checkpoint, result = (
                resumed.checkpoint(),
                None if resumed.next_step else resumed.result(),
            )
    whole, _ = run(CLASS)
    np.testing.assert_array_equal(result.xywh, whole.xywh)
    np.testing.assert_array_equal(result.state, whole.state)


def test_cuts_fall_on_their_exact_frames():
    stage = Stage(12, [Actor(RED, PACING)], slides=(4.15, 7.05))
    track, _ = run(stage)
    (away,) = track.absences()
    assert (away.state, away.first, away.stop) == (State.CUT, 83, 141)
    assert np.flatnonzero(np.diff(track.shot)).tolist() == [82, 140]


def test_vanishing_in_mid_frame_is_occlusion_on_the_exact_frames():
    stage = Stage(12, [Actor(RED, PACING, unseen=(4.15, 7.05))])
    (away,) = run(stage)[0].absences()
    assert (away.state, away.first, away.stop) == (State.OCCLUDED, 83, 141)


def test_damage_is_a_gap_and_no_absence():
    track, _ = run(Stage(12, [Actor(RED, PACING)], damage=(4.15, 7.05)))
    assert [(gap.first, gap.stop) for gap in track.gaps()] == [(83, 141)]
    assert track.absences() == []


def test_a_pan_is_marked_and_is_no_cut():
    teacher = Actor(RED, [(0, 60), (3, 100), (6, 250), (9, 300)])
    stage = Stage(9, [teacher], pan=[(3, 0), (6, 120)])
    track, _ = run(stage)
    assert wrong_frames(track, stage, teacher) == []
    assert not track.shot.any()
    assert track.panning[3 * RATE + 4 : 6 * RATE - 4].all()
    assert not track.panning[: 2 * RATE].any()


def test_the_track_stays_on_the_teacher_through_a_crossing():
    teacher, student = Actor(RED, PACING), Actor(GREEN, [(3, OFF_LEFT), (8, OFF_RIGHT)])
    stage = Stage(12, [student, teacher])
    assert wrong_frames(run(stage)[0], stage, teacher) == []


def test_the_tracker_stands_in_where_the_detector_is_blind():
    teacher = Actor(RED, [(0, 30), (4, 150), (9, 160), (13, 260)])
    stage = Stage(13, [teacher])
    track, _ = run(stage, model=Colours(blind_in=(140, 200)))
    assert wrong_frames(track, stage, teacher) == []


@pytest.mark.parametrize("cast", [[], [SEATED], [Actor(RED, [(0, 100)], still=True)]])
def test_an_empty_room_a_seated_student_or_a_picture_is_no_teacher(cast):
    track, reports = run(Stage(12, cast))
    assert states(track) == [State.ABSENT]
    assert reports[-1].outcome == "no teacher"


def test_half_a_body_above_the_audience_is_a_teacher_at_a_lectern():
    teacher = Actor(RED, [(0, 200)], top=40, height=50)
    stage = Stage(12, [teacher, SEATED])
    assert wrong_frames(run(stage)[0], stage, teacher) == []


def test_a_small_teacher_in_a_short_clip_is_measured_on_every_frame():
    teacher = Actor(RED, PACING, height=70, unseen=(3, 6))
    stage = Stage(9, [teacher])
    track, _ = run(stage)
    assert wrong_frames(track, stage, teacher) == []
    assert np.mean(track.state[track.visible] == State.OBSERVED) > 0.95


def test_little_is_detected_while_nothing_moves():
    model = Colours()
    run(Stage(60, []), model=model)
    assert model.detections <= 2 * FEWEST_FRAMES + 60 / WINDOW_SECONDS + 1


@pytest.mark.parametrize("box", [STUDENT.box(10), Box(150, 100, 0, 0)], ids=["box", "click"])
def test_a_sighting_overrides_the_choice_and_covers_the_time_before_it(box):
    track, _ = run(CLASS, Guidance((Sighting(10, box),)))
    assert wrong_frames(track, CLASS, STUDENT) == []


def test_a_marked_absence_has_no_boxes():
    track, _ = run(Stage(12, [Actor(RED, PACING)]), Guidance(absences=(Absence(4, 6),)))
    assert [(s.state, s.start, s.end) for s in track.absences()] == [(State.ABSENT, 4, 6)]


@pytest.mark.parametrize("zone", ["stage", "ignore"])
def test_a_room_profile_guides_the_choice(zone):
    busy, calm = Actor(GREEN, [(0, 10), (3, 90), (6, 10), (9, 90)]), Actor(RED, [(0, 240)])
    stage = Stage(9, [busy, calm])
    left, right = (((x, 0), (x + 0.5, 0), (x + 0.5, 1), (x, 1)) for x in (0, 0.5))
    guidance = Guidance(stage=right) if zone == "stage" else Guidance(ignore=(left,))
    assert wrong_frames(run(stage)[0], stage, busy) == []
    assert wrong_frames(run(stage, guidance)[0], stage, calm) == []


@pytest.mark.parametrize(
    ("sighting", "cause"),
    [
        (Sighting(1, Box(400, 10, 40, 100)), "outside"),
        (Sighting(99, Box(10, 10, 40, 100)), "no frame at 99"),
        (Sighting(1, Box(300, 10, 0, 0)), "nobody was found"),
    ],
)
def test_a_sighting_that_cannot_hold_is_refused(sighting, cause):
    with pytest.raises(InputError, match=cause):
        run(CLASS, Guidance((sighting,)))


places = st.sampled_from([OFF_LEFT, 20, 100, 180, 260, OFF_RIGHT])
routes = st.lists(places, min_size=4, max_size=4).map(
    lambda xs: list(zip((0, 3, 6, 9), xs, strict=True))
)
spans = st.tuples(st.floats(0, 9), st.floats(0, 3)).map(lambda s: (s[0], s[0] + s[1]))


@settings(max_examples=12)
@given(st.floats(0.05, 9), routes, routes, spans)
def test_any_story_gives_a_sound_trajectory(seconds, first, second, slides):
    stage = Stage(seconds, [Actor(RED, first), Actor(GREEN, second)], slides=slides)
    track, reports = run(stage)
    assert len(track) == len(stage.info.times)
    np.testing.assert_array_equal(np.isfinite(track.xywh).all(axis=1), track.visible)
    boxes, scores = track.xywh[track.visible], track.score[track.visible]
    assert (boxes[:, :2] >= 0).all()
    assert (boxes[:, :2] + boxes[:, 2:] <= (track.width + 0.11, track.height + 0.11)).all()
    assert ((scores >= 0) & (scores <= 1)).all()
    assert (reports[0].step, reports[-1].step) == (Step.SURVEY, Step.SETTLE)
    if slides[1] - slides[0] > 0.25 and slides[0] < track.time[-1] - 0.25:
        assert not track.visible[(track.time >= slides[0]) & (track.time < slides[1])].any()
