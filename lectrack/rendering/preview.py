"""What a browser is given to play, so that its clock and pixels match a track's."""

from contextlib import closing
from pathlib import Path

import av
import numpy as np

from lectrack.rendering.mp4 import Progress, redraw, repack
from lectrack.trajectory import Origin, frame_durations
from lectrack.video import open_view
from lectrack.video.container import MATROSKA, MP4, Source, open_source
from lectrack.video.ending import index_overruns
from lectrack.video.footage import Footage, as_footage, view_named
from lectrack.video.picture import Display
from lectrack.video.pyav import PyAVVideo

PREVIEW_SIDE = 960
"""The longer side of a preview, in pixels."""
START_TOLERANCE_S = 0.01
SIZE_CHECKS = 24
"""Key frames examined for a change of size, which an MP4 cannot hold."""
PLAYABLE = {
    MP4: ({"h264"}, {"aac", "mp3float"}),
    MATROSKA: ({"vp8", "vp9"}, {"opus", "vorbis"}),
}
"""The video and sound decoders that Chrome, Firefox and Safari all have, for each container."""


def needs_preview(video: Path) -> bool:
    """False only if browsers show the file as it is tracked, with the first frame at time 0."""
    source = open_source(video)
    with closing(source.container) as container:
        pictures, sounds = PLAYABLE.get(container.format.name, (set(), set()))
        return not (
            source.stream.cctx.name in pictures
            and len(container.streams.video) == 1
            and all(s.cctx and s.name in sounds for s in container.streams.audio)
            and container.duration
            and not index_overruns(source)
            and (first := _plain_first_frame(source)) is not None
            and abs(first.time or 0) < START_TOLERANCE_S
        )


def write_preview(
    video: Path | Footage,
    out: Path,
    progress: Progress | None = None,
    *,
    origin: Origin | None = None,
    intact: bool = False,
) -> None:
    """An H.264 MP4 that is upright, has square pixels and shows its first frame at time 0.

    If the recording is known to be `intact` and only its container is amiss, the pictures are
    copied as they are, which is far quicker. Otherwise they are made again, smaller.
    """
    footage, origin = as_footage(video), origin or Origin()
    with closing(open_view(view_named(footage, origin.view), stream=origin.stream)) as source:
        if intact and isinstance(source, PyAVVideo) and _can_repack(source):
            repack(footage, source, out, progress)
            return
        info = source.info
        width = round(info.width * min(PREVIEW_SIDE / max(info.width, info.height), 1))
        size = width, round(info.height * width / info.width)
        span = 0, info.times[-1] + frame_durations(info.times[-2:])[-1]
        redraw(footage, source, out, size, lambda it: it.planes(width), span, progress, "superfast")


def _can_repack(video: PyAVVideo) -> bool:
    table, source = video.table, open_source(video.info.path, video.table.stream)
    with closing(source.container):
        if source.stream.cctx.name != "h264" or _plain_first_frame(source) is None:
            return False
    one_packet_each = len(table.frame_of) - table.key_packets[0] == len(table.times)
    if table.counted or table.holes or len(table.clocks) > 1 or not one_packet_each:
        return False
    keys = table.keyframes[
        np.unique(np.linspace(0, len(table.keyframes) - 1, SIZE_CHECKS, dtype=int))
    ]
    return len({video.stored_size(key) for key in keys.tolist()}) == 1


def _plain_first_frame(source: Source) -> av.VideoFrame | None:
    """The first frame, unless it needs turning, stretching or a format that browsers lack."""
    try:
        frame = next(source.container.decode(source.stream))
    except av.FFmpegError, StopIteration:
        return None
    plain = (
        frame.format.name in ("yuv420p", "yuvj420p")
        and not frame.interlaced_frame
        and Display.of(frame, source.stream.sample_aspect_ratio)
        == Display(frame.width, frame.height)
    )
    return frame if plain else None
