"""What is wrong with a model or its machine is mended, or told in one line as a `ModelError`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from lectrack.errors import ModelError
from lectrack.models.detr import DetrDetector
from lectrack.models.loading import load_models, model_versions
from lectrack.models.runtime import Blueprint, Runtime, check_card, choose_device
from lectrack.models.trsm import SHIPPED_TRSM
from lectrack.models.yolo import YoloDetector, import_ultralytics
from lectrack.settings.tracking import TrackingSettings

ONES = np.ones((1, 300), np.float32)
BLANK = np.zeros((36, 64, 3), np.uint8)


def doubling():
    layer = torch.nn.Linear(300, 300, bias=False)
    layer.weight.data = 2 * torch.eye(300)
    return layer


DOUBLING = Blueprint("doubling 1", doubling, [ONES])


@pytest.mark.parametrize("damaged", [("bin", "blob"), ("xml", "blob"), ("blob",)])
def test_a_truncated_export_is_made_again(tmp_path, damaged):
    Runtime("cpu", tmp_path).load(DOUBLING)(ONES)
    for suffix in damaged:
        (path,) = tmp_path.rglob(f"*.{suffix}")
        start = path.read_bytes()[:200]
        path.unlink()
        path.write_bytes(start)
    (output,) = Runtime("cpu", tmp_path).load(DOUBLING)(ONES)
    assert np.array_equal(output, 2 * ONES)


@pytest.mark.parametrize("when", ["__init__", "__call__"])
def test_an_error_of_the_gpu_is_the_machines_fault(tmp_path, monkeypatch, when):
    def fail(*arguments):
        raise RuntimeError("CUDA error: no kernel image is available\nSearch for more")

    card = type("Card", (), {"__init__": lambda *_: None, when: fail})
    monkeypatch.setattr("lectrack.models.cuda.CudaNetwork", card)
    monkeypatch.setattr("lectrack.models.runtime.check_card", str)
    with pytest.raises(ModelError, match="on cuda: CUDA error: no kernel image is available; `lec"):
        Runtime("cuda", tmp_path).load(DOUBLING)(ONES)


def test_a_card_that_is_counted_but_cannot_start_is_not_used(monkeypatch):
    def fail(*arguments, **options):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr("lectrack.models.runtime._DRIVER_SIGNS", (Path(),))
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr("torch.ones", fail)
    assert choose_device("auto") == "cpu"
    with pytest.raises(ModelError, match="cannot use cuda:0: The NVIDIA driver"):
        check_card("cuda:0")


def test_an_ultralytics_model_of_another_task_is_refused(tmp_path):
    import_ultralytics(tmp_path).YOLO("yolo11n-cls.yaml").save(tmp_path / "room.pt")
    with pytest.raises(ModelError, match="for the task 'classify'; give one for 'detect'"):
        YoloDetector(str(tmp_path / "room.pt"), Runtime("cpu", tmp_path))


@pytest.mark.parametrize(
    ("configuration", "message"),
    [
        ({"dilation": True}, "dilation = True"),
        ({"encoder_attention_heads": 4}, "encoder_attention_heads = 4"),
        ({"id2label": {"1": "table"}}, "label 1 = 'table'"),
    ],
)
def test_a_detr_that_is_not_implemented_is_refused(tmp_path, configuration, message):
    (folder := tmp_path / "other/detr").mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(configuration))
    (folder / "model.safetensors").touch()
    with pytest.raises(ModelError, match=message):
        DetrDetector("other/detr", Runtime("cpu", tmp_path, tmp_path)).detect([BLANK])


def test_changed_weights_at_one_path_are_another_version(tmp_path):
    (folder := tmp_path / "other/detr").mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    weights = shutil.copy(SHIPPED_TRSM, folder / "model.safetensors")
    settings = TrackingSettings(detector="other/detr", models=tmp_path)
    first = load_models(settings)
    assert load_models(settings) is first
    weights.write_bytes(b"other weights")
    assert load_models(settings).versions == model_versions(settings) != first.versions
    yolo = TrackingSettings(detector=str(weights))
    before = model_versions(yolo)
    weights.write_bytes(b"weights again")
    assert model_versions(yolo) != before
