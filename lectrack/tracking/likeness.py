"""A distance between people that is fitted to the video in hand.

Each tracklet shows how one person's look varies with pose, light and background. Those directions
are shrunk, which leaves the ones in which people differ.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from lectrack.geometry import Floats
from lectrack.tracking.tracklet import View

TOLERANCE = 0.006
"""A direction is halved when one person's looks vary along it by three times this."""
OTHER_PERSON, CHANGE_WORTH = 0.15, 1.5
"""Two parts of a tracklet this far apart, each of this many clear views, may be two people."""
USUAL_SPREAD, USUAL_WORTH = 0.04, 3.0
"""How far one look lies from its person's mean, and how many views that guess counts for."""


def weight(views: Sequence[View]) -> float:
    """How many clear views these are worth."""
    return sum(view.quality for view in views)


def mean_look(views: Sequence[View]) -> Floats:
    return np.asarray(
        np.average([v.look for v in views], 0, [v.quality for v in views]), np.float32
    )


def distances(a: Floats, b: Floats) -> Floats:
    """Half the squared distance between each row of `a` and each of `b`."""
    a, b = a.astype(np.float32), b.astype(np.float32)
    return np.asarray(((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1)) / 2 - a @ b.T)


def changes_of_look(views: Sequence[View]) -> list[int]:
    """The frames of the views after which a tracklet shows what looks like another person."""
    quality = np.array([view.quality for view in views])[:, None]
    sums, worth = (quality * [view.look for view in views]).cumsum(axis=0), quality.cumsum(axis=0)
    early, late = worth[:-1], worth[-1:] - worth[:-1]
    apart = np.square(sums[:-1] / early - (sums[-1:] - sums[:-1]) / late).sum(axis=1) / 2
    apart[np.minimum(early, late).ravel() < CHANGE_WORTH] = 0
    if apart.max(initial=0) < OTHER_PERSON:
        return []
    at = int((apart * (early * late).ravel()).argmax()) + 1
    return [*changes_of_look(views[:at]), views[at - 1].frame, *changes_of_look(views[at:])]


class Likeness:
    def __init__(self, tracklets: Sequence[Sequence[View]]) -> None:
        # A tracklet that changed hands would teach that two people's difference does not count.
        people = [group for views in tracklets for group in _by_look(views)]
        scatter = sum(deviations.T @ deviations for deviations in map(_deviations, people))
        variances, directions = np.linalg.eigh(scatter / sum(map(weight, people)))
        self._projection = directions / np.sqrt(1 + variances.clip(0) / TOLERANCE)

    def place(self, views: Sequence[View]) -> Floats:
        """Where the mean of the views lies, for `distances`."""
        return mean_look(views) @ self._projection if views else np.zeros(len(self._projection))

    def scatter(self, views: Sequence[View]) -> float:
        """The summed distance of the views from their mean."""
        return float(np.square(_deviations(views) @ self._projection).sum() / 2) if views else 0.0


def _by_look(views: Sequence[View]) -> list[list[View]]:
    changes = changes_of_look(views)
    return [list(group) for _, group in groupby(views, lambda v: bisect_left(changes, v.frame))]


def _deviations(views: Sequence[View]) -> Floats:
    mean = mean_look(views)
    return np.array([(view.look - mean) * view.quality**0.5 for view in views])
