"""Starts a network alone on a first frame, as short-term benchmarks do."""

from collections.abc import Callable
from functools import partial

from lectrack.geometry import Box, Image
from lectrack.models.onestream import OneStreamTracker
from lectrack.models.online import OnlineTracker
from lectrack.models.runtime import Runtime, choose_device
from lectrack.models.trsm import TrsmScorer
from lectrack.settings.tracking import TrackingSettings

Start = Callable[[Image, Box], OnlineTracker]
"""Begins to track the target in a box of a first frame."""


def starter(settings: TrackingSettings, gated: bool) -> Start:
    runtime = Runtime(choose_device(settings.device), settings.cache)
    tracker = OneStreamTracker(runtime, settings.tracker, settings.tracker_weights)
    scorer = TrsmScorer(runtime, settings.trsm_weights) if gated else None
    return partial(OnlineTracker, tracker, scorer, settings.trsm_threshold)
