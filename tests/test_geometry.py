import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.geometry import Box, inside, iou, runs

places, sizes = st.floats(-100, 100), st.floats(0.1, 100)
boxes = st.builds(Box, places, places, sizes, sizes)


@given(boxes, boxes, st.floats(0.1, 10))
def test_iou_is_a_symmetric_share_that_ignores_scale(a, b, factor):
    assert 0 <= iou(a, b) <= 1 + 1e-9
    assert iou(a, b) == pytest.approx(iou(b, a))
    assert iou(a, a) == pytest.approx(1)
    assert iou(a.scaled(factor), b.scaled(factor)) == pytest.approx(iou(a, b), abs=1e-9)


def test_a_missing_box_overlaps_nothing():
    assert iou([np.nan] * 4, [0, 0, 1, 1]) == 0


@given(boxes)
def test_a_clipped_box_is_the_part_in_the_frame(box):
    part = box.clipped(50, 30)
    overlap = iou(box, (0, 0, 50, 30))
    assert part.area == pytest.approx(overlap * (box.area + 1500) / (1 + overlap), abs=1e-6)


def test_a_polygon_may_be_concave():
    corner = ((0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1))
    assert inside(corner, [(0.2, 0.8), (0.8, 0.2), (0.8, 0.8)]).tolist() == [True, True, False]


@given(st.lists(st.booleans()))
def test_runs_cover_exactly_the_true_values(flags):
    found = runs(np.array(flags, bool))
    assert [i for a, b in found for i in range(a, b)] == [i for i, f in enumerate(flags) if f]
    assert len({edge for run in found for edge in run}) == 2 * len(found)
