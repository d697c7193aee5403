"""Which packet holds which frame, when it is shown, and where its decoding can start."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from lectrack.errors import VideoError
from lectrack.geometry import Flags, Floats, Ints
from lectrack.video import clock
from lectrack.video.container import Source, check_length
from lectrack.video.packets import Mark, Packets, scan

DEFAULT_RATE = 25
"""Frames a second, for a bare stream that states none."""


class Clock(NamedTuple):
    """From this byte of the file on, a stamp plus `shift` is the time from the first frame."""

    position: int
    shift: float


@dataclass(frozen=True)
class FrameTable:
    """Frames are numbered as they are shown, packets as they lie in the file."""

    packets: Packets
    times: Floats
    packet_of: Ints
    """For each frame."""
    frame_of: Ints
    """For each packet; -1 if it shows none."""
    keyframes: Ints
    key_packets: Ints
    anchors: Flags
    """Frames shown after all that were decoded before them, which later frames build on."""
    clocks: list[Clock]

    def entry(self, frames: Ints | int) -> Ints:
        """The packet at which to start decoding, to get each of these frames."""
        return np.asarray(self.key_packets[np.searchsorted(self.keyframes, frames, "right") - 1])

    def next_keyframe(self, frame: int) -> int:
        later = self.keyframes[np.searchsorted(self.keyframes, frame, "right") :]
        return int(later[0]) if len(later) else len(self.times)


def read_table(path: Path, source: Source) -> FrameTable:
    packets = scan(path, source)
    if not len(packets.size):
        raise VideoError(f"{path}: has no frames")
    keys = packets.marked(Mark.KEY)
    keys[0] |= not keys.any()
    step = clock.usual_step(packets.stamp, 1 / float(source.stream.guessed_rate or DEFAULT_RATE))
    broadcast = bool(source.container.format.flags & av.format.Flags.ts_discont.value)
    own = clock.filled(packets.stamp, step)
    stamps = clock.joined(own, keys, step, broadcast=broadcast)

    first = int(keys.argmax())
    shown = ~packets.marked(Mark.HIDDEN) & (stamps >= stamps[first])
    shown[:first] = False
    packet_of = np.flatnonzero(shown)[np.argsort(stamps[shown], kind="stable")].astype(np.int32)
    if not len(packet_of):
        raise VideoError(f"{path}: has no frames")
    frame_of = np.full(len(stamps), -1, np.int32)
    frame_of[packet_of] = np.arange(len(packet_of))
    times = clock.increasing(stamps[packet_of] - stamps[packet_of[0]])
    check_length(path, times[-1], len(times))

    key_packets = np.flatnonzero(keys)
    reached = np.where(
        shown[keys], frame_of[keys], np.searchsorted(stamps[packet_of], stamps[keys])
    )
    useful = reached < np.minimum.accumulate(np.append(reached[1:], len(times))[::-1])[::-1]
    anchors = (frame_of == np.maximum.accumulate(frame_of))[packet_of]
    shifts = stamps - own - stamps[packet_of[0]]
    starts = np.flatnonzero(abs(np.diff(shifts, prepend=np.inf)) > clock.TICK_S)
    clocks = [Clock(int(packets.position[n]), float(shifts[n])) for n in starts]
    return FrameTable(
        packets, times, packet_of, frame_of, reached[useful], key_packets[useful], anchors, clocks
    )
