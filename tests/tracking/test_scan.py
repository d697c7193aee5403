from itertools import permutations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lectrack.geometry import Box, iou
from lectrack.models.base import Detections
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.identity.whitening import appearance_changes
from lectrack.tracking.scan.boundary import at_boundary
from lectrack.tracking.scan.deepsort import rejoin
from lectrack.tracking.scan.lighting import Lighting, relighting
from lectrack.tracking.scan.matching import match, mean_iou
from lectrack.tracking.scan.tracklet import Observation, Point, Tracklet
from lectrack.tracking.shots.samples import Sample
from lectrack.tracking.steps import Step
from lectrack.tracking.templates import TemplateTracker, blank
from tests.tracking.stage import (
    BLUE,
    GREEN,
    OFF_LEFT,
    RED,
    WIDTH,
    Actor,
    Colours,
    Stage,
    run,
    session,
    slide,
)

ASPECT = 9 / 16
FRAME = Box(0, 0, 1, ASPECT)


def test_an_edge_weighs_the_mean_iou_of_two_tracklets():
    still = np.array([[[0, 0, 2, 2], [0, 0, 2, 2]]])
    moving = np.array([[[0, 0, 2, 2], [1, 0, 2, 2]]])
    assert mean_iou(still, moving).item() == pytest.approx((1 + 1 / 3) / 2)


@given(arrays(float, (3, 4), elements=st.sampled_from([0, 0, 0.2, 0.5, 0.9])))
def test_the_matching_is_the_heaviest(weights):
    pairs = match(weights)
    assert len(set(pairs.values())) == len(pairs)
    assert all(weights[pair] > 0 for pair in pairs.items())
    best = max(weights[range(3), columns].sum() for columns in permutations(range(4), 3))
    assert sum(weights[pair] for pair in pairs.items()) == pytest.approx(best)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (Box(0.05, 0.1, 0.1, 0.3), True),
        (Box(0.85, 0.1, 0.1, 0.3), True),
        (Box(0.4, 0.1, 0.1, 0.3), False),
        (Box(0.4, 0.1, 0.2, ASPECT - 0.1), False),
        (Box(0.4, 0.4, 0.2, ASPECT - 0.4), True),
    ],
    ids=["left", "right", "middle", "cut off at the waist", "leaving by the bottom"],
)
def test_the_boundary_is_a_union_of_edges(box, expected):
    assert at_boundary(box, FRAME) is expected
    assert (
        at_boundary(box.scaled(0.4).moved(0.5, 0.3), FRAME.scaled(0.4).moved(0.5, 0.3)) is expected
    )


def test_blanking_keeps_the_candidate_alone():
    blanked = blank(np.full((10, 10, 3), 7, np.uint8), Box(-2, 3, 6, 4))
    assert (blanked[3:7, :4] == 7).all()
    assert blanked.sum() == 7 * 3 * 16


def test_only_a_reliable_result_replaces_the_latest_template():
    teacher, student = Actor(RED, [(0, 50)]), Actor(GREEN, [(0, 200)])
    image = Stage(1, [teacher, student]).picture(0)
    own, other = (actor.box(0).scaled(1 / WIDTH) for actor in (teacher, student))
    networks = TemplateTracker(Colours(), Colours(), TrackingSettings())
    templates = networks.enrol(image, own)
    assert not networks.update(templates, image, other)
    assert templates.latest is templates.first
    assert networks.update(templates, image, own)
    assert templates.latest is not templates.first
    assert (
        networks.backtrack(templates, image, own) > 0 > networks.backtrack(templates, image, other)
    )


def walker(number, start, colour, y=0.1):
    times = start + np.arange(6) / 5
    points = [Point(round(t * 30), t, Box(0.05 * t, y, 0.1, 0.3), 1, True) for t in times]
    view = Observation(
        points[0].frame, start, points[0].box, np.eye(3)[colour], np.zeros(3), 0, 1, 0
    )
    return Tracklet(number, points, points[-1].box, FRAME, observations=[view])


@pytest.mark.parametrize(
    ("colours", "expected"), [("rrrgggg", [2]), ("rrggrr", [1, 3]), ("rrrr", []), ("r", [])]
)
def test_a_lasting_change_of_look_is_found(colours, expected):
    looks = [np.eye(2)["rg".index(colour)] for colour in colours]
    views = [Observation(n, n, FRAME, look, np.zeros(3), 0, 1, 0) for n, look in enumerate(looks)]
    assert appearance_changes(views) == expected


@pytest.mark.parametrize(("colour", "expected"), [(RED, 0), (GREEN, 1), (2, None)])
def test_deepsort_rejoins_a_candidate_with_whom_it_continues(colour, expected):
    candidate = walker(2, 2.8, colour)
    rejoin(candidate, [walker(0, 0, RED), walker(1, 0, GREEN, y=0.12)])
    assert candidate.continues == expected


def scanned(stage, model=None):
    with session(stage, model=model) as running:
        while running.next_step is not Step.IDENTIFY:
            running.run_step()
        return running.scan.tracklets


def test_everybody_gets_a_tracklet_and_only_a_picture_is_lifeless():
    cast = [
        Actor(RED, [(0, 20), (9, 120)]),
        Actor(GREEN, [(0, 180)]),
        Actor(BLUE, [(0, 260)], still=True),
    ]
    tracklets = sorted(scanned(Stage(9, cast)), key=lambda tracklet: tracklet.box.x)
    assert [tracklet.seconds for tracklet in tracklets] == pytest.approx([8.8] * 3)
    assert [(t.lifeless, t.followed) for t in tracklets] == [
        (False, True),
        (False, True),
        (True, False),
    ]


