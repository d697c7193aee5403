"""Carrying a recording's sound into a new file, in step with its frames."""

from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from lectrack.geometry import Floats
from lectrack.video.container import open_source
from lectrack.video.packets import demux
from lectrack.video.table import Clock

RATE = 48_000
DRIFT_S = 0.04
"""Sound further than this from its stamp is cut, or padded with silence."""
CLOCK_CHANGE_S = 1.0
"""Near a restart of the clock, sound that runs on within this belongs to the earlier clock."""


class Sound:
    """The first sound track, as AAC. Does nothing if there is none."""

    def __init__(self, path: Path, clocks: list[Clock], out: OutputContainer) -> None:
        self._source, self._clocks, self._out = open_source(path), clocks, out
        self._written = 0
        self._pieces: Iterator[tuple[float, Floats]] = iter(())
        tracks = [s for s in self._source.container.streams.audio if s.codec_context and s.channels]
        self._stream = None
        if tracks:
            self._layout = "mono" if tracks[0].channels == 1 else "stereo"
            self._stream = out.add_stream("aac", RATE, {"aac_coder": "fast"}, layout=self._layout)
            self._pieces = self._decoded(tracks[0])
        self._next = next(self._pieces, None)

    def copy_until(self, seconds: float) -> None:
        while self._next is not None and self._next[0] < seconds:
            start, samples = self._next
            late = round(start * RATE) - self._written
            if late > DRIFT_S * RATE or not self._written:
                for done in range(0, late, RATE):
                    self._encode(np.zeros((len(samples), min(late - done, RATE)), np.float32))
            self._encode(samples[:, -late:] if late < -DRIFT_S * RATE or start < 0 else samples)
            self._next = next(self._pieces, None)

    def finish(self, seconds: float) -> None:
        self.copy_until(seconds)
        if self._stream is not None:
            self._out.mux(self._stream.encode())

    def close(self) -> None:
        self._source.container.close()

    def _encode(self, samples: Floats) -> None:
        if self._stream is not None and samples.size:
            clean = np.ascontiguousarray(np.nan_to_num(samples).clip(-1, 1), np.float32)
            frame = av.AudioFrame.from_ndarray(clean, "fltp", self._layout)
            frame.sample_rate, frame.pts, frame.time_base = RATE, self._written, Fraction(1, RATE)
            self._written += frame.samples
            self._out.mux(self._stream.encode(frame))

    def _decoded(self, track: av.AudioStream) -> Iterator[tuple[float, Floats]]:
        """Pieces of sound, each with its time from the first frame."""
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        positions = [clock.position for clock in self._clocks]
        position, shift, time = 0, self._clocks[0].shift, 0.0
        for packet in demux(self._source, track):
            position = packet.pos or position
            try:
                frames = packet.decode()
            except av.FFmpegError:
                continue
            for frame in frames:
                if frame.pts is not None:
                    if abs(frame.time + shift - time) > CLOCK_CHANGE_S:
                        shift = self._clocks[max(bisect_right(positions, position) - 1, 0)].shift
                    time = frame.time + shift
                kind = frame.format.name, frame.layout.name, frame.sample_rate
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("fltp", self._layout, RATE)
                for piece in resamplers[kind].resample(frame):
                    yield time, piece.to_ndarray().astype(np.float32)
                    time += piece.samples / RATE
