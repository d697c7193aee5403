"""Which packet holds which frame, when it is shown, and where its decoding can start."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lectrack.errors import VideoError
from lectrack.geometry import Flags, Floats, Ints
from lectrack.video import clock, quirks
from lectrack.video.container import MP4, Source, check_length
from lectrack.video.packets import Mark, Packets, scan

DEFAULT_RATE = 25
"""Frames a second, for a bare stream that states none."""
SMEAR_S = 10.0
"""Damage spreads to the next key frame, but is taken to have faded after this long."""
HOLE_S = 0.2
"""Missing frames that last longer than this, and than three frames, are reported as damage."""
STEADY = 0.9
"""A stream with this share of its frames at one rate is meant to have no pauses."""
QUIET_PACKET = 0.1
"""A frame that takes less than this share of its key frame's bytes brings little that is new."""
BROADCAST = ("mpegts", "mpeg", "ogg", "live_flv", "dhav")
"""These can be joined end to end, and their clocks may jump."""
STREAMED = ("mpegts", "mpeg", "asf", "flv")
"""These can lose packets and leave no trace but the pause."""


class Clock(NamedTuple):
    """From this byte of the file on, a stamp plus `shift` is the time from the first frame."""

    position: int
    shift: float


@dataclass(frozen=True)
class FrameTable:
    """Frames are numbered as they are shown, packets as they lie in the file."""

    container: str
    stream: int
    packets: Packets
    times: Floats
    packet_of: Ints
    """For each frame, the last packet that it needs."""
    frame_of: Ints
    """For each packet; -1 if it shows none."""
    keyframes: Ints
    key_packets: Ints
    """For each key frame, where to start decoding."""
    anchors: Flags
    """Frames shown after all that were decoded before them, which later frames build on."""
    clocks: list[Clock]
    counted: bool
    """The file does not say which packet is which frame, so frames are counted as they come."""
    holes: tuple[range, ...] = ()
    """Where packets are missing: the frame that lasts through the loss, and those built on it."""

    def entry(self, frames: Ints | int) -> Ints:
        """The packet at which to start decoding, to get each of these frames."""
        return np.asarray(self.key_packets[np.searchsorted(self.keyframes, frames, "right") - 1])

    def next_keyframe(self, frame: int) -> int:
        later = self.keyframes[np.searchsorted(self.keyframes, frame, "right") :]
        return int(later[0]) if len(later) else len(self.times)

    def quiet_keyframes(self) -> frozenset[int]:
        sizes = self.packets.size[self.packet_of]
        keys, sizes[self.keyframes] = sizes[self.keyframes], 0
        quiet = np.maximum.reduceat(sizes, self.keyframes) < QUIET_PACKET * keys
        return frozenset(self.keyframes[:-1][quiet[:-1]].tolist())

    def smear(self, frame: int) -> range:
        """The frames that are spoilt if this one is."""
        faded = int(np.searchsorted(self.times, self.times[frame] + SMEAR_S))
        return range(frame, min(self.next_keyframe(frame), faded))


def read_table(path: Path, source: Source) -> FrameTable:
    packets = scan(path, source)
    if packets.marked(Mark.HIDDEN).all():
        raise VideoError(f"{path}: has no frames")
    seconds = quirks.second_fields(path, source, packets)
    counted = quirks.order_is_unknown(path, source, packets.stamp[~seconds])
    keys = packets.marked(Mark.KEY) & ~seconds
    # An MP4 starts at its first frame, even if damage hides that it is a key frame.
    keys[0] |= not keys.any() or source.container.format.name == MP4
    broadcast = source.container.format.name in BROADCAST

    own = (packets.decoding_stamp if counted else packets.best_stamp)[~seconds]
    step = clock.usual_step(own, 1 / float(source.stream.guessed_rate or DEFAULT_RATE))
    own = clock.filled(own, step)
    whole = np.cumsum(~seconds, dtype=np.int32) - 1
    stamps = clock.joined(own, keys[~seconds], step, broadcast=broadcast)[whole]

    first = int(keys.argmax())
    shown = ~packets.marked(Mark.HIDDEN) & ~seconds & (stamps >= stamps[first])
    shown[:first] = False
    if not shown.any():
        raise VideoError(f"{path}: has no frames")
    order = np.flatnonzero(shown)[np.argsort(stamps[shown], kind="stable")].astype(np.int32)
    frame_of = np.full(len(stamps), -1, np.int32)
    frame_of[order] = np.arange(len(order))
    frame_of[seconds] = frame_of[np.flatnonzero(seconds) - 1]
    times = clock.increasing(stamps[order] - stamps[order[0]])
    check_length(path, times[-1], len(times))

    packet_of = order + np.append(seconds[1:], False)[order]
    reached = np.where(shown[keys], frame_of[keys], np.searchsorted(stamps[order], stamps[keys]))
    reached[1:] += quirks.recovery_frames(path, source, keys) + quirks.MAX_LEADING * counted
    useful = reached < np.minimum.accumulate(np.append(reached[1:], len(times))[::-1])[::-1]
    if counted:
        # Each frame comes out, and is shown, when a packet some way after its own goes in.
        later = np.arange(len(times)) + source.stream.cctx.reorder_depth
        pusher = later.clip(max=len(times) - 1)
        packet_of = packet_of[pusher]
        times = times[pusher] + (later - pusher) * max(step, clock.TICK_S)
        times -= times[0]
    shifts = stamps - own[whole] - stamps[order[0]]
    changes = np.flatnonzero(abs(np.diff(shifts, prepend=np.inf)) > clock.TICK_S)
    table = FrameTable(
        source.container.format.name,
        source.stream.index,
        packets,
        times,
        packet_of,
        frame_of,
        keyframes=reached[useful],
        key_packets=np.flatnonzero(keys)[useful],
        anchors=(frame_of == np.maximum.accumulate(frame_of))[order],
        clocks=[Clock(int(packets.position[n]), float(shifts[n])) for n in changes],
        counted=counted,
    )
    return replace(table, holes=_holes(table, step))


def _holes(table: FrameTable, step: float) -> tuple[range, ...]:
    """Pauses with signs of loss. Others are a variable frame rate, as screen recorders write."""
    steps = np.diff(table.times)
    pauses = np.flatnonzero(steps > max(HOLE_S, 3.5 * step))
    if not len(pauses) or table.container == MP4:  # whose index lists even the frames that are lost
        return ()
    steady = (steps < 1.5 * step).mean() > STEADY
    stray = table.packets.marked(Mark.AFTER_STRAY_BYTES)
    stray &= stray.mean() < 1 - STEADY  # or else it is padding
    holes = []
    for frame in pauses.tolist():
        before, after = sorted(table.packet_of[frame : frame + 2].tolist())
        signs = stray[max(before - 3, 0) : after + 1].any()
        if steady if table.container in STREAMED else signs:
            clean = table.next_keyframe(frame) == frame + 1
            holes.append(range(frame, frame + 1 if clean else table.smear(frame + 1).stop))
    return tuple(holes)
