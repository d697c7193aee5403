"""A trial of whether a stream's I- and P-frames can be decoded without any of its B-frames.

They can from H.264 encoders in a hurry, such as capture boxes and OBS, which keep one reference.
With several references the result is badly wrong, most of all where the picture is busiest.
"""

import zlib
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from lectrack.video.feed import Feed
from lectrack.video.table import FrameTable

TRIALS = 2
"""The video is cut into this many parts, and the busiest place in each is tried."""
TRIAL_PACKETS = 20


def anchors_suffice(path: Path, table: FrameTable) -> bool:
    keys = table.key_packets[table.key_packets + TRIAL_PACKETS < len(table.frame_of)]
    if len(keys) < TRIALS or not (np.diff(table.frame_of[table.frame_of >= 0]) < 0).any():
        return False
    is_anchor = (table.frame_of < 0) | table.anchors[table.frame_of]
    between = np.cumsum(table.packets.size * ~is_anchor, dtype=np.int64)
    with closing(Feed(path, table)) as feed:
        if feed.source.stream.cctx.name != "h264":
            return False
        for part in np.array_split(keys, TRIALS):
            key = part[np.argmax(between[part + TRIAL_PACKETS] - between[part])]
            packets = np.arange(key, key + TRIAL_PACKETS)
            alone = _checksums(feed, packets[is_anchor[packets]].tolist())
            together = _checksums(feed, packets.tolist())
            # With no referenced B-frame decoded in the trial, it would prove nothing.
            if len(alone) < 3 or not alone.items() < together.items():
                return False
    return True


def _checksums(feed: Feed, numbers: list[int]) -> dict[int | None, int]:
    """By packet, of each frame that others can refer to. Empty if there is any fault."""
    codec = av.CodecContext.create("h264", "r")
    codec.extradata = feed.source.stream.cctx.extradata
    codec.skip_frame, codec.options = "NONREF", {"skip_loop_filter": "all"}
    found = {}
    try:
        for number in [*numbers, None]:
            packet = None if number is None else feed.packet(number)
            if packet is not None:
                packet.pts = number
            for frame in codec.decode(packet):
                if frame.is_corrupt:
                    return {}
                found[frame.pts] = zlib.crc32(frame.to_ndarray().tobytes())
    except av.FFmpegError, ValueError:
        return {}
    return found
