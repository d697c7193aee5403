import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lectrack.models import losses


def box(*values):
    return torch.tensor(values, dtype=torch.float64)


# [-2, 2] × [-1, 1] against [1, 3] × [-1, 3]: they share 2 of 14, in a closure of 5 × 4.
GUESS, TRUTH = box(0, 0, 4, 2), box(2, 1, 2, 4)
ASPECT = 4 / math.pi**2 * (math.atan(0.5) - math.atan(2)) ** 2
ANGLE = 1 - 2 * math.sin(math.asin(1 / math.sqrt(5)) - math.pi / 4) ** 2
DISTANCE = 2 - math.exp(-(2 - ANGLE) * (2 / 5) ** 2) - math.exp(-(2 - ANGLE) * (1 / 4) ** 2)
SHAPE = 2 * (1 - math.exp(-0.5)) ** 4
WORKED_OUT = {
    "iou": 6 / 7,
    "giou": 6 / 7 + 6 / 20,
    "diou": 6 / 7 + 5 / 41,
    "ciou": 6 / 7 + 5 / 41 + ASPECT**2 / (6 / 7 + ASPECT),
    "siou": 6 / 7 + (DISTANCE + SHAPE) / 2,
    "alpha-iou": (1 - 1 / 343) / 3,
}
boxes = st.tuples(*[st.floats(-5, 5)] * 2, *[st.floats(0.1, 5)] * 2).map(lambda b: box(*b))
every_loss = pytest.mark.parametrize("name", losses.BOX_LOSSES)


@every_loss
def test_loss_has_the_value_worked_out_from_its_definition(name):
    assert losses.BOX_LOSSES[name](GUESS, TRUTH).item() == pytest.approx(WORKED_OUT[name])


@every_loss
def test_gradient_matches_finite_differences(name):
    guess = box(0.3, 0.1, 4, 2.5).requires_grad_()
    assert torch.autograd.gradcheck(losses.BOX_LOSSES[name], (guess, TRUTH))


@every_loss
def test_a_perfect_box_has_no_loss_and_a_finite_gradient(name):
    guess = TRUTH.float().requires_grad_()
    loss = losses.BOX_LOSSES[name](guess, TRUTH.float())
    loss.backward()
    assert loss.item() == pytest.approx(0, abs=1e-6)
    assert guess.grad.isfinite().all()


@given(boxes, boxes)
def test_losses_are_symmetric_and_free_of_scale(a, b):
    for loss in losses.BOX_LOSSES.values():
        assert loss(a, b) >= 0
        assert loss(a, b).item() == pytest.approx(loss(7 * b, 7 * a).item(), abs=1e-5)


@pytest.mark.parametrize(("x", "y", "cost"), [(3, 0, 0), (0, 3, 0), (2, -2, 1), (1, 2, ANGLE)])
def test_angle_cost_peaks_on_the_diagonal(x, y, cost):
    assert losses.angle_cost(box(x, y, 1, 1), box(0, 0, 1, 1)).item() == pytest.approx(cost)


def test_tracker_loss_is_five_l1_and_two_siou():
    expected = 5 * (2 + 1 + 2 + 2) / 4 + 2 * WORKED_OUT["siou"]
    assert losses.tracker_loss(GUESS, TRUTH).item() == pytest.approx(expected)
