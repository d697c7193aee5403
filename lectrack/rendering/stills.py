"""One frame of a recording, or its panorama, as a JPEG."""

from contextlib import closing, suppress
from pathlib import Path

import av
import cv2

from lectrack.errors import VideoError
from lectrack.geometry import Image
from lectrack.panorama import Pose
from lectrack.rendering.stitching import stitch
from lectrack.trajectory import Origin, Trajectory, frame_at
from lectrack.video.base import Frame
from lectrack.video.clock import TICK_S
from lectrack.video.container import MATROSKA, MP4, open_source
from lectrack.video.footage import Footage, view_named
from lectrack.video.picture import Display, Picture
from lectrack.video.pyav import PyAVVideo

QUALITY = 85
INDEXED = (MP4, MATROSKA)
"""These have one clock and an index, so a frame can be found without reading the whole file."""
FRAME_LENGTH_S = 0.5
"""A frame this long before the time asked for is still decoded, as it may be the one on show."""


def still(
    video: Path | Footage, seconds: float, width: int | None = None, origin: Origin | None = None
) -> bytes:
    """The frame on show at a time, as a player shows it. In damage, the next sound frame."""
    return _jpeg(_frame(video, seconds, origin).rgb(width))


def panorama(
    video: Path | Footage, track: Trajectory, pose: Pose, aspect: float, width: int
) -> bytes:
    """See `stitch`."""
    return _jpeg(
        stitch(track, pose, aspect, width, lambda at: _frame(video, at, track.origin).rgb(width))
    )


def _jpeg(rgb: Image) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def _frame(video: Path | Footage, seconds: float, origin: Origin | None) -> Frame:
    origin = origin or Origin()
    placed = zip(view_named(video, origin.view).parts, origin.starts, strict=False)
    start, path = max((at, part.path) for part, at in placed if at is not None and at <= seconds)
    place = path, origin.stream, seconds - start
    return _by_seeking(*place) or _by_table(*place)


def _by_seeking(video: Path, index: int | None, seconds: float) -> Frame | None:
    container, stream = open_source(video, index)
    with closing(container), suppress(av.FFmpegError, StopIteration):
        if container.format.name not in INDEXED or not stream.time_base:
            return None
        first = next(container.decode(stream))
        due = (first.pts or 0) + round((seconds + TICK_S / 2) / stream.time_base)
        container.seek(due, stream=stream)
        shown = None
        for packet in container.demux(stream):
            early = packet.size and (due - (packet.pts or 0)) * stream.time_base > FRAME_LENGTH_S
            stream.cctx.skip_frame = "NONREF" if early else "DEFAULT"
            frames = packet.decode()
            shown = next((f for f in reversed(frames) if (f.pts or 0) <= due), shown)
            if frames and (frames[-1].pts or 0) >= due:
                break
        if shown and not shown.is_corrupt:
            return Picture(0, seconds, shown, Display.of(first, stream.sample_aspect_ratio))
    return None


def _by_table(video: Path, index: int | None, seconds: float) -> Frame:
    with closing(PyAVVideo(video, index)) as source:
        frame = next(source.frames(frame_at(source.info.times, seconds)), None)
    if frame is None:
        raise VideoError(f"{video}: cannot be decoded from {seconds:.1f} s on")
    return frame
