"""The settings that can change a track. Each run records them."""

from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import BaseModel, Field

MAX_PRESENTERS = 8
TrackerName = Literal["compact", "ostrack-384", "stark-st50"]


class TrackingSettings(BaseModel):
    detector: str = "facebook/detr-resnet-50"
    """A DETR model on the hub, or an Ultralytics model's name or path."""
    tracker: TrackerName = "compact"
    """The preset of the learned tracker."""
    tracker_weights: Path | None = None
    """A file from `lectrack train tracker`, or the authors' checkpoint. Else the shipped one."""
    trsm_weights: Path | None = None
    """A file from `lectrack train trsm`. Else the shipped weights."""
    trsm_threshold: float = Field(0.75, ge=0, le=1)
    """τ: only a result that TRSM scores above it may replace the latest template."""
    return_threshold: float = Field(0.7, ge=0, le=1)
    """λ: the tracker's confidence at which a candidate is as likely the teacher as not."""
    presenters: int = Field(1, ge=1, le=MAX_PRESENTERS)
    """How many presenters get a track."""
    every_frame: bool = False
    """Follow presenters on every frame: closer boxes, at several times the cost."""
    decoder: Literal["pyav", "nvdec", "decord"] = "pyav"
    """The library that decodes video. `nvdec` is PyAV, with the scan decoded on a GPU."""
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """Where networks run: auto, cpu, cuda or cuda:N."""
    models: Path | None = None
    """A folder filled by `lectrack fetch`, for a machine with no network."""
    cache: Path = Field(default_factory=lambda: user_cache_path("lectrack"))
    """Where models exported for this machine are kept. Safe to delete."""
