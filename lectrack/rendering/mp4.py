"""Writing H.264 in MP4, in the form that every browser and player takes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from lectrack.errors import InputError, LectrackError
from lectrack.formats.exports import EXPORT_MARK, replacing
from lectrack.rendering.sound import Sound
from lectrack.trajectory import frame_at
from lectrack.video.base import Frame, Video
from lectrack.video.clock import usual_step
from lectrack.video.feed import Feed
from lectrack.video.footage import Footage
from lectrack.video.picture import pixels
from lectrack.video.planes import Planes
from lectrack.video.pyav import PyAVVideo
from lectrack.video.sound import sound_files

Progress = Callable[[float], None]
TIME_BASE = Fraction(1, 90_000)
KEY_INTERVAL_S = 2


@contextmanager
def new_mp4(path: Path, comment: str = EXPORT_MARK) -> Iterator[OutputContainer]:
    options = {"movflags": "+faststart"}
    try:
        with replacing(path) as draft, av.open(f"file:{draft}", "w", "mp4", options) as container:
            container.metadata["comment"] = comment
            yield container
    except av.FFmpegError as error:
        raise LectrackError(f"{path}: cannot be written: {error.strerror}") from error


class Encoder:
    """Takes pictures, each with its time. An odd last row or column is dropped.

    The video has the first picture's colour space.
    """

    def __init__(
        self, container: OutputContainer, size: tuple[int, int], step: float, preset: str
    ) -> None:
        self._container, self._step = container, round(step / TIME_BASE)
        rate = Fraction(1 / step).limit_denominator(1001)
        options = {"preset": preset, "crf": "22", "g": str(round(KEY_INTERVAL_S * rate) + 1)}
        # Without reordering, the first frame is at 0 even in a player that ignores edit lists.
        self._stream = container.add_stream("libx264", rate, options | {"bf": "0"})
        codec = self._stream.cctx
        codec.width, codec.height = (max(side // 2 * 2, 2) for side in size)
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        codec.time_base = self._stream.time_base = TIME_BASE

    def add(self, time: float, picture: Planes) -> None:
        codec = self._stream.cctx
        if not codec.is_open:
            codec.colorspace = picture.space
        frame = av.VideoFrame(codec.width, codec.height, "yuv420p")
        for plane, values in zip(frame.planes, picture.yuv, strict=True):
            pixels(plane)[:] = values[: plane.height, : plane.width]
        frame.colorspace = picture.space
        if picture.space != codec.colorspace:
            frame = frame.reformat(dst_colorspace=codec.colorspace)
        frame.pts, frame.time_base = round(time / TIME_BASE), TIME_BASE
        self._mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._mux(self._stream.encode())

    def _mux(self, packets: Iterable[av.Packet[av.VideoStream]]) -> None:
        for packet in packets:
            packet.duration = self._step
            self._container.mux(packet)


def redraw(
    footage: Footage,
    video: Video,
    out: Path,
    size: tuple[int, int],
    draw: Callable[[Frame], Planes],
    span: tuple[float, float],
    progress: Progress | None = None,
    preset: str = "veryfast",
) -> None:
    """A copy of a span of time with each frame redrawn, and with its sound. Damage is black.

    If the span starts before the first frame, that frame is shown from the start.
    """
    times = video.info.times
    first = frame_at(times, span[0])
    stop = max(int(np.searchsorted(times + 5e-4, span[1])), first + 1)
    start, frames = span[0] if span[0] < 0 else times[first], video.frames(first, stop)
    with _copy_of(footage, out) as container:
        encoder = Encoder(container, size, _step(video), preset)
        frame = next(frames, None)
        for index in _with_sound(
            footage, video, container, range(first, stop), start, span[1], progress
        ):
            if frame is not None and frame.index == index:
                picture, frame = draw(frame), next(frames, None)
            else:
                picture = Planes.of(np.zeros((size[1], size[0], 3), np.uint8))
            if index == first and times[first] - start > _step(video):
                encoder.add(0, picture)
            encoder.add(times[index] - start, picture)
        encoder.finish()


def repack(footage: Footage, video: PyAVVideo, out: Path, progress: Progress | None = None) -> None:
    """A copy of the coded pictures, on our clock. Each packet must be one frame."""
    table, first = video.table, int(video.table.key_packets[0])
    ticks = np.round(table.times / float(TIME_BASE)).astype(np.int64)
    shown = ticks[table.frame_of[first:]]
    decoded, duration = ticks - (ticks - shown).max(), round(_step(video) / TIME_BASE)
    with closing(Feed(video.info.path, table)) as feed, _copy_of(footage, out) as container:
        stream = container.add_stream_from_template(feed.source.stream)
        stream.time_base = TIME_BASE
        end = table.times[-1] + _step(video)
        for n in _with_sound(footage, video, container, range(len(ticks)), 0, end, progress):
            if packet := feed.packet(first + n):
                packet.stream, packet.time_base = stream, TIME_BASE
                packet.pts, packet.dts = int(shown[n]), int(decoded[n])
                packet.duration = duration
                container.mux(packet)


def _copy_of(footage: Footage, out: Path) -> AbstractContextManager[OutputContainer]:
    if out.exists() and any(out.samefile(part.path) for view in footage for part in view.parts):
        raise InputError(f"{out}: is the recording itself; choose another name")
    return new_mp4(out)


def _step(video: Video) -> float:
    return usual_step(video.info.times, 1.0)


def _with_sound(
    footage: Footage,
    video: Video,
    container: OutputContainer,
    frames: range,
    start: float,
    end: float,
    progress: Progress | None,
) -> Iterator[int]:
    """Count through some frames, and write the sound from `start` to `end` beside them."""
    with closing(Sound(sound_files(footage, video.info.origin), start, container)) as sound:
        for done, index in enumerate(frames, 1):
            yield index
            sound.copy_until(video.info.times[index] - start)
            if progress:
                progress(done / len(frames))
        sound.finish(end - start)
