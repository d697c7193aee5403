"""Getting a machine ready: `lectrack doctor` and `lectrack fetch`."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from lectrack.errors import first_line
from lectrack.flows.launch import START_SERVER
from lectrack.settings import Settings

MEND_OPENCV = (
    "Another package may have brought opencv-python, which needs libGL. Run `pip uninstall -y "
    "opencv-python && pip install --force-reinstall --no-deps opencv-python-headless`."
)


def examine(settings: Settings) -> bool:
    """Print a line for each part, and under a faulty one how to mend it. Says if all are well."""
    well = True
    for name, check, remedy in _CHECKS:
        try:
            print(f"ok     {name:9} {check(settings)}", flush=True)
        except Exception as error:  # Drivers and libraries fail in ways of their own.
            print(f"FAULT  {name:9} {first_line(error)}\n{'':17}{remedy}", flush=True)
            well = False
    return well


def fetch_models(settings: Settings, folder: Path) -> list[Path]:
    """Fill a folder with what the settings would download. The other weights ship with lectrack."""
    from lectrack.api import hub_models
    from lectrack.models import hub
    from lectrack.models.runtime import Runtime
    from lectrack.models.yolo import YoloDetector

    folder.mkdir(parents=True, exist_ok=True)
    if names := hub_models(settings):
        return [hub.fetch(name, folder) for name in names]
    weights = YoloDetector(settings.detector, Runtime("cpu", settings.cache)).path
    return [Path(shutil.copy(weights, folder))]


def _opencv(settings: Settings) -> str:
    import cv2

    if not hasattr(cv2, "__version__"):
        raise ImportError("cv2 is half removed")
    return cv2.__version__


def _device(settings: Settings) -> str:
    from lectrack.models.graphs import import_openvino
    from lectrack.models.runtime import check_card, choose_device

    device = choose_device(settings.device)
    if device == "cpu":
        processor = import_openvino().Core().get_property("CPU", "FULL_DEVICE_NAME")
        return f"cpu with OpenVINO: {processor.strip()}, {os.cpu_count()} threads"
    return f"{device} with {check_card(device)}"


def _models(settings: Settings) -> str:
    """Networks load when first used, so this downloads and exports the detector if need be."""
    from lectrack.api import check_models

    return ", ".join(check_models(settings).values())


def _database(settings: Settings) -> str:
    from lectrack.storage.archive import Archive

    with Archive(settings) as archive, archive.catalog.write():
        return archive.catalog.name


def _store(settings: Settings) -> str:
    from lectrack.storage.objects import probe, results_store

    probe(store := results_store(settings))
    return store.name


def _prefect(settings: Settings) -> str:
    from lectrack.flows.connection import connected
    from lectrack.flows.launch import own_server

    lasting = own_server()
    with connected(settings):
        from lectrack.tasks.orchestration import pool_status

        if lasting:
            return pool_status(settings.work_pool)
        return "a temporary server starts; only `schedule` and `worker` need a lasting one"


_CHECKS: list[tuple[str, Callable[[Settings], str], str]] = [
    ("OpenCV", _opencv, MEND_OPENCV),
    (
        "device",
        _device,
        "The GPU needs driver 580 and compute capability 7.5, or later ones; see `nvidia-smi`. "
        "Or set LECTRACK_DEVICE=cpu.",
    ),
    (
        "models",
        _models,
        "Check the detector setting. With no network, run `lectrack fetch FOLDER` on another "
        "machine, copy the folder here and set LECTRACK_MODELS to it.",
    ),
    (
        "database",
        _database,
        "Start the server and check LECTRACK_DATABASE_URL, or unset it to use SQLite. "
        "SQLite needs LECTRACK_HOME on a local disk with room.",
    ),
    (
        "store",
        _store,
        "Check LECTRACK_STORE_URL and the disk's room; for S3 also LECTRACK_S3_ENDPOINT, "
        "LECTRACK_S3_ACCESS_KEY and LECTRACK_S3_SECRET_KEY.",
    ),
    (
        "Prefect",
        _prefect,
        f"Start it with `{START_SERVER}`, and check PREFECT_API_URL and "
        "PREFECT_API_AUTH_STRING. A temporary server logs to prefect/server.log in LECTRACK_HOME.",
    ),
]
