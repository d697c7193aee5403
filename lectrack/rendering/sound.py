"""Carrying a recording's sound into a new file, in step with its frames."""

from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer

from lectrack.geometry import Floats
from lectrack.video.sound import SoundFile, pieces

RATE = 48_000
DRIFT_S = 0.04
"""Sound further than this from its stamp is cut, or padded with silence."""


class Sound:
    """The sound from `start` on, as AAC. Does nothing if there is none."""

    def __init__(self, files: list[SoundFile], start: float, out: OutputContainer) -> None:
        self._out, self._written, self._stream = out, 0, None
        self._layout = "mono" if all(file.channels == 1 for file in files) else "stereo"
        if files:
            self._stream = out.add_stream("aac", RATE, {"aac_coder": "fast"}, layout=self._layout)
        self._pieces = ((time - start, it) for time, it in pieces(files, self._layout, RATE))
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
        self._pieces.close()

    def _encode(self, samples: Floats) -> None:
        if self._stream is not None and samples.size:
            clean = np.ascontiguousarray(np.nan_to_num(samples).clip(-1, 1), np.float32)
            frame = av.AudioFrame.from_ndarray(clean, "fltp", self._layout)
            frame.sample_rate, frame.pts, frame.time_base = RATE, self._written, Fraction(1, RATE)
            self._written += frame.samples
            self._out.mux(self._stream.encode(frame))
