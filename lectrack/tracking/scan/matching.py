"""TRTrack's bipartite matching of candidate tracklets to neighbour tracklets."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching, min_weight_full_bipartite_matching

from lectrack.geometry import Floats, iou


def mean_iou(neighbours: Floats, candidates: Floats) -> Floats:
    """Equation 1: the weight of each edge. Both sides are shaped (tracklets, frames, 4)."""
    return np.asarray(iou(neighbours[:, None], candidates[None]).mean(axis=-1))


def match(weights: Floats) -> dict[int, int]:
    """Equation 2: the column matched to each row, over the edges that weigh anything.

    Hopcroft-Karp knows no weights, so where it had a choice the heaviest matching is taken.
    """
    edges = weights > 0
    if not edges.any():
        return {}
    columns = maximum_bipartite_matching(csr_array(edges), perm_type="column")
    if np.count_nonzero(columns >= 0) < np.count_nonzero(edges):
        # Each row gets a spare column, worth next to nothing, which stands for no match.
        spared = np.hstack([weights, 1e-9 * np.eye(len(weights))])
        _, columns = min_weight_full_bipartite_matching(csr_array(spared), maximize=True)
    return {row: int(column) for row, column in enumerate(columns) if 0 <= column < edges.shape[1]}
