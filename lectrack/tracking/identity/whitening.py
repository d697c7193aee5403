"""A distance between people that is fitted to the video in hand.

Embeddings are whitened by their within-tracklet covariance. That shrinks the directions in which
one person varies with pose, light and background, and leaves those in which people differ.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from lectrack.geometry import Floats
from lectrack.tracking.scan.tracklet import Observation
from lectrack.tracking.scan.window_match import OTHER_PERSON

SHRINKAGE = 0.006
"""The variance along a direction at which whitening begins to shrink it."""


def effective_views(observations: Sequence[Observation]) -> float:
    """How many clear views the observations amount to."""
    return sum(observation.quality for observation in observations)


def mean_embedding(observations: Sequence[Observation]) -> Floats:
    vectors = np.array([observation.embedding for observation in observations], np.float32)
    return np.asarray(np.average(vectors, 0, [it.quality for it in observations]), np.float32)


def distances(a: Floats, b: Floats) -> Floats:
    """Half the squared distance between each row of `a` and each of `b`."""
    return np.asarray(((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1)) / 2 - a @ b.T).clip(0)


def appearance_changes(observations: Sequence[Observation]) -> list[int]:
    """The frames after which a tracklet shows, for more than one view, what looks like another."""
    quality = np.array([it.quality for it in observations])[:, None]
    sums = (quality * [it.embedding for it in observations]).cumsum(axis=0)
    views = quality.cumsum(axis=0)
    early, late = views[:-1], views[-1:] - views[:-1]
    apart = np.square(sums[:-1] / early - (sums[-1:] - sums[:-1]) / late).sum(axis=1) / 2
    apart[np.minimum(early, late).ravel() < 1.5] = 0
    if apart.max(initial=0) < 0.6 * OTHER_PERSON:
        return []
    at = int((apart * (early * late).ravel()).argmax()) + 1
    before, after = observations[:at], observations[at:]
    return [*appearance_changes(before), before[-1].frame, *appearance_changes(after)]


def whitening(tracklets: Iterable[Sequence[Observation]]) -> Floats:
    """The matrix that embeddings are multiplied by."""
    # A tracklet that changed hands would teach that two people's difference does not count.
    groups = [group for observations in tracklets for group in _by_appearance(observations)]
    scatter = sum(rows.T @ rows for rows in map(deviations, groups))
    variances, directions = np.linalg.eigh(scatter / sum(map(effective_views, groups)))
    return np.asarray(directions / np.sqrt(1 + variances.clip(0) / SHRINKAGE), np.float32)


def deviations(observations: Sequence[Observation]) -> Floats:
    mean = mean_embedding(observations)
    return np.array([(it.embedding - mean) * it.quality**0.5 for it in observations], np.float32)


def _by_appearance(observations: Sequence[Observation]) -> list[list[Observation]]:
    changes = appearance_changes(observations)
    return [
        list(run) for _, run in groupby(observations, lambda it: bisect_left(changes, it.frame))
    ]
