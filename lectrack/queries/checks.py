"""The stretches of a track that are worth a look."""

from dataclasses import dataclass
from typing import Literal

from lectrack.geometry import Flags
from lectrack.trajectory import State, Stretch, Trajectory

DOUBTS = 10
"""How many of the least certain stretches are offered."""
LONGEST_ABSENCES = 3
"""How many absences are offered, in case the teacher was there after all."""
LEAD_IN_SECONDS = 2.0
"""Shown before an appearance, so that a late one is noticed."""
CLIP_SECONDS = 8.0

Kind = Literal["doubt", "miss", "arrival", "return", "absence"]


@dataclass(frozen=True)
class Check:
    """A stretch, and the clip of it to watch, from `start` to `end`."""

    kind: Kind
    start: float
    end: float
    stretch: Stretch
    done: bool
    """The clip has been confirmed or marked absent, with or without its lead-in."""


def checks(track: Trajectory, labelled: Flags) -> list[Check]:
    """The least certain stretches, possible misses, each appearance, the longest absences."""
    unexplained = [s for s in track.absences() if s.state is not State.CUT]
    longest = sorted(unexplained, key=lambda s: -s.seconds)[:LONGEST_ABSENCES]

    def check(kind: Kind, stretch: Stretch, lead_in: float = 0) -> Check:
        end = min(stretch.end, stretch.start + CLIP_SECONDS)
        done = bool(labelled[track.frames_between(stretch.start, end)].all())
        return Check(kind, max(stretch.start - lead_in, 0), end, stretch, done)

    return [
        *(check("doubt", stretch) for stretch in track.least_certain(DOUBTS)),
        *(check("miss", stretch) for stretch in track.missed()),
        *(
            check("return" if number else "arrival", stretch, LEAD_IN_SECONDS)
            for number, stretch in enumerate(track.tracklets())
        ),
        *(check("absence", stretch) for stretch in longest),
    ]
