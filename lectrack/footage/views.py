"""Which of a lecture's views and video streams to track."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from lectrack.errors import VideoError
from lectrack.models.base import Detector
from lectrack.tracking.scan.observer import SURE_SCORE
from lectrack.tracking.shots.panes import shows_graphics, whole_frame
from lectrack.tracking.shots.samples import Sample
from lectrack.video import Decoder, open_view
from lectrack.video.base import Frame, Video
from lectrack.video.container import open_container, video_streams
from lectrack.video.footage import Footage, Kind, View

GLANCES = 12
"""How many frames are looked at, to tell what a whole video shows."""


def open_best(footage: Footage, decoder: Decoder, detector: Callable[[], Detector]) -> Video:
    """Of the views whose names promise most, the stream that looks most like the teacher's camera.

    A view that holds only sound is passed over, but a broken one is not made up for by a worse.
    """
    pictures = [(view, stream) for view in footage for stream in _streams(view)]
    best = min((view.kind.rank for view, _ in pictures), default=None)
    pictures = [it for it in pictures if it[0].kind.rank == best] or [(footage[0], None)]
    if len(pictures) > 1:
        pictures = [max(pictures, key=lambda it: _likeness(it[0], it[1], detector()))]
    return open_view(pictures[0][0], decoder, pictures[0][1])


def glances(video: Video) -> list[Frame]:
    """Frames from all over the video: key frames, if it has enough."""
    info = video.info
    among = info.keyframes if len(info.keyframes) >= GLANCES else np.arange(len(info.times))
    chosen = np.unique(among[np.linspace(0, len(among) - 1, GLANCES, dtype=int)])
    return [frame for index in chosen.tolist() for frame in video.frames(index, index + 1)]


def _streams(view: View) -> list[int | None]:
    """None stands for the main one."""
    if view.kind is Kind.SOUND:
        return []
    path = view.parts[0].path
    try:
        with closing(open_container(path)) as container:
            if container.streams.audio and not container.streams.video:
                return []
            return [None, *(stream.index for stream in video_streams(path, container)[1:])]
    except VideoError:
        return [None]


def _likeness(view: View, stream: int | None, detector: Detector) -> float:
    """A camera's picture counts, and so does somebody in it; the less, the more there are."""
    try:
        with closing(open_view(view, stream=stream)) as video:
            samples = [Sample.of(frame) for frame in glances(video)]
    except VideoError:
        return -1.0
    filmed = sum(not shows_graphics(it.shaded, whole_frame(it.grey)) for it in samples)
    people = [np.sum(it.score >= SURE_SCORE) for it in detector.detect([s.rgb for s in samples])]
    return float(filmed + sum(count**-0.5 for count in people if count)) / max(len(samples), 1)
