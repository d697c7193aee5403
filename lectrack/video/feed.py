"""Reading packets by their number, whatever the container's seeking is worth."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.stream import Discard

from lectrack.video.container import open_source
from lectrack.video.packets import demux
from lectrack.video.table import FrameTable

WALK_PACKETS = 30
"""Up to this many packets are read and dropped, which costs less than a seek."""
LANDING_PACKETS = 64
"""How many packets are examined after a seek, to learn where it landed."""
BYTE_SEEKERS = ("mpegts", "mpeg", "h264", "hevc", "m4v", "mpegvideo", "vc1", "mjpeg")
"""These have no index, and their clocks may restart."""


class Feed:
    def __init__(self, path: Path, table: FrameTable, on_card: bool = False) -> None:
        self.path, self._table = path, table
        self.source = open_source(path, table.stream, on_card)
        self._number: int
        """Of `_packet`, the next to be given."""
        self._begin()

    def packet(self, number: int) -> av.Packet[Any] | None:
        if not self._number <= number <= self._number + WALK_PACKETS:
            self._go_before(number)
        while self._number < number:
            self._packet, self._number = next(self._packets, None), self._number + 1
        packet, self._packet, self._number = self._packet, next(self._packets, None), number + 1
        return packet

    def close(self) -> None:
        self.source.container.close()

    def _begin(self) -> None:
        for stream in self.source.container.streams:
            if stream.index != self.source.stream.index:
                stream.discard = Discard.all
        self._packets = demux(self.source.container, self.source.stream)
        self._packet, self._number = next(self._packets, None), 0

    def _go_before(self, number: int) -> None:
        """Seek ever further back until the landing place is known and early enough."""
        keys = self._table.key_packets
        at = int(np.searchsorted(keys, number, "right")) - 1
        for back in (0, 1, 2, 4, 16, 64):
            with suppress(av.FFmpegError):
                if back <= at and self._seek(int(keys[at - back])) and self._number <= number:
                    return
        self.close()
        self.source = open_source(self.path, self._table.stream)
        self._begin()

    def _seek(self, number: int) -> bool:
        (container, stream), known = self.source, self._table.packets
        if container.format.name in BYTE_SEEKERS:
            position = known.position[max(number - LANDING_PACKETS, 0) : number + 1].max()
            container.seek(int(position), unsupported_byte_offset=True)
        elif np.isfinite(stamp := np.fmax(known.stamp[number], known.decoding_stamp[number])):
            container.seek(round(stamp / stream.time_base), stream=stream)
        else:
            return False
        self._packets = demux(self.source.container, stream)
        for packet in islice(self._packets, LANDING_PACKETS):
            there = np.flatnonzero(known.position == (-2 if packet.pos is None else packet.pos))
            same = [int(n) for n in there if known.size[n] == packet.size]
            if len(same) == 1:
                self._packet, self._number = packet, same[0]
                return True
        return False
