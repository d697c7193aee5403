"""Any Ultralytics detector, by name or path."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lectrack.errors import ModelError, first_line
from lectrack.extras import require
from lectrack.geometry import Image
from lectrack.models.base import Detections
from lectrack.models.fingerprint import fingerprint
from lectrack.models.runtime import Runtime

SIDE = 640
"""The longer side of the input, in pixels, unless the model was trained at another."""
MIN_SCORE = 0.25
TASKS_WITH_BOXES = ("detect", "segment", "pose")


def import_ultralytics(cache: Path) -> Any:
    """Ultralytics, kept from sending analytics, installing packages and running pickled code."""
    require("yolo", "an Ultralytics detector")
    (cache / "ultralytics").mkdir(parents=True, exist_ok=True)
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(cache / "ultralytics"),
        ULTRALYTICS_SAFE_LOAD="true",
        ORT_DISABLE_TELEMETRY="1",
    )
    os.environ.setdefault("OMP_NUM_THREADS", str(os.cpu_count()))
    import ultralytics

    ultralytics.settings.update(sync=False, weights_dir=str(cache / "ultralytics"))
    return ultralytics


def yolo_path(name: str, runtime: Runtime) -> Path:
    """A bare name is one of Ultralytics' own, which it downloads to the path it is given."""
    path = Path(name).expanduser()
    if path.exists() or name != path.name:
        return path
    path = (runtime.offline or runtime.cache / "ultralytics") / name
    return path if path.suffix else path.with_suffix(".pt")


def yolo_version(name: str, runtime: Runtime) -> str:
    path = yolo_path(name, runtime)
    return f"{Path(name).name} {fingerprint(path) if path.exists() else 'not downloaded'}"


class YoloDetector:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self._runtime, self.path = runtime, yolo_path(name, runtime)
        if not self.path.exists() and (name != Path(name).name or runtime.offline):
            raise ModelError(f"cannot load the detector {name}: there is no file {self.path}")
        if self.path.suffix in (".yaml", ".yml"):
            raise ModelError(f"{name} describes a network but holds no trained weights")
        try:
            self._model = import_ultralytics(runtime.cache).YOLO(str(self.path))
            task, names = self._model.task, self._model.names
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"cannot load the detector {name}: {first_line(error)}") from error
        if task not in TASKS_WITH_BOXES:
            raise ModelError(f"{name} is a model for the task {task!r}; give one for 'detect'")
        self.version = yolo_version(name, runtime)
        people = [index for index, label in names.items() if label.lower() == "person"]
        if not people and len(names) > 1:
            raise ModelError(f"the detector {name} has no class named person")
        self._classes = people or None
        self._side = int(np.max(self._model.overrides.get("imgsz", SIDE)))

    def detect(self, images: Sequence[Image], detail: float = 1) -> list[Detections]:
        with self._runtime.faults(self.version):
            return [self._detect(image, detail) for image in images]

    def _detect(self, image: Image, detail: float) -> Detections:
        (result,) = self._model.predict(
            np.ascontiguousarray(image[..., ::-1]),
            imgsz=32 * round(self._side * math.sqrt(detail) / 32),
            conf=MIN_SCORE,
            classes=self._classes,
            device=self._runtime.device,
            verbose=False,
        )
        xywh = result.boxes.xyxy.cpu().numpy().astype(float)
        xywh[:, 2:] -= xywh[:, :2]
        # YOLO is sure of a person at 0.6, where DETR says 0.95: put both on DETR's scale.
        sureness = np.interp(result.boxes.conf.cpu().numpy(), (MIN_SCORE, 0.6, 1), (0.5, 0.95, 1))
        return Detections(xywh, sureness)
