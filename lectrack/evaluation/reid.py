"""How well a track holds on to the teacher: the ET, ED and TD of the TRTrack paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lectrack.formats.labels import Truth
from lectrack.geometry import Flags, Floats, iou
from lectrack.trajectory import Trajectory, frame_durations

MIN_IOU = 0.3
"""A box that overlaps the teacher's less than this is wrong."""
LONGEST_SKIP_SECONDS = 10.0
"""Unlabelled time up to this long is a doubtful moment. More of it separates two stretches."""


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


def agreement(expected: Floats, found: Floats) -> Flags:
    """The frames on which both have a box on one person, or neither has a box."""
    neither = np.isnan(expected[:, 0]) & np.isnan(found[:, 0])
    return np.asarray(neither | (iou(expected, found) >= MIN_IOU))


def score(track: Trajectory, truth: Truth, known_returns: Sequence[int] = ()) -> Metrics:
    """Unlabelled frames are skipped. A run of errors goes on across them, unless they last long.

    `known_returns` are frames on which the teacher comes back, for truth that labels no absence.
    """
    durations = frame_durations(track.time if truth.time is None else truth.time)
    frames, clock = np.flatnonzero(truth.labelled), np.append(0, durations.cumsum())
    seconds, visible = durations[frames], truth.visible[frames]
    overlap, wrong = iou(truth.xywh, track.xywh)[frames], ~agreement(truth.xywh, track.xywh)[frames]
    skipped = np.append(np.inf, clock[frames[1:]] - clock[frames[:-1] + 1])[: len(frames)]
    resumes = np.isin(frames, known_returns) & (skipped > 0)
    appears = visible & ~np.append(False, visible[:-1])
    returns = visible & (resumes | (appears & (visible.cumsum() > 1)))
    fresh = (skipped > LONGEST_SKIP_SECONDS) | resumes
    errors = wrong & (fresh | ~np.append(False, wrong[:-1]))
    # From each return until the first frame that is right, absent, or beyond unlabelled time.
    ends = np.append(np.flatnonzero(~wrong | ~visible | fresh), len(frames))
    late = np.flatnonzero(returns & wrong)
    delays = [
        seconds[a:b].sum()
        for a, b in zip(late, ends[ends.searchsorted(late, "right")], strict=True)
    ]
    return Metrics(
        et=int(errors.sum()),
        ed=float(seconds[wrong].sum()),
        td=float(sum(delays)),
        returns=int(returns.sum()),
        iou=float(overlap[visible].mean()) if visible.any() else None,
        covered=float(
            seconds.sum() / durations.sum() if durations.any() else truth.labelled.mean()
        ),
    )


def score_closest(track: Trajectory, truth: Truth) -> Metrics:
    """The figures of the presenter whom the truth fits best, since it labels only one person."""
    return min((score(each, truth) for each in track.presenters), key=lambda metrics: metrics.ed)
