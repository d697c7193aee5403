"""The shipped networks on a real photograph, which they were not trained on."""

import subprocess
import sys
from importlib.metadata import distribution

import numpy as np
import pytest

from lectrack.errors import ModelError
from lectrack.evaluation.datasets import read_image
from lectrack.geometry import Box, iou
from lectrack.models.hub import SHIPPED
from lectrack.models.onestream import OneStreamTracker
from lectrack.models.runtime import Runtime
from lectrack.models.trsm import TrsmScorer
from lectrack.settings.tracking import TrackingSettings

PALE_COAT, DARK_COAT = Box(50, 398, 195, 505), Box(222, 405, 123, 455)


@pytest.fixture(scope="module")
def street():
    return read_image(distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg"))


@pytest.fixture(scope="module")
def runtime():
    return Runtime("cpu", TrackingSettings().cache)


@pytest.fixture(scope="module")
def tracker(runtime):
    return OneStreamTracker(runtime)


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
    assert found.score[0] > 0.56


def test_on_a_blanked_frame_only_the_target_scores(street, tracker):
    template = tracker.template(*mirrored_and_dimmed(street, PALE_COAT))
    scores = []
    for x, y, w, h in (PALE_COAT, DARK_COAT):
        blanked = np.zeros_like(street)
        blanked[y : y + h, x : x + w] = street[y : y + h, x : x + w]
        scores.append(tracker.propose(blanked, Box(x, y, w, h), template, template).score[0])
    assert scores[0] > 0.56 > scores[1]


def test_trsm_passes_the_person_but_not_another_or_a_drifted_box(street, scorer):
    history = scorer.describe(*mirrored_and_dimmed(street, PALE_COAT))
    right, *wrong = (
        scorer.score(history, history, scorer.describe(street, box))
        for box in (PALE_COAT, DARK_COAT, PALE_COAT.moved(0, -280))
    )
    assert right > 0.6 > max(wrong)


def test_the_embedding_knows_the_person(street, scorer):
    own, other = scorer.embed(street, [PALE_COAT, DARK_COAT])
    dimmed, box = mirrored_and_dimmed(street, PALE_COAT)
    (again,) = scorer.embed(dimmed, [box])
    assert own @ own == pytest.approx(1, abs=1e-5)
    assert own @ again > own @ other + 0.2


def test_cached_exports_need_no_torch(runtime, tracker, scorer):
    script = f"""
import sys, pathlib
from lectrack.models import onestream, runtime, trsm
cpu = runtime.Runtime("cpu", pathlib.Path({str(runtime.cache)!r}))
onestream.OneStreamTracker(cpu), trsm.TrsmScorer(cpu)
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_weights_fit_in_25_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 25e6


def test_ostrack_needs_its_checkpoint(runtime):
    with pytest.raises(ModelError, match="checkpoint"):
        OneStreamTracker(runtime, "ostrack-384")
