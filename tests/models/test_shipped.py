"""The shipped networks on a real photograph, which they were not trained on."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from lectrack.errors import ModelError
from lectrack.geometry import Box, iou
from lectrack.models.__main__ import shipped_blueprints
from lectrack.models.hub import SHIPPED
from lectrack.models.runtime import Runtime
from lectrack.models.tracker import LearnedTracker
from lectrack.models.trsm import TrsmScorer
from lectrack.settings.tracking import TrackingSettings

PALE_COAT, DARK_COAT = Box(50, 398, 195, 505), Box(222, 405, 123, 455)
SETTINGS = TrackingSettings()


@pytest.fixture(scope="module")
def runtime():
    return Runtime("cpu", SETTINGS.cache)


@pytest.fixture(scope="module")
def tracker(runtime):
    return LearnedTracker(runtime)


@pytest.fixture(scope="module")
def scorer(runtime):
    return TrsmScorer(runtime)


def mirrored_and_dimmed(image, box):
    return (image[:, ::-1] * 0.7).astype(np.uint8), box._replace(x=image.shape[1] - box.x - box.w)


@pytest.mark.parametrize(("target", "other"), [(PALE_COAT, DARK_COAT), (DARK_COAT, PALE_COAT)])
def test_tracker_finds_its_target_when_sent_towards_the_neighbour(street, tracker, target, other):
    template = tracker.template(*mirrored_and_dimmed(street, target))
    found = tracker.propose(
        street, target.moved((other.x - target.x) * 0.6, 20), template, template
    )
    assert iou(found.xywh[0], target) > 0.65
    assert found.score[0] > SETTINGS.return_threshold


def test_on_a_blanked_frame_only_the_target_scores(street, tracker):
    template = tracker.template(*mirrored_and_dimmed(street, PALE_COAT))
    scores = []
    for x, y, w, h in (PALE_COAT, DARK_COAT):
        blanked = np.zeros_like(street)
        blanked[y : y + h, x : x + w] = street[y : y + h, x : x + w]
        scores.append(tracker.propose(blanked, Box(x, y, w, h), template, template).score[0])
    assert scores[0] > SETTINGS.return_threshold > scores[1]


def test_trsm_passes_the_person_but_not_another_or_a_drifted_box(street, scorer):
    history = scorer.describe(*mirrored_and_dimmed(street, PALE_COAT))
    right, *wrong = (
        scorer.score(history, history, scorer.describe(street, box))
        for box in (PALE_COAT, DARK_COAT, PALE_COAT.moved(0, -280))
    )
    assert right > SETTINGS.trsm_threshold > max(wrong)


def test_the_embedding_knows_the_person(street, scorer):
    own, other = scorer.embed(street, [PALE_COAT, DARK_COAT])
    dimmed, box = mirrored_and_dimmed(street, PALE_COAT)
    (again,) = scorer.embed(dimmed, [box])
    assert own @ own == pytest.approx(1, abs=1e-5)
    assert own @ again > own @ other + 0.2


@pytest.mark.parametrize("number", [0, 1, 2, 3, pytest.param(4, marks=pytest.mark.slow)])
def test_a_shipped_graph_computes_what_its_module_does(runtime, street, number):
    """If this fails after a change to a network, run `make graphs`."""
    blueprint, random = shipped_blueprints(runtime)[number], np.random.default_rng(0)
    inputs = [
        cv2.resize(street, it.shape[2:0:-1])[None]
        if it.dtype == np.uint8
        else random.normal(0, 0.3, it.shape).astype(np.float32)
        for it in blueprint.examples
    ]
    with torch.no_grad():
        expected = blueprint.build().eval()(*map(torch.from_numpy, inputs))
    expected = expected if isinstance(expected, tuple) else [expected]
    for ours, theirs in zip(runtime.load(blueprint)(*inputs), expected, strict=True):
        assert abs(ours - theirs.numpy()).mean() < (0.02 if blueprint.any_size else 1e-4)


def test_the_small_networks_need_no_torch(tmp_path):
    script = f"""
import sys, pathlib, numpy
sys.modules["torch"] = None
from lectrack.geometry import Box
from lectrack.models import runtime, tracker, trsm
cpu, image = runtime.Runtime("cpu", pathlib.Path({str(tmp_path)!r})), numpy.zeros((9, 9, 3), "u1")
tracker.LearnedTracker(cpu).template(image, Box(1, 1, 4, 4))
print(trsm.TrsmScorer(cpu).embed(image, [Box(1, 1, 4, 4)] * 3).shape)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(3, 192)\n"


def test_a_limit_on_the_instruction_set_is_obeyed(tmp_path):
    script = f"""
import pathlib, numpy
from lectrack.geometry import Box
from lectrack.models import runtime, tracker
cpu, image = runtime.Runtime("cpu", pathlib.Path({str(tmp_path)!r})), numpy.zeros((9, 9, 3), "u1")
print(tracker.LearnedTracker(cpu).template(image, Box(1, 1, 4, 4)).std())
"""
    outputs = [
        float(subprocess.check_output([sys.executable, "-c", script], env=os.environ | limit))
        for limit in ({}, {"ONEDNN_MAX_CPU_ISA": "AVX2"})
    ]
    assert outputs[0] == pytest.approx(outputs[1], abs=1e-4)


def test_weights_fit_in_25_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 25e6


def test_ostrack_needs_its_checkpoint(runtime):
    with pytest.raises(ModelError, match="checkpoint"):
        LearnedTracker(runtime, "ostrack-384")
