"""Weighs a look against what is known of the teacher and of the other people in the room."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lectrack.geometry import Floats
from lectrack.tracking.tracklet import Vector, View

SAME, SPREADS = 0.03, 1.5
"""Two mean looks are one person within SAME plus this many times the spread of a single look."""
USUAL_SPREAD = 0.05
"""How far one look lies from its person's mean, until the video has shown its own figure."""
MAX_MARGIN = 1.5
MAX_LOOKS = 64


def mean_look(views: Sequence[View]) -> Floats:
    total = np.array([view.quality for view in views], np.float32) @ [v.look for v in views]
    return np.asarray(total / np.linalg.norm(total))


def weight(views: Sequence[View]) -> float:
    """How many clear views these are worth."""
    return sum(view.quality for view in views)


def spread(groups: Sequence[Sequence[View]]) -> float:
    """How far single looks lie from the mean of their group, drawn towards the usual figure."""
    total, count = 2 * USUAL_SPREAD, 2.0
    for views in groups:
        if (worth := weight(views)) > 2:
            mean = mean_look(views)
            total += sum(view.quality * float(1 - view.look @ mean) for view in views)
            count += worth - 1
    return total / count


def margin(to_teacher: Floats, to_others: Floats, worth: Floats, spread: float) -> Floats:
    """Above 0 for the teacher: the log of how much nearer they are than any alternative.

    The alternatives are the nearest other person, and a stranger. The mean of few views is
    uncertain, so for a small `worth` a stranger must be further away.
    """
    stranger = SAME + spread * (SPREADS + 1 / np.maximum(worth, 0.3))
    ratio = np.minimum(to_others, stranger) / np.maximum(to_teacher, 1e-6)
    return np.asarray(np.log(np.maximum(ratio, 1e-6)).clip(-MAX_MARGIN, MAX_MARGIN))


@dataclass
class Gallery:
    """The looks met so far. It steers attention; identity is settled later, with all the video."""

    teacher: list[Vector] = field(default_factory=list)
    others: list[Vector] = field(default_factory=list)

    def margin(self, views: Sequence[View]) -> float:
        look = mean_look(views)
        nearest = [
            np.array(1 - (np.array(looks) @ look).max() if looks else np.inf)
            for looks in (self.teacher, self.others)
        ]
        return float(margin(nearest[0], nearest[1], np.array(weight(views)), 2 * USUAL_SPREAD))

    @staticmethod
    def add(looks: list[Floats], look: Floats) -> None:
        """When the list is full, the new look replaces the one most like it."""
        if len(looks) < MAX_LOOKS:
            looks.append(look)
        else:
            looks[int((np.array(looks) @ look).argmax())] = look
