from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lectrack.geometry import Box
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.boundary import at_boundary
from lectrack.tracking.deepsort import rejoin
from lectrack.tracking.likeness import changes_of_look
from lectrack.tracking.matching import match, mean_iou
from lectrack.tracking.templates import TemplateTracker, blank
from lectrack.tracking.tracklet import Point, Tracklet, View
from tests.tracking.stage import GREEN, RED, WIDTH, Actor, Colours, Stage

ASPECT = 9 / 16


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
    assert at_boundary(box, ASPECT) is expected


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
        networks.backtrack(templates, image, own)
        > 0.56
        > networks.backtrack(templates, image, other)
    )


def walker(number, start, colour, y=0.1):
    times = start + np.arange(6) / 5
    points = [Point(round(t * 30), t, Box(0.05 * t, y, 0.1, 0.3), 1, True) for t in times]
    view = View(points[0].frame, start, points[0].box, np.eye(3)[colour], 1, 1)
    return Tracklet(number, points, points[-1].box, views=[view])


@pytest.mark.parametrize(
    ("colours", "expected"), [("rrrgggg", [2]), ("rrggrr", [1, 3]), ("rrrr", []), ("r", [])]
)
def test_a_lasting_change_of_look_is_found(colours, expected):
    looks = [np.eye(2)["rg".index(colour)] for colour in colours]
    views = [View(n, n, Box(0, 0, 1, 1), look, 1, 1) for n, look in enumerate(looks)]
    assert changes_of_look(views) == expected


@pytest.mark.parametrize(("colour", "expected"), [(RED, 0), (GREEN, 1), (2, None)])
def test_deepsort_rejoins_a_candidate_with_whom_it_continues(colour, expected):
    candidate = walker(2, 2.8, colour)
    rejoin(candidate, [walker(0, 0, RED), walker(1, 0, GREEN, y=0.12)])
    assert candidate.continues == expected
