"""The optional parts of an installation."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from lectrack.errors import ModelError

Extra = Literal["gpu", "train", "yolo", "decord", "vot"]
_MODULES: dict[Extra, str] = {
    "gpu": "torch",
    "train": "torch",
    "yolo": "ultralytics",
    "decord": "decord",
    "vot": "trax",
}


def require(extra: Extra, purpose: str) -> None:
    """Refuse with the command that adds the extra, unless it is installed."""
    if find_spec(_MODULES[extra]) is None:
        made = Path(sys.prefix, "installed").exists()
        command = f"make install EXTRAS={extra}" if made else f"pip install '.[{extra}]'"
        raise ModelError(f"{purpose} needs the {extra} extra: run `{command}` in lectrack's folder")
