"""The models that the settings name, loaded once in each process unless their weights change."""

from pathlib import Path

from lectrack.models.base import Models
from lectrack.models.detr import DetrDetector, detr_version
from lectrack.models.onestream import OneStreamTracker, tracker_version
from lectrack.models.runtime import Runtime, choose_device
from lectrack.models.trsm import TrsmScorer, trsm_version
from lectrack.models.yolo import YoloDetector, yolo_version
from lectrack.settings.tracking import TrackingSettings

_loaded: dict[Runtime, Models] = {}
"""The latest only."""


def load_models(settings: TrackingSettings) -> Models:
    runtime = Runtime(choose_device(settings.device), settings.cache, settings.models)
    if runtime not in _loaded or _loaded[runtime].versions != model_versions(settings):
        _loaded.clear()
        detector = DetrDetector if is_hub_name(settings.detector) else YoloDetector
        _loaded[runtime] = Models(
            detector(settings.detector, runtime),
            OneStreamTracker(runtime, settings.tracker, settings.tracker_weights),
            TrsmScorer(runtime, settings.trsm_weights),
        )
    return _loaded[runtime]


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
