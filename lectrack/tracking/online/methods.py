"""Starts one of the online methods, and runs it through a video."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from lectrack.errors import InputError
from lectrack.geometry import Box, Image
from lectrack.guidance import Guidance
from lectrack.models.base import Models
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.online.tracker import OnlineTracker
from lectrack.tracking.online.trtrack import TrTrack
from lectrack.tracking.presenters.sightings import check_guidance
from lectrack.tracking.templates import TemplateTracker
from lectrack.trajectory import State, Trajectory, frame_at
from lectrack.video.base import Video

Method = Literal["network", "trsm", "trtrack"]
"""The tracker's network alone, the same with TRSM's gate, or TRTrack."""
Start = Callable[[Image, Box], OnlineTracker | TrTrack]
"""Begins to track the target in a box of a first frame."""


def starter(method: Method, models: Models, settings: TrackingSettings) -> Start:
    networks = TemplateTracker(models.tracker, models.scorer, settings)
    if method == "trtrack":
        return partial(TrTrack, networks, models.detector)
    return partial(OnlineTracker, networks, method == "trsm")


def track_online(
    video: Video, start: Start, guidance: Guidance, progress: Callable[[float], None]
) -> Trajectory:
    """Frames before the first box are absent. Scores are the network's own, and not chances."""
    check_guidance(guidance, info := video.info)
    if len(guidance.sightings) != 1 or not (sighting := guidance.sightings[0]).box.area:
        raise InputError("an online method starts from one box: give --box, and --at")
    count, first, tracker = len(info.times), frame_at(info.times, sighting.time), None
    state = np.where(np.arange(count) < first, State.ABSENT, State.DAMAGED).astype(np.int8)
    xywh, score = np.full((count, 4), np.nan), np.full(count, np.nan)
    for frame in video.frames(first):
        if tracker is None:
            tracker = start(frame.rgb(), sighting.box)
        else:
            tracker.step(frame.rgb())
        state[frame.index] = tracker.state
        if tracker.state is State.OBSERVED:
            xywh[frame.index], score[frame.index] = tracker.box, tracker.score
        progress((frame.index + 1) / count)
    shot, panning = np.zeros(count, np.int32), np.zeros(count, bool)
    return Trajectory(
        info.width, info.height, info.times, state, xywh, score, shot, panning, info.partial,
        origin=info.origin,
    )  # fmt: skip
