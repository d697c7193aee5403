"""Reading a lecture's sound, timed from the first frame of the picture that was tracked."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from lectrack.errors import VideoError
from lectrack.geometry import Floats
from lectrack.trajectory import Origin
from lectrack.video.container import open_container, open_source, sound_start, sound_track
from lectrack.video.footage import Footage, Kind, View, view_named
from lectrack.video.packets import demux
from lectrack.video.table import Clock, read_table

CLOCK_CHANGE_S = 1.0
"""Near a restart of the clock, sound that runs on within this belongs to the earlier clock."""
LEVEL_S = 0.1
LEVEL_RATE = 8000
"""Samples a second. Speech has nearly all of its energy below half of it."""


class SoundFile(NamedTuple):
    path: Path
    clocks: list[Clock]
    channels: int


def sound_files(footage: Footage, origin: Origin) -> list[SoundFile]:
    """The tracked view's own sound, or else that of the first other view that has any."""
    tracked = view_named(footage, origin.view)
    others = sorted(set(footage) - {tracked}, key=lambda it: (it.kind != Kind.SOUND, it.name))
    found = list(_own_sound(tracked, origin))
    return found or next(filter(None, (list(_side_sound(it, origin)) for it in others)), [])


def pieces(files: list[SoundFile], layout: str, rate: int) -> Iterator[tuple[float, Floats]]:
    """Each with its time, and with a row for each channel."""
    for file in files:
        with closing(open_container(file.path)) as container:
            resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
            positions = [clock.position for clock in file.clocks]
            position, shift, time = 0, file.clocks[0].shift, 0.0
            for packet in demux(container, *filter(None, [sound_track(container)])):
                position = packet.pos or position
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    continue
                for frame in frames:
                    if frame.pts is not None:
                        if abs(frame.time + shift - time) > CLOCK_CHANGE_S:
                            shift = file.clocks[max(bisect_right(positions, position) - 1, 0)].shift
                        time = frame.time + shift
                    kind = frame.format.name, frame.layout.name, frame.sample_rate
                    if kind not in resamplers:
                        resamplers[kind] = av.AudioResampler("fltp", layout, rate)
                    for piece in resamplers[kind].resample(frame):
                        yield time, piece.to_ndarray().astype(np.float32)
                        time += piece.samples / rate


def loudness(files: list[SoundFile]) -> tuple[Floats, Floats]:
    """The start of each `LEVEL_S` that has sound, and its level in dB below full scale."""
    rows = [
        (time // LEVEL_S, samples[0] @ samples[0], samples.size)
        for time, samples in pieces(files, "mono", LEVEL_RATE)
    ]
    slots, energy, count = np.nan_to_num(np.reshape(rows, (-1, 3))).T
    unique, index = np.unique(slots, return_inverse=True)
    power = np.bincount(index, energy) / np.bincount(index, count).clip(1)
    return unique * LEVEL_S, 10 * np.log10(power + 1e-10)


def _own_sound(view: View, origin: Origin) -> Iterator[SoundFile]:
    for part, start in zip(view.parts, origin.starts, strict=False):
        if start is not None:
            source = open_source(part.path, origin.stream)
            with closing(source.container):
                if track := sound_track(source.container):
                    clocks = read_table(part.path, source).clocks
                    shifted = [Clock(clock.position, clock.shift + start) for clock in clocks]
                    yield SoundFile(part.path, shifted, track.cctx.channels)


def _side_sound(view: View, origin: Origin) -> Iterator[SoundFile]:
    start = 0.0
    for part in view.parts:
        with suppress(VideoError), closing(open_container(part.path)) as container:
            start = start if part.start is None else part.start
            if track := sound_track(container):
                shift = start - origin.offset - sound_start(track)
                yield SoundFile(part.path, [Clock(0, shift)], track.cctx.channels)
            start += (container.duration or 0) / av.time_base