def test_boundary_search_finds_a_visit_between_two_detections():
    (visit,) = scanned(
        Stage(6, [Actor(RED, [(0.4, OFF_LEFT), (1.2, 10), (1.6, 10), (2.4, OFF_LEFT)])])
    )
    assert visit.first.time <= 1.2 < 1.6 <= visit.last.time


@pytest.mark.parametrize(
    "listeners", [[], [Actor(GREEN, [(0, 230)], top=110, height=70, width=70)]]
)
def test_a_second_look_finds_somebody_too_small_for_the_first(listeners):
    class ShortSighted(Colours):
        def _detect(self, image):
            found = super()._detect(image)
            large = found.xywh[:, 3] > 40
            return Detections(found.xywh[large], found.score[large])

    far = Actor(RED, [(0, 100), (12, 180)], height=26, width=12)
    found = scanned(Stage(12, [far, *listeners]), ShortSighted())
    (tracklet,) = (it for it in found if it.box.h * WIDTH < 40)
    assert tracklet.seconds > 5
    assert iou(tracklet.last.box.scaled(WIDTH), far.box(tracklet.last.time)) > 0.6


def test_a_dimmed_and_tinted_view_is_brought_back_to_its_first_colours():
    class Dimmed(Stage):
        def picture(self, frame):
            return (super().picture(frame) * ([0.3, 0.35, 0.45] if frame else 1)).astype(np.uint8)

    bright, dim = map(Sample.of, Dimmed(1, [Actor(RED, [(0, 100)], still=True)]).frames(0, 2))
    known = Lighting.of(bright)
    pictures = [cv2.transform(it.rgb, relighting(it, known)).astype(int) for it in (bright, dim)]
    assert known.change_in(dim) < -0.9
    assert np.abs(pictures[0] - pictures[1]).mean() < 6 < np.abs(pictures[0] - dim.rgb).mean()


def test_somebody_who_walks_in_and_behind_the_teacher_within_one_window_is_seen():
    teacher = Actor(RED, [(0, 150), (9, 150)])
    stranger = Actor(GREEN, [(0, OFF_LEFT), (3.4, OFF_LEFT), (6, 150), (9, 150)], 60, 80, 30)
    with session(Stage(9, [teacher, stranger])) as running:
        while running.next_step is not Step.IDENTIFY:
            running.run_step()
        assert len(running.scan.tracklets) == 2


def test_the_tracker_stands_in_for_the_detector_on_a_lone_teacher():
    stage = Stage(45, [teacher := Actor(RED, [(0, 40), (20, 230), (45, 60)])])
    (tracklet,) = scanned(stage, model := Colours())
    assert sum(model.batches) == 4  # Twice at the start, and then every 15 s.
    assert min(iou(p.box.scaled(WIDTH), teacher.box(p.time)) for p in tracklet.points) > 0.6


@pytest.mark.parametrize("score", [0.0, 0.4])
def test_the_detector_is_asked_when_the_tracker_is_unsure(score):
    class Unsure(Colours):
        def propose(self, image, around, first, latest):
            return Detections(np.array([around]), np.array([score]))

    (tracklet,) = scanned(Stage(14, [Actor(RED, [(0, 40), (14, 230)])]), Unsure())
    assert tracklet.seconds > 13
    assert all(point.detected for point in tracklet.points if point.observed)


def test_somebody_who_enters_between_two_regular_detections_is_found_at_once():
    guest = Actor(GREEN, [(0, OFF_LEFT), (18, OFF_LEFT), (20, 30), (28, 60)])
    _, second = scanned(Stage(28, [Actor(RED, [(0, 220)]), guest]))
    assert second.first.time < 19.5


def test_somebody_lost_in_mid_frame_is_watched_for_beside_whoever_stays():
    hidden = Actor(GREEN, [(0, 175)], top=45, width=20, height=50, unseen=(16, 22))
    found = scanned(Stage(29, [Actor(RED, [(0, 100)], width=70, height=120), hidden]))
    assert 22 <= max(tracklet.first.time for tracklet in found) < 25.5


def test_the_detector_is_asked_where_somebody_changes_height():
    class Desk(Stage):
        def picture(self, frame):
            picture = super().picture(frame)
            picture[100:, 150:] = 128
            return picture

    teacher = Actor(RED, [(0, 60), (3.4, 60), (6.4, 200), (9, 200)])
    points = [point for it in scanned(Desk(9, [teacher])) for point in it.points]
    first_half_hidden = next(p for p in points if p.observed and p.box.h * WIDTH < 60)
    assert first_half_hidden.detected
    assert points[-1].time > 8


def test_standing_still_is_not_going_unseen():
    still = Actor(RED, [(0, 100)], still=True)
    assert [it.misses for it in scanned(Stage(8, [still]))] == [[]]
    (blinking,) = scanned(Stage(8, [Actor(RED, [(0, 100)], unseen=(3, 3.5))]))
    assert len(blinking.misses) == 1


class Writing(Stage):
    """A slide on which a pen draws."""

    def picture(self, frame):
        page = cv2.line(slide(), (10, 170), (10 + frame // 4, 170), 30, 3)
        return np.dstack([page] * 3)


def test_graphics_that_move_are_seldom_searched_for_people():
    run(Writing(50, []), model=(model := Colours()))
    assert sum(model.batches) == 4
