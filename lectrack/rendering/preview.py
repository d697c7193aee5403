"""What a browser is given to play, so that its clock and pixels match a track's."""

from contextlib import closing
from pathlib import Path

import av

from lectrack.rendering.mp4 import Progress, redraw
from lectrack.video.container import MATROSKA, MP4, Source, open_source
from lectrack.video.ending import index_overruns
from lectrack.video.picture import Display
from lectrack.video.pyav import PyAVVideo

PREVIEW_SIDE = 960
"""The longer side of a preview, in pixels."""
START_TOLERANCE_S = 0.01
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
            source.stream.codec_context.name in pictures
            and len(container.streams.video) == 1
            and all(s.codec_context and s.name in sounds for s in container.streams.audio)
            and container.duration
            and not index_overruns(source)
            and (first := _plain_first_frame(source)) is not None
            and abs(first.time or 0) < START_TOLERANCE_S
        )


def write_preview(video: Path, out: Path, progress: Progress | None = None) -> None:
    """A small H.264 copy: upright, with square pixels, and starting at time 0."""
    with closing(PyAVVideo(video)) as source:
        info = source.info
        width = round(info.width * min(PREVIEW_SIDE / max(info.width, info.height), 1))
        size = width, round(info.height * width / info.width)
        redraw(source, out, size, lambda frame: frame.rgb(width), progress, "superfast")


def _plain_first_frame(source: Source) -> av.VideoFrame | None:
    """The first frame, unless it needs turning, stretching or a format that browsers lack."""
    try:
        frame = next(source.container.decode(source.stream))
    except (av.FFmpegError, StopIteration):
        return None
    plain = (
        frame.format.name in ("yuv420p", "yuvj420p")
        and not frame.interlaced_frame
        and Display.of(frame, source.stream.sample_aspect_ratio)
        == Display(frame.width, frame.height)
    )
    return frame if plain else None
