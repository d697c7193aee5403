import subprocess
import sys

import numpy as np
import pytest
import torch

from lectrack.errors import InputError
from lectrack.evaluation.datasets import training_tracks
from lectrack.evaluation.runs import _encode
from lectrack.models.base import Detections
from lectrack.models.losses import alpha_iou_loss
from lectrack.training.detector import OverlapTerm
from lectrack.training.labelling import label_videos
from tests.layouts import write_text, write_yolo


class Scripted:
    version = "scripted"

    def __init__(self, score):
        self.score = score

    def detect(self, images, detail=1):
        return [self._detect(image) for image in images]

    def _detect(self, image):
        return Detections(np.array([[50.0, 10, 30, 30], [0, 0, 9, 9]]), np.array([self.score, 0.5]))


def test_sure_detections_become_labels_and_the_end_is_kept_for_validation(tmp_path):
    video = tmp_path / "room.mp4"
    _encode(np.zeros((40, 48, 64, 3), np.uint8), 10, video)
    label_videos([video], Scripted(0.99), 10, tmp_path / "set", lambda _: None)
    boxes = np.concatenate([track.boxes for track in training_tracks(tmp_path / "set")])
    assert boxes == pytest.approx(np.tile([50, 10, 14, 30], (9, 1)), abs=0.01)
    assert [path.stem for path in tmp_path.glob("set/images/val/*")] == ["000-0000039"]
    assert "Model-labelled" in (tmp_path / "set/data.yaml").read_text()
    with pytest.raises(InputError, match="nobody"):
        label_videos([video], Scripted(0.6), 10, tmp_path / "empty", lambda _: None)


def test_the_overlap_term_is_alpha_iou_of_matched_corner_boxes():
    boxes = torch.tensor([[[0.0, 0, 2, 2], [5, 5, 6, 6]]])
    truth = torch.tensor([[[0.0, 0, 4, 2], [0, 0, 1, 1]]])
    scores, matched = torch.tensor([[[0.8], [0]]]), torch.tensor([[True, False]])
    term = OverlapTerm(lambda *_: (None, 7), alpha_iou_loss)
    overlap, distribution = term(None, boxes, None, truth, scores, 0.8, matched)
    assert (overlap.item(), distribution) == pytest.approx(((1 - 1 / 8) / 3, 7))


@pytest.mark.slow
def test_a_stopped_run_resumes_with_our_loss_and_loads_as_a_detector(tmp_path):
    """In a process of its own, because Ultralytics patches torch and OpenCV."""
    write_yolo(tmp_path / "set")
    write_text(tmp_path / "set/data.yaml", "names: [person]\ndownload: open('ran', 'w')\n")
    script = """
import contextlib, pathlib, numpy
from lectrack.models import losses, runtime, yolo
from lectrack.training.detector import DetectorRun, train_detector

calls, shares = [], []
losses.BOX_LOSSES["spy"] = lambda *boxes: calls.append(1) or losses.alpha_iou_loss(*boxes)
def stop(share): raise KeyboardInterrupt
cpu, data = runtime.Runtime("cpu", pathlib.Path("cache").resolve()), pathlib.Path("set")
run = DetectorRun(pathlib.Path("room.pt"), "yolov5n.yaml", "spy", 2, 4, 64, 0)
with contextlib.suppress(KeyboardInterrupt):
    train_detector(data, run, cpu, stop)
calls.clear()
figures = train_detector(data, run, cpu, shares.append)
assert calls and shares == [1.0] and set(figures) == {"mAP50", "mAP50-95"}
yolo.YoloDetector("room.pt", cpu).detect([numpy.zeros((64, 64, 3), "u1")])
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "room.pt", "set"]
