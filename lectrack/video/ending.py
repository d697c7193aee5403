"""Telling whether a file ends before its recording did. Each container shows it in its own way."""

from pathlib import Path
from typing import Any

import av

from lectrack.video.container import MATROSKA, MP4, Source

SHORTFALL_S = 1.0
"""A file that holds this much less than its header promises was cut short."""
UNREAD = 0.05
"""A fragmented MP4 with this share of its bytes after its last packet could not be read on."""
TS_PACKET_BYTES = (188, 192, 204)
ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
"""Opens the header that states the file's size, 40 bytes on."""


def index_overruns(source: Source) -> bool:
    """Whether the index lists frames beyond the end of the file."""
    entries = source.stream.index_entries
    return bool(len(entries)) and entries[-1].pos >= (source.container.size or 0)


def ends_early(path: Path, source: Source, last: list[av.Packet[Any]], video_end: float) -> bool:
    """`last` has the last packet of each stream, and `video_end` the last frame's seconds."""
    (container, stream), size = source, source.container.size or 0
    kind = container.format.name
    if kind == "mpegts":
        return _ends_inside_a_packet(path, size)
    if index_overruns(source) or any(packet.is_corrupt for packet in last):
        return True
    if kind == "asf":
        with path.open("rb") as file:
            header = file.read(1 << 16).partition(ASF_PROPERTIES)[2]
        return int.from_bytes(header[24:32], "little") * (1 - UNREAD) > size
    if kind == "avi":
        return float((stream.frames - 1) * (stream.time_base or 0)) - video_end > SHORTFALL_S
    if kind == MP4 and not stream.frames:
        return max(((p.pos or 0) + p.size for p in last), default=0) < (1 - UNREAD) * size - 4096
    if kind in (MATROSKA, "flv", "mxf", "rm"):
        ends = [float(((p.pts or p.dts or 0) + (p.duration or 0)) * p.time_base) for p in last]
        return (container.duration or 0) / av.time_base - max(ends, default=0.0) > SHORTFALL_S
    return False


def _ends_inside_a_packet(path: Path, size: int) -> bool:
    with path.open("rb") as file:
        file.seek(max(size - 3 * max(TS_PACKET_BYTES), 0))
        tail = file.read()[::-1]
    # Each packet starts with "G", after a time code of four bytes if it is 192 long.
    return not any(tail[n - 1 - 4 * (n == 192) :: n].startswith(b"GG") for n in TS_PACKET_BYTES)
