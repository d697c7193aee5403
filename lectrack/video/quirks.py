"""What some streams do that their packets do not show, found by decoding a few of them."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import av
import numpy as np

from lectrack.geometry import Flags, Floats
from lectrack.video.container import Source, open_source
from lectrack.video.packets import Mark, Packets, demux

SAMPLE_PACKETS = 32
RECOVERY_PACKETS = 600
"""How long to wait for a picture after starting at a key frame."""
MAX_LEADING = 16
"""The most frames that may follow a key frame in the file, yet be shown before it."""
NO_SHOWING_TIMES = ("avi", "asf")
INTERLACED = (2, 3, 4, 5)
"""FFmpeg's numbers for the orders of fields."""


def second_fields(path: Path, source: Source, packets: Packets) -> Flags:
    """The packets that hold the second half of a frame, in H.264 that is coded by fields."""
    codec, none = source.stream.cctx, np.zeros(len(packets.size), bool)
    if codec.name != "h264" or codec.field_order not in INTERLACED:
        return none
    first = int(packets.marked(Mark.KEY).argmax())
    sample = list(_decoded(path, source, first, SAMPLE_PACKETS))
    stamps = packets.best_stamp
    spacing = np.diff(np.sort(stamps[sample]))
    frame_s = np.median(spacing[spacing > 0]) if (spacing > 0).any() else 0
    steps = np.diff(stamps, prepend=np.inf)
    follows = (steps >= 0) & (steps < 0.75 * frame_s)
    if len(sample) < 0.75 * min(SAMPLE_PACKETS, len(none) - first):
        follows |= np.isnan(stamps)
    follows[: first + 1] = False
    place = np.arange(len(none))
    return np.asarray((place - np.maximum.accumulate(np.where(follows, 0, place))) % 2 == 1)


def order_is_unknown(path: Path, source: Source, stamps: Floats) -> bool:
    """Whether frames are reordered though the file does not say how, as in AVI or bare H.264."""
    if not source.stream.cctx.has_b_frames:
        return False
    if source.container.format.name in NO_SHOWING_TIMES or np.isnan(stamps).mean() > 0.01:
        return True
    if (np.diff(stamps) < 0).mean() > 0.01 if len(stamps) > 1 else True:
        return False
    return bool((np.diff(list(_decoded(path, source, 0, 2 * SAMPLE_PACKETS))) < 0).any())


def recovery_frames(path: Path, source: Source, keys: Flags) -> int:
    """How long the picture takes to be whole after a key frame. Live encoders refresh gradually."""
    later = np.flatnonzero(keys)[1:3].tolist()
    if source.stream.cctx.name != "h264" or not later:
        return 0
    gradual = [key for key in later if key not in _decoded(path, source, key, 2)]
    waits = [next(_decoded(path, source, key, RECOVERY_PACKETS), key) - key for key in gradual]
    # The stream counts its wait in reference frames, which may be as few as one in four.
    return 4 * max(waits) + MAX_LEADING if waits else 0


def _decoded(path: Path, like: Source, first: int, count: int) -> Iterator[int]:
    """The numbers of the packets whose frames come of decoding these, in the order they come."""
    source = open_source(path, like.stream.index)
    with closing(source.container):
        codec = source.stream.cctx
        codec.thread_count, codec.options = 1, {"skip_loop_filter": "all", "skip_idct": "all"}
        chosen = islice(demux(source.container, source.stream), first, first + count)
        for number, packet in enumerate(chosen, first):
            packet.pts, packet.dts = number, None
            with suppress(av.FFmpegError):
                yield from (frame.pts or 0 for frame in codec.decode(packet))
        with suppress(av.FFmpegError):
            yield from (frame.pts or 0 for frame in codec.decode())
