"""Any export of a tracked lecture: of all of it, of the class, or of a range of time."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lectrack.errors import InputError, LectrackError
from lectrack.formats.exports import VIDEOS, save_track
from lectrack.settings.exports import ExportSettings
from lectrack.trajectory import ClassTime, Trajectory
from lectrack.video.footage import Footage


@dataclass(frozen=True)
class Exporter:
    """`footage` is called only if the recording is needed, since it may have to be downloaded."""

    track: Trajectory
    name: str
    footage: Callable[[], Footage]
    settings: ExportSettings
    start: float | None = None
    end: float | None = None

    def write(
        self, format: str, out: Path, progress: Callable[[float], None] | None = None
    ) -> None:
        track, span = self.track, None
        if self.settings.export_trim or format == "cutmarks":
            track = track if track.class_time else self._surveyed()
            span = track.class_time and track.class_time[:2]
        elif track.origin is None and format in ("vtt", "trackhd"):
            with suppress(LectrackError):  # Without the recording, the clocks are taken to agree.
                track = self._surveyed()
        if self.start is not None or self.end is not None:
            span = self._within(track, span or (-track.offset, math.inf))
        if format in VIDEOS:
            from lectrack.rendering.videos import write_overlay, write_reframed

            if format == "overlay":
                write_overlay(self.footage(), track, out, progress, span)
            else:
                write_reframed(self.footage(), track, out, progress, span, self.settings)
        elif span and format == "cutmarks":  # They are applied to the whole recording.
            save_track(replace(track, class_time=ClassTime(*span)), out, self.name, format)
        else:
            save_track(track.excerpt(*span) if span else track, out, self.name, format)

    def _within(self, track: Trajectory, span: tuple[float, float]) -> tuple[float, float]:
        start = span[0] if self.start is None else max(self.start, span[0])
        end = span[1] if self.end is None else min(self.end, span[1])
        if not start < min(end, track.duration):
            first, last = max(span[0], 0), min(span[1], track.duration)
            raise InputError(
                f"--from and --to must hold some of the time from {first:g} to {last:g} s"
            )
        return start, end

    def _surveyed(self) -> Trajectory:
        """A result that was stored without its class time gets it from the recording."""
        from lectrack.footage.class_time import survey

        return survey(self.footage(), self.track)
