"""Starts a network alone on a first frame, as short-term benchmarks do."""

from collections.abc import Callable
from functools import partial

from lectrack.geometry import Box, Image
from lectrack.models.runtime import Runtime, choose_device
from lectrack.models.tracker import LearnedTracker
from lectrack.models.trsm import TrsmScorer
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.online import OnlineTracker
from lectrack.tracking.templates import TemplateTracker

Start = Callable[[Image, Box], OnlineTracker]
"""Begins to track the target in a box of a first frame."""


def starter(settings: TrackingSettings, gated: bool) -> Start:
    runtime = Runtime(choose_device(settings.device), settings.cache)
    tracker = LearnedTracker(runtime, settings.tracker, settings.tracker_weights)
    networks = TemplateTracker(tracker, TrsmScorer(runtime, settings.trsm_weights), settings)
    return partial(OnlineTracker, networks, gated)
