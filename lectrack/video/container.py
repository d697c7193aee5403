"""Opening a media file: only that file, only ordinary containers, only within the limits."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from lectrack.errors import VideoError

MAX_SIDE = 8192
"""Pixels; 8K is 7680 wide."""
MAX_PIXELS = 8192 * 4352
MAX_HOURS = 24
MAX_FRAMES = MAX_HOURS * 3600 * 60

CONTAINERS = (
    "mov,matroska,avi,asf,flv,live_flv,mpegts,mpeg,mxf,ogg,dv,rm,nut,wtv,dhav,ivf,"
    "h264,hevc,m4v,mpegvideo,vc1,mjpeg,obu,yuv4mpegpipe,mp3,aac,flac,wav"
)
"""Each holds its own data. Playlists and scripts, which name other files, are left out."""
MP4, MATROSKA = "mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm"
"""FFmpeg's names for these families of containers."""
STILLS = Disposition.attached_pic | Disposition.timed_thumbnails


class Source(NamedTuple):
    container: InputContainer
    stream: VideoStream


def open_source(path: Path, index: int | None = None, on_card: bool = False) -> Source:
    """The open file and its main video stream, or the one with this index.

    With `on_card`, NVDEC decodes it, unless there is no such card or it lacks the codec.
    """
    container = None
    with suppress(VideoError):
        container = open_container(path, HWAccel("cuda")) if on_card else None
    container = container or open_container(path)
    try:
        streams = video_streams(path, container)
    except VideoError:
        container.close()
        raise
    stream = next((it for it in streams if it.index == index), streams[0])
    if stream.cctx.name in ("h264", "hevc"):
        # FFmpeg's guesses at missing stamps hold only for the simpler reordering of older codecs.
        container.flags &= ~av.container.Flags.gen_pts.value
    return Source(container, stream)


def open_container(path: Path, hwaccel: HWAccel | None = None) -> InputContainer:
    if not path.is_file():
        raise VideoError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if not path.stat().st_size:
        raise VideoError(f"{path}: the file is empty")
    try:
        return av.open(
            f"file:{path.absolute()}",
            container_options={"protocol_whitelist": "file", "format_whitelist": CONTAINERS},
            options={"max_pixels": str(MAX_PIXELS)},
            hwaccel=hwaccel,
        )
    except av.FFmpegError as error:
        raise VideoError(f"{path}: {_why_unreadable(path)}") from error


def sound_track(container: InputContainer) -> av.AudioStream | None:
    return next((it for it in container.streams.audio if it.cctx and it.cctx.channels), None)


def sound_start(track: av.AudioStream) -> float:
    """Its first stamp, in seconds."""
    return float((track.start_time or 0) * (track.time_base or 0))


def check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise VideoError(f"{path}: the picture is {width}x{height}; the limit is 8K")


def check_length(path: Path, seconds: float, frames: int) -> None:
    if seconds > MAX_HOURS * 3600 + 1:
        raise VideoError(f"{path}: lasts {seconds / 3600:.1f} hours; the limit is {MAX_HOURS}")
    if frames > MAX_FRAMES:
        raise VideoError(f"{path}: has more than the limit of {MAX_FRAMES:,} frames")


def video_streams(path: Path, container: InputContainer) -> list[VideoStream]:
    """The main one first."""
    moving = [stream for stream in container.streams.video if not stream.disposition & STILLS]
    if not moving:
        raise VideoError(f"{path}: has no video{', only sound' if container.streams.audio else ''}")
    known = [stream for stream in moving if stream.cctx is not None]
    if not known:
        raise VideoError(f"{path}: there is no decoder for its video codec")
    for stream in known:
        check_size(path, stream.cctx.width, stream.cctx.height)
    return sorted(known, key=lambda s: (not s.disposition & Disposition.default, not s.cctx.width))


def _why_unreadable(path: Path) -> str:
    try:
        with path.open("rb") as file:
            head = file.read(512)
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    if head[4:8] == b"ftyp":
        return "the MP4 index is missing or broken, as when a recording or a copy is interrupted"
    if b"<html" in head.lower() or b"<!doctype html" in head.lower():
        return "is a web page, not a video; the download may have needed a login"
    if head.startswith((b"#EXTM3U", b"ffconcat")):
        return "is a playlist, not a video; give the recording itself"
    return "is not a video in a format that can be read"
