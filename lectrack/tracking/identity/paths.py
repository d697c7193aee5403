"""One person's path through the segments: never two at once, and each change has its cost."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from lectrack.geometry import Floats
from lectrack.tracking.identity.segments import Segment
from lectrack.tracking.logistic import chance

SHARPNESS = 4.0
"""Odds are raised to this power while paths are summed. Otherwise the many paths through a crowd's
fragments would outweigh the one through a long segment that matches well."""


def membership(segments: Sequence[Segment], evidence: Floats) -> Floats:
    """For each segment, the chance that the path takes it, by the forward-backward algorithm.

    A path's log odds are the evidence of its segments, less the costs of getting between them.
    """
    firsts, lasts = [s.first.frame for s in segments], [s.last.frame for s in segments]
    entries, exits = (
        SHARPNESS * np.array([(s.entry_cost, s.exit_cost) for s in segments]).T
    ).tolist()
    links = [{at: SHARPNESS * cost for at, cost in s.links.items()} for s in segments]
    onwards: list[dict[int, float]] = [{} for _ in segments]
    for index, costs in enumerate(links):
        for earlier, cost in costs.items():
            onwards[earlier][index] = cost
    gains = (SHARPNESS * evidence).tolist()
    forward, total = _sweep(firsts, lasts, entries, exits, links, gains)
    mirrored = [-frame for frame in lasts], [-frame for frame in firsts]
    backward, _ = _sweep(*mirrored, exits, entries, onwards, gains)
    taken = (np.add(forward, backward) - gains - total).clip(max=-1e-11)
    return chance((taken - np.log(-np.expm1(taken))) / SHARPNESS)


def _sweep(
    firsts: list[int],
    lasts: list[int],
    entries: list[float],
    exits: list[float],
    links: list[dict[int, float]],
    gains: list[float],
) -> tuple[list[float], float]:
    """The log of the summed odds of the paths that end in each segment, and of all paths."""
    indices, odds, away = range(len(firsts)), [0.0] * len(firsts), 0.0
    ending = deque(sorted(indices, key=lasts.__getitem__))
    for index in sorted(indices, key=firsts.__getitem__):
        while lasts[ending[0]] < firsts[index]:
            over = ending.popleft()
            away = _log_sum([away, odds[over] - exits[over]])
        linked = [odds[earlier] - cost for earlier, cost in links[index].items()]
        odds[index] = gains[index] + _log_sum([away - entries[index], *linked])
    return odds, _log_sum([away, *(odds[index] - exits[index] for index in ending)])


def _log_sum(terms: list[float]) -> float:
    most = max(terms)
    return most + math.log(sum(math.exp(term - most) for term in terms))
