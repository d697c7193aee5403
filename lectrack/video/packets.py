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
from av.container import InputContainer
from av.stream import Stream

from lectrack.geometry import Flags, Floats, Ints
from lectrack.video.container import MATROSKA, MAX_FRAMES, Source, check_length
from lectrack.video.ending import ends_early

STRAY_BYTES = 1024
"""More than this between two packets is no header: the demuxer passed over something."""
VP8_SHOWN = 0x10
PLACEHOLDER_BYTES = 20
"""Xvid and DivX write frames this small to keep the count, and may call them key frames."""


class Mark(IntFlag):
    KEY = 1
    HIDDEN = 2
    """Needed for decoding but never shown, such as what an edit list trims."""
    AFTER_STRAY_BYTES = 4


@dataclass(frozen=True)
class Packets:
    """Parallel arrays with a row for each packet of the video stream, in the file's order."""

    stamp: Floats
    """When it is shown, in seconds; NaN where the file does not say."""
    decoding_stamp: Floats
    position: Ints
    size: Ints
    marks: Ints
    partial: bool

    @property
    def best_stamp(self) -> Floats:
        return np.where(np.isnan(self.stamp), self.decoding_stamp, self.stamp)

    def marked(self, mark: Mark) -> Flags:
        return (self.marks & mark.value).astype(bool)


def demux(container: InputContainer, *streams: Stream) -> Iterator[av.Packet[Any]]:
    """The packets that hold data, as far as the file can be read."""
    # PyAV raises IndexError at the end of a file in which damage made up a new stream.
    with suppress(av.FFmpegError, IndexError):
        yield from (packet for packet in container.demux(*streams) if packet.size)


def scan(path: Path, source: Source) -> Packets:
    stream, codec = source.stream, source.stream.cctx.name
    unit, is_avi = float(stream.time_base or 0), source.container.format.name == "avi"
    if stream.frames and not is_avi:  # a count comes with an index, whose duration is no guess
        check_length(path, (stream.duration or 0) * unit, stream.frames)
    if source.container.format.name == MATROSKA:
        length = (source.container.duration or 0) - (source.container.start_time or 0)
        check_length(path, length / av.time_base, 0)
    indexed = _index(source) if is_avi else None
    stamps, decoding = array("d"), array("d")
    positions, sizes, marks = array("q"), array("i"), array("B")
    key, hidden, after_stray = (mark.value for mark in Mark)
    wanted, least_key = stream.index, PLACEHOLDER_BYTES if codec == "mpeg4" else 0
    latest: dict[int, av.Packet[Any]] = {}
    expected = stray = 0
    for packet in demux(source.container):
        index, position, size = packet.stream_index, packet.pos, packet.size
        latest[index] = packet
        if position is not None and position > expected:
            stray |= position - expected > STRAY_BYTES
            expected = position
        expected += size
        if index != wanted:
            continue
        unseen = packet.is_discard or (codec == "vp8" and not memoryview(packet)[0] & VP8_SHOWN)
        starts = packet.is_keyframe and size > least_key
        stamps.append(math.nan if (pts := packet.pts) is None else pts * unit)
        decoding.append(math.nan if (dts := packet.dts) is None else dts * unit)
        positions.append(-1 if position is None else position)
        sizes.append(size)
        marks.append(key * starts + hidden * unseen + after_stray * stray)
        stray = 0
        if len(sizes) > MAX_FRAMES:
            check_length(path, 0, len(sizes))
    torn = wanted in latest and latest[wanted].is_corrupt
    shown, decoded, places, lengths, kinds = (
        np.asarray(column)[: len(sizes) - torn]
        for column in (stamps, decoding, positions, sizes, marks)
    )
    if indexed is not None and len(places):
        lost = _lost_time(indexed, places, decoded / unit) * unit
        shown, decoded = shown + lost, decoded + lost
    end = float(np.nan_to_num(decoded[-1:]).sum())
    partial = ends_early(path, source, list(latest.values()), end)
    return Packets(shown, decoded, places, lengths, kinds, partial)


def _index(source: Source) -> Ints:
    """Rows of position and time, taken before demuxing adds its own guesses."""
    entries = ((entry.pos, entry.timestamp) for entry in source.stream.index_entries)
    return np.fromiter(entries, (np.int64, 2))


def _lost_time(index: Ints, positions: Ints, ticks: Floats) -> Floats:
    """AVI's time is a count of frames, which falls behind after damage. The index says how far."""
    if not len(index):
        return np.zeros(len(positions))
    at = np.searchsorted(index[:, 0], positions - 8).clip(max=len(index) - 1)
    listed = index[at, 0] == positions - 8  # the length of a chunk's header
    return np.maximum.accumulate(np.nan_to_num(np.where(listed, index[at, 1] - ticks, 0)).clip(0))
