from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lectrack.errors import InputError
from lectrack.geometry import Box
from lectrack.guidance import Absence, Guidance, Sighting
from lectrack.tracking.steps import Step
from lectrack.trajectory import State
from lectrack.video import open_video
from tests.media import write_video
from tests.tracking.stage import (
    BLUE,
    GREEN,
    OFF_LEFT,
    OFF_RIGHT,
    RATE,
    RED,
    ROOM,
    WIDTH,
    Actor,
    Colours,
    Inset,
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
    assert after[-3:] == [Step.IDENTIFY, Step.CHOOSE, Step.REFINE]
    assert after[-5:-3] == [Step.REIDENTIFY, Step.FOLLOW]


def test_resuming_from_every_checkpoint_gives_the_same_track():
    checkpoint, result = None, None
    while result is None:
        with session(CLASS, checkpoint=checkpoint) as resumed:
            resumed.run_step()
            while resumed.next_step in (Step.CHOOSE, Step.REFINE):
                resumed.run_step()
            checkpoint = resumed.checkpoint()
            result = None if resumed.next_step else resumed.result()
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
    assert reports[-2].outcome == "no teacher"
    assert track.confidence > 0.8


def test_half_a_body_above_the_audience_is_a_teacher_at_a_lectern():
    teacher = Actor(RED, [(0, 200)], top=40, height=50)
    stage = Stage(12, [teacher, SEATED])
    assert wrong_frames(run(stage)[0], stage, teacher) == []


@pytest.mark.parametrize("every_frame", [False, True])
def test_every_frame_is_measured_only_when_asked(every_frame):
    teacher = Actor(RED, PACING, height=70, unseen=(3, 6))
    stage = Stage(9, [teacher])
    track, _ = run(stage, every_frame=every_frame)
    assert wrong_frames(track, stage, teacher) == []
    assert (np.mean(track.state[track.visible] == State.OBSERVED) > 0.9) == every_frame


class Loose(Colours):
    """Its detections are half as wide again, and its tracker may stray."""

    def __init__(self, strays):
        super().__init__()
        self.strays = strays

    def _detect(self, image):
        found = super()._detect(image)
        return replace(found, xywh=found.xywh + found.xywh[:, 2:3] * [-0.25, 0, 0.5, 0])

    def propose(self, image, around, first, latest):
        found = super().propose(image, around, first, latest)
        return replace(found, xywh=found.xywh + self.strays * np.array([90, 0, 0, 0]))


@pytest.mark.parametrize("strays", [False, True])
def test_a_hard_visit_gets_the_trackers_boxes_unless_it_strays(monkeypatch, strays):
    stage = Stage(6, [teacher := Actor(RED, PACING)])
    assert np.nanmedian(run(stage, model=Loose(strays))[0].xywh[:, 2]) == 60
    monkeypatch.setattr("lectrack.tracking.refine.tighten.HARD_RATE", 0)
    track, _ = run(stage, model=Loose(strays))
    assert np.nanmedian(track.xywh[:, 2]) == (60 if strays else 40)
    assert wrong_frames(track, stage, teacher) == []


def test_little_is_detected_while_nothing_moves():
    model = Colours()
    run(Stage(60, []), model=model)
    assert sum(model.batches) <= 8


def test_detections_that_are_sure_to_be_needed_are_asked_for_in_batches():
    run(Stage(9, [Actor(RED, PACING)], slides=(2, 3)), model=(model := Colours()))
    assert max(model.batches) > 1


def test_every_stage_reports_progress():
    shares, by_step = [0.0], {}
    with session(CLASS, progress=shares.append) as running:
        while step := running.next_step:
            running.run_step()
            by_step[step] = shares[-1]
    assert shares == sorted(shares)
    assert (
        0
        < by_step[Step.FOLLOW]
        < by_step[Step.IDENTIFY]
        < by_step[Step.CHOOSE]
        < by_step[Step.REFINE]
        == 1
    )


@pytest.mark.parametrize(
    "sighting", [Sighting(10, STUDENT.box(10)), Sighting(10, Box(150, 100, 0, 0), replace=True)]
)
def test_a_box_replaces_the_choice_and_covers_the_time_before_it(sighting):
    track, _ = run(CLASS, Guidance((sighting,)))
    assert wrong_frames(track, CLASS, STUDENT) == []


def test_a_click_joins_a_change_of_clothes_to_the_track():
    changed = Actor(GREEN, [(14, OFF_RIGHT), (16, 200), (19, 90), (22, 150)])
    stage = Stage(22, [Actor(RED, [*PACING[:3], (9, 220), (12, OFF_RIGHT)]), changed])
    before, _ = run(stage)
    after, _ = run(stage, Guidance((Sighting(19, Box(110, 100, 0, 0)),)))
    assert not before.visible[15 * RATE :].any()
    assert after.visible[15 * RATE :].all()
    np.testing.assert_array_equal(after.xywh[: 13 * RATE], before.xywh[: 13 * RATE])


def test_a_box_on_somebody_whom_the_detector_never_finds_is_followed_by_the_tracker():
    teacher = Actor(RED, [(0, 100), (12, 200)])
    stage = Stage(12, [teacher])
    track, _ = run(
        stage, Guidance((Sighting(6, teacher.box(6)),)), model=Colours(blind_in=(0, 999))
    )
    assert wrong_frames(track, stage, teacher) == []


def test_two_presenters_get_a_track_each_and_otherwise_only_a_mention():
    first = Actor(RED, [(0, 20), (6, 100), (12, 20)])
    second = Actor(GREEN, [(2, OFF_RIGHT), (4, 200), (8, 260), (12, 200)])
    stage = Stage(12, [second, first, SEATED])
    one, three = run(stage)[0], run(stage, presenters=3)[0]
    assert wrong_frames(one, stage, first) == []
    assert (one.co_presenters, one.other_seconds) == ((), pytest.approx(9.3, abs=0.7))
    assert one.confidence < 0.9
    for track, actor in zip(three.presenters, (first, second), strict=False):
        assert wrong_frames(track, stage, actor) == []
    assert (three.presenter(3).coverage, three.other_seconds) == (0, 0)


def test_slides_are_a_cut_before_the_teacher_appears_and_while_they_are_away():
    late = Stage(12, [Actor(RED, PACING)], slides=(0, 3))
    assert states(run(late)[0]) == [State.CUT, State.OBSERVED]
    away = run(Stage(22, [TEACHER], slides=(8, 12)))[0]
    assert states(away)[1:-1] == [State.OUT_OF_VIEW, State.CUT, State.ABSENT]


def test_a_title_with_a_photograph_is_a_cut_too():
    class Titled(Stage):
        def picture(self, frame):
            return (
                super().picture(frame)
                if frame >= 3 * RATE
                else np.dstack([ROOM[::-1, -WIDTH:]] * 3)
            )

    assert states(run(Titled(12, [Actor(RED, PACING)]))[0]) == [State.CUT, State.OBSERVED]


def test_somebody_frozen_in_the_picture_does_not_become_the_teacher():
    teacher = Actor(RED, [*PACING, (14, OFF_RIGHT)])
    stage = Stage(50, [teacher, Actor(GREEN, [(14, OFF_LEFT), (18, 200)])], freeze=(18, 50))
    assert not run(stage)[0].visible[15 * RATE :].any()


def test_a_frozen_camera_is_unknown_time():
    track, _ = run(Stage(18, [Actor(RED, [*PACING, (18, 200)])], freeze=(5, 12)))
    (gap,) = track.gaps()
    assert (gap.start, gap.end) == pytest.approx((5, 12), abs=0.25)
    assert track.absences() == []


def test_an_inset_has_exits_at_its_own_edge_and_no_cut_at_a_new_slide():
    teacher = Actor(RED, [(0, 200), (3, 100), (6, OFF_LEFT), (10, OFF_LEFT), (12, 100), (16, 200)])
    track, _ = run(Inset(16, [teacher]))
    assert states(track) == [State.OBSERVED, State.OUT_OF_VIEW, State.OBSERVED]
    assert not track.shot.any()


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
        (Sighting(1, Box(100, 50, 40, 100), presenter=0), "numbered from 1"),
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
    assert (reports[0].step, reports[-1].step) == (Step.SEARCH, Step.REFINE)
    assert 0 <= track.confidence <= 1
    if slides[1] - slides[0] > 0.25 and slides[0] < track.time[-1] - 0.25:
        assert not track.visible[(track.time >= slides[0]) & (track.time < slides[1])].any()


@settings(max_examples=6)
@given(st.floats(6.5, 13), st.floats(0.1, 7))
def test_a_true_absence_changes_nothing_outside_it(start, length):
    end = min(start + length, 13.9)
    before, after = run(CLASS)[0], run(CLASS, Guidance(absences=(Absence(start, end),)))[0]
    outside = (before.time < start - 0.001) | (before.time >= end)
    for name in ("state", "xywh", "score"):
        np.testing.assert_array_equal(getattr(after, name)[outside], getattr(before, name)[outside])


def test_a_resumed_run_gives_the_same_track_through_pyav(tmp_path):
    stage = Stage(22, [TEACHER, STUDENT], slides=(17, 19), pan=[(1, 0), (1.4, 60)])
    path = write_video(
        tmp_path / "a.mp4", [f.rgb() for f in stage.frames()], rate=RATE, options={"g": "50"}
    )
    checkpoints = []
    with session(open_video(path)) as running:
        while running.next_step:
            running.run_step()
            checkpoints.append(running.checkpoint())
        whole = running.result()
    assert whole.coverage > 0.4
    for checkpoint in checkpoints[1:-2:2]:
        resumed, _ = run(open_video(path), checkpoint=checkpoint)
        for name in ("state", "xywh", "score", "shot", "panning"):
            np.testing.assert_array_equal(getattr(resumed, name), getattr(whole, name))


def test_a_student_who_comes_in_by_the_door_that_the_teacher_left_by_is_not_tracked():
    teacher = Actor(RED, [(0, 60), (3, 200), (6, 80), (9, 150), (10, 150)], unseen=(10.4, 99))
    stage = Stage(17, [teacher, Actor(GREEN, [(12, 150), (17, 100)], unseen=(0, 11.4))])
    assert wrong_frames(run(stage)[0], stage, teacher) == []
