"""How well a track holds on to the teacher: the ET, ED and TD of the TRTrack paper."""

from dataclasses import dataclass

import numpy as np

from lectrack.formats.labels import Truth
from lectrack.geometry import iou, runs
from lectrack.trajectory import Trajectory, frame_durations

MIN_IOU = 0.3
"""A box that overlaps the teacher's less than this is wrong."""


@dataclass(frozen=True)
class Metrics:
    et: int
    """Error times: the number of runs of wrong frames."""
    ed: float
    """Error duration: their length in seconds."""
    td: float
    """Tracking delay: the seconds from each return to the first right frame, summed."""
    returns: int
    iou: float | None
    """The mean over frames on which the teacher is visible, if there are any."""
    covered: float
    """The share of the video's time that the truth labels."""

    def as_json(self) -> dict[str, float | None]:
        return {
            "ET": self.et,
            "ED": round(self.ed, 6),
            "TD": round(self.td, 6),
            "returns": self.returns,
            "IoU": None if self.iou is None else round(self.iou, 6),
            "covered": round(self.covered, 6),
        }

    def lines(self) -> list[str]:
        """The figures in words, for a terminal."""
        overlap = [] if self.iou is None else [f"IoU {self.iou:8.2f}    mean overlap while in view"]
        return [
            f"ET  {self.et:8d}    runs of wrong frames",
            f"ED  {self.ed:8.2f} s  wrong in all",
            f"TD  {self.td:8.2f} s  to find the teacher again (returns: {self.returns})",
            *overlap,
            f"The truth covers {self.covered:.0%} of the video.",
        ]


def score(track: Trajectory, truth: Truth) -> Metrics:
    """Unlabelled frames are skipped, so a run of errors goes on across them."""
    durations = frame_durations(track.time if truth.time is None else truth.time)
    seconds, visible = durations[truth.labelled], truth.visible[truth.labelled]
    overlap = iou(truth.xywh, track.xywh)[truth.labelled]
    wrong = np.where(visible, overlap < MIN_IOU, track.visible[truth.labelled])
    returns = runs(visible)[1:]
    delays = [seconds[a:b][np.logical_and.accumulate(wrong[a:b])].sum() for a, b in returns]
    return Metrics(
        et=len(runs(wrong)),
        ed=float(seconds[wrong].sum()),
        td=float(sum(delays)),
        returns=len(returns),
        iou=float(overlap[visible].mean()) if visible.any() else None,
        covered=float(
            seconds.sum() / durations.sum() if durations.any() else truth.labelled.mean()
        ),
    )


def score_closest(track: Trajectory, truth: Truth) -> Metrics:
    """The figures of the presenter whom the truth fits best, since it labels only one person."""
    return min((score(each, truth) for each in track.presenters), key=lambda metrics: metrics.ed)
