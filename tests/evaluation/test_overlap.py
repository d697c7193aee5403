import json

import numpy as np
import pytest

from lectrack.evaluation.datasets import read_numbers
from lectrack.evaluation.overlap import combine, measure

TRUE, NOTHING = [0, 0, 100, 200], [np.nan] * 4


def test_figures_of_a_sequence_worked_out_frame_by_frame():
    truth = np.array([TRUE, TRUE, TRUE, NOTHING, TRUE], float)
    boxes = np.array([[900, 0, 1, 1], [0, 30, 100, 200], [60, 0, 100, 200], TRUE, NOTHING])
    assert measure(boxes, truth).figures() == pytest.approx(
        {
            "AUC": (20 + 15 + 5 + 0) / 21 / 4,
            "P": 1 / 4,
            "Pnorm": 2 / 4,
            "AO": (17 / 23 + 1 / 4 + 0) / 3,
            "SR50": 1 / 3,
            "SR75": 0,
        }
    )


def test_auc_weighs_sequences_and_ao_weighs_frames():
    hit = measure(np.array([TRUE] * 2, float), np.array([TRUE] * 2, float))
    miss = measure(np.array([NOTHING] * 4), np.array([TRUE] * 4, float))
    figures = combine([hit, miss]).figures()
    assert (figures["AUC"], figures["AO"]) == pytest.approx((20 / 21 * (1 + 1 / 4) / 2, 1 / 4))


def test_without_truth_there_is_no_measure():
    assert measure(np.array([TRUE] * 5, float), np.array([TRUE], float)) is None


def test_scores_match_the_otb_toolkit(shared):
    folder = shared / "tracking-metrics"
    errors = []
    for tracker, sequences in json.loads((folder / "expected.json").read_text()).items():
        for name, expected in sequences.items():
            curves = measure(
                *(read_numbers(folder / k / f"{name}.txt", 4) for k in (tracker, "truth"))
            )
            errors += [
                curves.figures()["AUC"] - expected["auc"],
                curves.figures()["P"] - expected["precision_20px"],
                curves.success[10] - expected["success_50"],
            ]
    print(np.abs(errors).max())
    assert len(errors) == 48
    assert np.abs(errors).max() < 0.001
