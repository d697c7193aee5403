"""The decord back end. Times, limits and safety checks still come from our own table."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import av
import numpy as np

from lectrack.errors import VideoError
from lectrack.extras import require
from lectrack.geometry import runs
from lectrack.video.base import Frame
from lectrack.video.container import MATROSKA, MP4
from lectrack.video.picture import Display, Picture
from lectrack.video.plan import Plan, every_frame, skim_plan
from lectrack.video.pyav import PyAVVideo

SEEKABLE = (MP4, MATROSKA, "avi", "flv")
READABLE = (*SEEKABLE, "asf", "mpeg")
"""In MPEG-TS, for one, decord gives every frame a group of pictures early."""
MAX_DETOUR_S = 120
"""A file in which reaching a frame may mean decoding more than this is refused."""
SAME_PICTURE = 8
"""The mean difference in grey levels below which two decoders agree."""


class DecordVideo:
    def __init__(self, path: Path) -> None:
        self._decord = _import_decord()
        with closing(PyAVVideo(path)) as reference:
            self.info, self._table = reference.info, reference.table
            first = next(reference.frames())
        self._exact = every_frame(self._table)
        self._skims: dict[float, Plan] = {}
        self._readers: dict[bool, tuple[Any, int]] = {}
        """For skims and for exact reads: a reader, and the frame that it would give next."""
        self._damage = np.zeros(len(self.info.times), bool)
        table = self._table
        closed = (table.keyframes == table.key_packets) & (table.container in SEEKABLE)
        self._landings = np.union1d([0], table.keyframes[closed])
        """Frames that decord seeks to correctly. Elsewhere it lands on another, unawares."""
        detour = np.diff(table.times[self._landings], append=table.times[-1]).max()
        irregular = self.info.partial or table.counted or table.holes or detour > MAX_DETOUR_S
        if irregular or table.container not in READABLE:
            raise self._unreadable()
        own = next(self.frames(first.index, first.index + 1), None)
        if own is None or np.abs(own.grey(64).astype(int) - first.grey(64)).mean() > SAME_PICTURE:
            raise self._unreadable()

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        stop = len(self.info.times) if stop is None else stop
        return self._read(self._exact.between(start, stop), skimming=False)

    def skim(self, start: int, stop: int, interval: float) -> Iterator[Frame]:
        if interval not in self._skims:
            self._skims[interval] = skim_plan(self._table, interval)
        return self._read(self._skims[interval].between(start, stop), skimming=True)

    def damaged(self) -> list[tuple[int, int]]:
        return runs(self._damage)

    def close(self) -> None:
        self._readers.clear()

    def _read(self, frames: Sequence[int], *, skimming: bool) -> Iterator[Frame]:
        display = Display(self.info.width, self.info.height)  # decord turns pictures itself
        for index in frames:
            parked = self._readers.pop(skimming, None)
            reader, position = parked or (self._open(), 0)
            key = int(self._landings[np.searchsorted(self._landings, index, "right") - 1])
            try:
                if not key <= position <= index:
                    reader, position = reader if key else self._open(), key
                    if key:
                        reader.seek_accurate(key)
                for _ in range(position, index):  # `skip_frames` would seek, and land wrongly
                    reader.next()
                rgb = reader.next().asnumpy()
            except self._decord.DECORDError, self._decord.DECORDLimitReachedError, StopIteration:
                self._damage[index] = True
                continue
            self._readers[skimming] = reader, index + 1
            frame = av.VideoFrame.from_numpy_buffer(rgb, "rgb24")
            yield Picture(index, float(self.info.times[index]), frame, display)

    def _open(self) -> Any:
        try:
            # With any tolerance, decord passes off an earlier frame as a damaged one.
            reader = self._decord.VideoReader(str(self.info.path.absolute()), fault_tol=0)
        except (self._decord.DECORDError, RuntimeError) as error:
            raise self._unreadable() from error
        if len(reader) != len(self.info.times):
            raise self._unreadable()
        return reader

    def _unreadable(self) -> VideoError:
        return VideoError(f"{self.info.path}: decord cannot read it; set the decoder to pyav")


def _import_decord() -> Any:
    require("decord", "this decoder")
    with suppress(ImportError):
        import torch  # noqa: F401 (loading it after decord can crash the process)
    import decord

    return decord
