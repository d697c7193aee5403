"""The models that the settings name, loaded once in each process unless their weights change."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lectrack.errors import ModelError
from lectrack.geometry import Box, Floats, iou
from lectrack.models.base import Detections, Models
from lectrack.models.detr import DetrDetector, detr_version
from lectrack.models.hub import KNOWN_PICTURE
from lectrack.models.runtime import Runtime, choose_device
from lectrack.models.sharing import sharing
from lectrack.models.tracker import LearnedTracker, tracker_version
from lectrack.models.trsm import TrsmScorer, trsm_version
from lectrack.models.yolo import YoloDetector, yolo_version
from lectrack.settings.tracking import TrackingSettings

KNOWN_PERSON = Box(50, 398, 195, 505)
AGREEMENT = 0.75
"""The least IoU, or cosine, between a GPU's half precision and the CPU's 8 bits."""

_loaded: dict[Runtime, Models] = {}
"""The latest only."""


def load_models(settings: TrackingSettings) -> Models:
    runtime = Runtime(choose_device(settings.device), settings.cache, settings.models)
    if runtime not in _loaded or _loaded[runtime].versions != model_versions(settings):
        _loaded.clear()
        _loaded[runtime] = _checked_models(settings, runtime)
    return _loaded[runtime]


@contextmanager
def sharing_card(settings: TrackingSettings) -> Iterator[str]:
    """Gives the device. If it is a card, it is checked, and child processes share its networks."""
    runtime = Runtime(choose_device(settings.device), settings.cache, settings.models)
    if on_card := runtime.device != "cpu":
        _checked_models(settings, runtime)
    with sharing(runtime.networks) if on_card else nullcontext():
        yield runtime.device


def model_versions(settings: TrackingSettings) -> dict[str, str]:
    """The name of each model with a fingerprint of its weights, found without loading them."""
    if is_hub_name(settings.detector):
        detector = detr_version(settings.detector, settings.models)
    else:
        detector = yolo_version(settings.detector, Runtime("cpu", settings.cache, settings.models))
    return {
        "detector": detector,
        "tracker": tracker_version(settings.tracker, settings.tracker_weights),
        "scorer": trsm_version(settings.trsm_weights),
    }


def is_hub_name(detector: str) -> bool:
    """Whether it is spelled `owner/model`, rather than as a file or one of Ultralytics' names."""
    path = Path(detector)
    spelled = len(path.parts) == 2 and not path.anchor and not detector.startswith((".", "~"))
    return spelled and not path.suffix and not path.exists()


def _checked_models(settings: TrackingSettings, runtime: Runtime) -> Models:
    models = _models(settings, runtime)
    if runtime.device != "cpu":
        _check_against(_models(settings, replace(runtime, device="cpu")), models, runtime.device)
    return models


def _models(settings: TrackingSettings, runtime: Runtime) -> Models:
    detector = DetrDetector if is_hub_name(settings.detector) else YoloDetector
    return Models(
        detector(settings.detector, runtime),
        LearnedTracker(runtime, settings.tracker, settings.tracker_weights),
        TrsmScorer(runtime, settings.trsm_weights),
    )


def on_known_picture(models: Models) -> tuple[Detections, Floats, Floats]:
    """The people in it, and one person's box and embedding, each asked for in a batch."""
    image = np.asarray(cv2.imread(str(KNOWN_PICTURE), cv2.IMREAD_COLOR_RGB), np.uint8)
    template = models.tracker.template(image, KNOWN_PERSON)
    return (
        models.detector.detect([image] * 2)[-1],
        models.tracker.propose(image, KNOWN_PERSON, template, template).xywh[0],
        models.scorer.embed(image, [KNOWN_PERSON] * 2)[-1],
    )


def _check_against(cpu: Models, card: Models, device: str) -> None:
    """A faulty card or driver can give wrong numbers and no error."""
    people, box, embedding = on_known_picture(cpu)
    found, card_box, card_embedding = on_known_picture(card)
    sure = people.xywh[people.score > 0.95]
    agreement: dict[str, Any] = {
        "detector": iou(sure[:, None], found.xywh).max(axis=1, initial=0).min(initial=1),
        "tracker": iou(box, card_box),
        "TRSM": embedding @ card_embedding,
    }
    for name, value in agreement.items():
        if not value > AGREEMENT:
            raise ModelError(
                f"{device} is unfit: on a known picture its {name} disagrees with the CPU's; "
                "check the card and its driver, or set LECTRACK_DEVICE=cpu"
            )
