import json
import zlib
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file
from typer.testing import CliRunner

from lectrack.cli import app
from lectrack.errors import ModelError
from lectrack.geometry import Box
from lectrack.models.checkpoints import load_weights, read_checkpoint
from lectrack.models.runtime import Runtime
from lectrack.models.stark_net import box_between
from lectrack.models.tracker import LearnedTracker
from lectrack.models.tracker_nets import tracker_network
from lectrack.models.tracker_presets import OSTRACK_384, STARK_ST50
from lectrack.models.trunk import BACKBONE, Trunk
from tests.layouts import write_sequence


class Trainer(dict):
    """Like the authors' settings: a dictionary with attributes."""


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_tensors_are_read_and_the_objects_beside_them_never_run(tmp_path):
    net = torch.nn.BatchNorm1d(3).state_dict()
    net["view"] = torch.arange(12.0).reshape(3, 4).t()[1:]
    settings = Trainer(rate=np.float32(1), more=Namespace(steps=[1, 2]))
    settings.name = "run"
    torch.save(
        {"net": net, "settings": settings, "x": Touches(tmp_path / "ran")}, tmp_path / "a.pth"
    )
    read = read_checkpoint(tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()
    assert read.keys() == net.keys()
    assert all(torch.equal(read[name], net[name]) for name in net)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.write_text("<html>"), "cannot read"),
        (lambda path: torch.save({"model": {}}, path), "under 'net'"),
        (lambda path: save_file({"weight": torch.ones(3)}, path), "another network"),
    ],
)
def test_wrong_files_are_named(tmp_path, write, message):
    write(tmp_path / "weights")
    with pytest.raises(ModelError, match=message):
        load_weights(torch.nn.Linear(2, 2), tmp_path / "weights")


def filled(name, shape):
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if name.endswith("running_var") or (name.endswith("weight") and len(shape) == 1):
        values = 1 + 0.1 * abs(values)
    elif name.endswith("weight"):
        values /= np.sqrt(np.prod(shape[1:]))
    elif name not in ("template", "dynamic", "search"):
        values *= 0.1
    return torch.tensor(values, dtype=torch.float32)


@pytest.mark.slow
def test_ostrack_preset_matches_the_authors_outputs(shared, tmp_path):
    shapes = json.loads((shared / "models/ostrack-384-tensors.json").read_text())
    net = {name: filled(name, shape) for name, shape in shapes.items()}
    torch.save({"net": net, "settings": Trainer()}, tmp_path / "ostrack.pth.tar")
    network = tracker_network(OSTRACK_384, tmp_path / "ostrack.pth.tar").eval()
    template, search = filled("template", (1, 3, 192, 192)), filled("search", (1, 3, 384, 384))
    with torch.no_grad():
        maps = network.relate(network.embed(template), network.embed(search))
    ours = {
        "score_map": maps.logit.sigmoid(),
        "size_map": maps.size,
        "offset_map": maps.offset,
        "pred_boxes": maps.boxes()[0, maps.logit.argmax()],
    }
    expected = np.load(shared / "models/ostrack-384-expected.npz")
    errors = {name: abs(ours[name].numpy() - expected[name]).max() for name in ours}
    print(errors)
    assert max(errors.values()) < 1e-4


@pytest.fixture
def stark(shared, tmp_path):
    shapes = json.loads((shared / "models/stark-st50-tensors.json").read_text())
    net = {name: filled(name, shape) for name, shape in shapes.items()}
    torch.save({"net": net, "settings": Trainer()}, tmp_path / "stark.pth.tar")
    return tmp_path / "stark.pth.tar"


@pytest.mark.slow
def test_stark_preset_matches_the_authors_outputs(shared, stark):
    network = tracker_network(STARK_ST50, stark).eval()

    def tokens(name, side):
        inside = (torch.arange(side) < 272).expand(1, side, side)
        return network.embed(filled(name, (1, 3, side, side)), inside)

    with torch.no_grad():
        templates = torch.cat([tokens("template", 128), tokens("dynamic", 128)], 1)
        logit, corners = network.relate(templates, tokens("search", 320))
    ours = {
        "pred_logits": logit,
        "pred_boxes": box_between(corners),
        "top_left": corners[:, 0],
        "bottom_right": corners[:, 1],
    }
    expected = np.load(shared / "models/stark-st50-expected.npz")
    errors = {name: abs(ours[name].numpy() - expected[name]).max() for name in ours}
    print(errors)
    assert max(errors.values()) < 1e-4


@pytest.mark.slow
def test_stark_is_exported_and_evaluated(stark, tmp_path, monkeypatch, street):
    monkeypatch.setenv("LECTRACK_CACHE", str(tmp_path / "cache"))
    tracker = LearnedTracker(Runtime("cpu", tmp_path / "cache"), "stark-st50", stark)
    box, framing = Box(50, 398, 195, 505), STARK_ST50.search
    template = tracker.template(street, box)
    search, known = framing.cut(street, framing.window(box)), np.vstack([template] * 2)
    assert 0.3 < search[..., 3].mean() < 0.4
    with torch.no_grad():
        network = tracker_network(STARK_ST50, stark).eval()
        score, _ = network(torch.from_numpy(search[None]), torch.from_numpy(known[None]))
    assert tracker.propose(street, box, template, template).score == pytest.approx(
        score[0].numpy(), abs=1e-4
    )

    write_sequence(tmp_path / "otb/a/groundtruth_rect.txt", tmp_path / "otb/a/img")
    arguments = [tmp_path / "otb", "--tracker", "stark-st50", "--weights", stark, "--trsm"]
    done = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert "AUC" in done.stdout


def test_the_folded_trunk_computes_what_resnet_18_does(tmp_path):
    resnet = torchvision.models.resnet18().eval()
    tensors = {name: filled(name, t.shape) for name, t in resnet.state_dict().items()}
    resnet.load_state_dict(tensors)
    (tmp_path / BACKBONE).mkdir(parents=True)
    (tmp_path / BACKBONE / "config.json").write_text("{}")
    save_file(tensors, tmp_path / BACKBONE / "model.safetensors")
    trunk, image = Trunk(), filled("search", (1, 3, 32, 32))
    trunk.load_backbone(offline=tmp_path)
    expected = torch.nn.Sequential(*list(resnet.children())[:7])(image)
    assert torch.allclose(trunk(image)[2], expected, atol=1e-4)
