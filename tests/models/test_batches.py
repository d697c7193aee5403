"""The GPU's path, with a card that computes on the CPU."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lectrack.errors import ModelError
from lectrack.models.batches import in_batches
from lectrack.models.cuda import BATCH_LENGTHS
from lectrack.models.loading import KNOWN_PERSON, load_models, sharing_card
from lectrack.settings.tracking import TrackingSettings


@given(st.integers(1, 50))
def test_any_batch_is_run_at_the_lengths_that_the_network_takes(count):
    lengths = []

    def network(a, b):
        lengths.append(len(a))
        return a + b, a

    rows = np.arange(count)
    sums, same = in_batches(network, BATCH_LENGTHS)(rows, 2 * rows)
    assert (sums.tolist(), same.tolist()) == ((3 * rows).tolist(), rows.tolist())
    assert set(lengths) <= set(BATCH_LENGTHS)
    assert len(lengths) == -(-count // BATCH_LENGTHS[-1])


class Card:
    """Stands in for `CudaNetwork`."""

    lengths = []  # noqa: RUF012
    spoils = None

    def __init__(self, module, device):
        self.module = module.eval()

    def __call__(self, *arrays):
        self.lengths.append(len(arrays[0]))
        with torch.no_grad():
            outputs = self.module(*map(torch.from_numpy, arrays))
        outputs = [it.numpy() for it in (outputs if isinstance(outputs, tuple) else [outputs])]
        spoilt = type(self.module).__name__ == self.spoils
        return [it * np.nan if spoilt else it for it in outputs]


@pytest.fixture
def on_card(monkeypatch):
    monkeypatch.setattr("lectrack.models.cuda.CudaNetwork", Card)
    monkeypatch.setattr("lectrack.models.runtime.check_card", str)
    monkeypatch.setattr("lectrack.models.loading._loaded", {})
    return TrackingSettings(device="cuda")


@pytest.mark.slow
def test_a_batch_on_the_card_gives_what_its_pictures_do_alone(on_card, street):
    models, pictures = load_models(on_card), [street, street[:, ::-1], street // 2]
    Card.lengths.clear()
    together = models.detector.detect(pictures)
    boxes = [KNOWN_PERSON.moved(40 * n, 0) for n in range(5)]
    embeddings = models.scorer.embed(street, boxes)
    assert Card.lengths == [4, 16]
    for picture, found in zip(pictures, together, strict=True):
        assert np.allclose(found.xywh, models.detector.detect([picture])[0].xywh, atol=0.1)
    assert np.allclose(embeddings[3], models.scorer.embed(street, boxes[3:4])[0], atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("module", "name"), [("Detr", "detector"), ("Describer", "TRSM")])
def test_a_card_that_gives_wrong_numbers_is_refused(on_card, monkeypatch, module, name):
    monkeypatch.setattr(Card, "spoils", module)
    with pytest.raises(ModelError, match=f"cuda is unfit: on a known picture its {name} disagrees"):
        load_models(on_card)
    with pytest.raises(ModelError, match="cuda is unfit"), sharing_card(on_card):
        pass


@pytest.mark.slow
def test_a_workers_videos_use_its_card_and_need_no_torch(on_card):
    script = (
        "import sys; sys.modules['torch'] = None; from lectrack import api, settings; "
        "api.check_models(settings.load_settings(device='cuda'))"
    )
    with sharing_card(on_card) as device:
        Card.lengths.clear()
        subprocess.run([sys.executable, "-c", script], check=True)
    assert (device, Card.lengths) == ("cuda", 2 * [1, 4, 1, 4])  # Loading them is a check too.
