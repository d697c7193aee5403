"""The looks met so far. They steer attention; identity is settled later, with all the video."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lectrack.geometry import Floats
from lectrack.tracking.likeness import distances, mean_look, weight
from lectrack.tracking.tracklet import Vector, View

STRANGER, NOISE = 0.1, 0.1
"""Somebody is a stranger beyond the first distance, plus the second over their number of views."""
ALONE = 2.0
"""That reach grows by this factor while nobody has been seen beside the teacher."""
MAX_LOOKS = 64


@dataclass
class Gallery:
    teacher: list[Vector] = field(default_factory=list)
    others: list[Vector] = field(default_factory=list)

    def margin(self, views: Sequence[View]) -> float:
        """The log of how much nearer the views are to the teacher than to anybody else."""
        look = mean_look(views)
        stranger = STRANGER + NOISE / max(weight(views), 0.3)
        alternative = (
            min(_nearest(self.others, look), stranger) if self.others else ALONE * stranger
        )
        return float(np.log(alternative / _nearest(self.teacher, look)))

    @staticmethod
    def add(looks: list[Floats], look: Floats) -> None:
        """When the list is full, the new look replaces the one most like it."""
        if len(looks) < MAX_LOOKS:
            looks.append(look)
        else:
            looks[int(distances(np.array(looks), look[None]).argmin())] = look


def _nearest(looks: list[Floats], look: Floats) -> float:
    return max(float(distances(np.array(looks), look[None]).min()), 1e-3) if looks else 1.0
