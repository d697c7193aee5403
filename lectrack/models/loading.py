"""The models that the settings name, loaded once in each process."""

from functools import lru_cache
from pathlib import Path

from lectrack.models.base import Detector, Models
from lectrack.models.detr import DetrDetector
from lectrack.models.onestream import OneStreamTracker
from lectrack.models.runtime import Runtime, choose_device
from lectrack.models.trsm import TrsmScorer
from lectrack.models.yolo import YoloDetector
from lectrack.settings.tracking import TrackingSettings


def load_models(settings: TrackingSettings) -> Models:
    runtime = Runtime(choose_device(settings.device), settings.cache, settings.models)
    return Models(
        _detector(settings.detector, runtime),
        _tracker(runtime, settings.tracker, settings.tracker_weights),
        _scorer(runtime, settings.trsm_weights),
    )


def is_hub_name(detector: str) -> bool:
    """Whether it is spelled `owner/model`, rather than as a file or one of Ultralytics' names."""
    path = Path(detector)
    spelled = len(path.parts) == 2 and not path.anchor and not detector.startswith((".", "~"))
    return spelled and not path.suffix and not path.exists()


@lru_cache(maxsize=2)
def _detector(name: str, runtime: Runtime) -> Detector:
    return DetrDetector(name, runtime) if is_hub_name(name) else YoloDetector(name, runtime)


_tracker = lru_cache(maxsize=2)(OneStreamTracker)
_scorer = lru_cache(maxsize=2)(TrsmScorer)
