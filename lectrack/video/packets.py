"""One pass over a file's packets, with no decoding."""

import math
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntFlag
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.stream import Stream

from lectrack.geometry import Flags, Floats, Ints
from lectrack.video.container import MAX_FRAMES, Source, check_length

SHORTFALL_S = 1.0
"""A file that holds this much less than its header promises was cut short."""
STRAY_BYTES = 4096
"""More than this between two packets is no header: the demuxer passed over damage."""
VP8_SHOWN = 0x10


class Mark(IntFlag):
    KEY = 1
    HIDDEN = 2
    """Needed for decoding but never shown, such as what an edit list trims."""
    AFTER_STRAY_BYTES = 4


@dataclass(frozen=True)
class Packets:
    """Parallel arrays with a row for each packet of the video stream, in the file's order."""

    stamp: Floats
    """Presentation time in seconds; NaN where the file gives none."""
    position: Ints
    size: Ints
    marks: Ints
    partial: bool

    def marked(self, mark: Mark) -> Flags:
        return (self.marks & mark.value) != 0


def demux(source: Source, *streams: Stream) -> Iterator["av.Packet[Any]"]:
    """The packets that hold data, as far as the file can be read."""
    # PyAV raises IndexError at the end of a file in which damage made up a new stream.
    with suppress(av.FFmpegError, IndexError):
        yield from (packet for packet in source.container.demux(*streams) if packet.size)


def scan(path: Path, source: Source) -> Packets:
    stream = source.stream
    check_length(path, 0, stream.frames if source.container.format.name != "avi" else 0)
    stamps, positions, sizes, marks = array("d"), array("q"), array("i"), array("B")
    key, hidden, after_stray = (mark.value for mark in Mark)
    wanted, vp8 = stream.index, stream.codec_context.name == "vp8"
    latest: dict[int, av.Packet[Any]] = {}
    expected = stray = 0
    for packet in demux(source):
        index, position, size = packet.stream_index, packet.pos, packet.size
        latest[index] = packet
        if position is not None:
            stray |= position - expected > STRAY_BYTES
            expected = position + size
        if index != wanted:
            continue
        unseen = packet.is_discard or (vp8 and not memoryview(packet)[0] & VP8_SHOWN)
        stamps.append(math.nan if packet.pts is None else packet.pts)
        positions.append(-1 if position is None else position)
        sizes.append(size)
        marks.append(key * packet.is_keyframe + hidden * unseen + after_stray * stray)
        stray = 0
        if len(sizes) > MAX_FRAMES:
            check_length(path, 0, len(sizes))
    torn = wanted in latest and latest[wanted].is_corrupt
    whole = slice(len(sizes) - torn)
    return Packets(
        np.asarray(stamps)[whole] * float(stream.time_base or 0),
        np.asarray(positions)[whole],
        np.asarray(sizes)[whole],
        np.asarray(marks)[whole],
        torn or _ends_early(source, list(latest.values())),
    )


def index_overruns(source: Source) -> bool:
    """Whether the index lists frames beyond the end of the file."""
    entries = source.stream.index_entries
    return bool(len(entries)) and entries[-1].pos >= (source.container.size or math.inf)


def _ends_early(source: Source, last_packets: list["av.Packet[Any]"]) -> bool:
    container, stream = source
    if index_overruns(source):
        return True
    ends = [float(((p.pts or p.dts or 0) + (p.duration or 0)) * p.time_base) for p in last_packets]
    if container.format.name == "avi":
        promised = float(stream.frames * (stream.time_base or 0))
    elif container.format.name in ("matroska,webm", "flv", "asf", "mxf", "rm"):
        promised = (container.duration or 0) / av.time_base
    else:
        return False
    return promised - max(ends, default=0.0) > SHORTFALL_S
