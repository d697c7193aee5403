"""Runs a tracker over a benchmark's sequence, from the box on its first frame."""

import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np

from lectrack import api
from lectrack.errors import InputError
from lectrack.evaluation.datasets import Track
from lectrack.evaluation.overlap import Curves, measure
from lectrack.geometry import Box, Floats, Image
from lectrack.guidance import Guidance, Sighting
from lectrack.settings import Settings
from lectrack.tracking.online.methods import Start

Follow = Callable[[Track], Floats]
"""Gives a box for each frame of a sequence, or NaN."""


@dataclass(frozen=True)
class Result:
    name: str
    boxes: Floats
    seconds: float
    curves: Curves | None
    """None for a test set, whose truth only its server has."""


def run_sequence(track: Track, follow: Follow) -> Result:
    """The servers want a box on every frame, so where there is none the last one stands."""
    if np.isnan(track.boxes[0]).any():
        raise InputError(f"{track.name} has no box on its first frame to start from")
    started = time.perf_counter()
    boxes = follow(track).copy()
    seconds = time.perf_counter() - started
    if len(track.boxes) > 1 and len(boxes) != len(track.boxes):
        raise InputError(f"{track.source} has {len(boxes)} frames but {len(track.boxes)} boxes")
    boxes[0] = track.boxes[0]
    boxes = boxes[np.maximum.accumulate(np.arange(len(boxes)) * ~np.isnan(boxes[:, 0]))]
    return Result(track.name, boxes, seconds, measure(boxes, track.boxes))


def online(start: Start) -> Follow:
    def follow(track: Track) -> Floats:
        images, box = track.images(), Box.of(track.boxes[0])
        tracker = start(next(images), box)
        return np.array([box, *map(tracker.step, images)])

    return follow


def whole_pipeline(settings: Settings) -> Follow:
    def follow(track: Track) -> Floats:
        guidance = Guidance(sightings=(Sighting(0.0, Box.of(track.boxes[0])),))
        run = partial(api.track, guidance=guidance, settings=settings)
        if track.is_video and not track.others:  # One person of several has only a part of it.
            return run(track.source).xywh
        with tempfile.TemporaryDirectory() as folder:
            video = Path(folder) / "sequence.mp4"
            _encode(track.images(), track.rate, video)
            return run(video).xywh

    return follow


def _encode(images: Iterable[Image], rate: float, path: Path) -> None:
    """Nearly without loss, and in 4:4:4, which allows odd sizes."""
    with av.open(path, "w") as container:
        options = {"crf": "10", "preset": "ultrafast", "g": "30"}
        stream = container.add_stream("libx264", Fraction(rate), options)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.pix_fmt = "yuv444p"
        for index, image in enumerate(images):
            if index == 0:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
