import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.geometry import Box
from lectrack.models.crops import crop, from_window, to_window
from lectrack.models.tracker import peaks
from lectrack.models.tracker_presets import OSTRACK_384

boxes = st.builds(Box, *[st.floats(-500, 500)] * 2, *[st.floats(1, 500)] * 2)


@given(boxes, boxes)
def test_window_coordinates_go_there_and_back(box, window):
    assert from_window(to_window(np.array(box), window), window) == pytest.approx(box, abs=1e-6)


def test_ostrack_crops_are_square_with_five_times_the_mean_side():
    assert OSTRACK_384.search.window(Box(90, 60, 20, 80)) == pytest.approx((0, 0, 200, 200))


def test_crop_keeps_edges_in_place_and_pads_with_black():
    patch = crop(np.full((40, 40, 3), 200, np.uint8), Box(-40, 0, 80, 40), (20, 10))
    assert (patch[:, :10] == 0).all()
    assert (patch[:, 10:] == 200).all()


def test_cells_that_agree_make_one_candidate():
    cells = np.array([[100, 0, 10, 30], [0, 0, 10, 30], [2, 0, 10, 30], [50, 0, 10, 30.0]])
    found = peaks(cells, np.array([0.5, 0.9, 0.3, 0.001]), average=True)
    assert found.score.tolist() == [0.9, 0.5]
    assert found.xywh[:, 0] == pytest.approx([0.5, 100])
    assert len(peaks(cells, np.zeros(4), average=True)) == 1
