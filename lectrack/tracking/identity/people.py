"""Grows a person from one of their segments.

The path through the segments is found, its surest segments join the person's gallery, and the
path is found again with what they show.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lectrack.geometry import Floats
from lectrack.tracking.identity.likelihood import CLEAR_VIEWS, Likelihood
from lectrack.tracking.identity.paths import membership
from lectrack.tracking.identity.segments import ALONE, AT_CROSSING, Segment
from lectrack.tracking.logistic import Weights, log_odds

ROUNDS = 16


@dataclass(frozen=True)
class Person:
    """Arrays with a value for each of a video's segments."""

    chances: Floats
    """That the segment shows this person."""
    evidence: Floats
    """Of the segment's run, from appearance alone. It says whose claim to a run is stronger."""


class People:
    """A video's segments, each with its `role`: the log odds that it holds the front."""

    def __init__(self, segments: Sequence[Segment], role: Floats, weights: Weights) -> None:
        self.segments, self.role, self._weights = segments, role, weights

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.segments, self.role)

    def with_segment(self, segment: Segment) -> People:
        """With one more at the end, linked to none, who holds the front."""
        return People([*self.segments, segment], np.append(self.role, 0), self._weights)

    def person(self, seed: int) -> Person:
        """Whoever the seed shows."""
        profiles = self.likelihood.profiles
        joined = np.where(np.arange(len(self.segments)) == seed, 0, ROUNDS)
        on_path = joined == 0
        # A glimpse in a crossing may show two people in one box.
        crossing = np.array([AT_CROSSING in (s.entry_cost, s.exit_cost) for s in self.segments])
        usable = profiles.views >= CLEAR_VIEWS / np.where(crossing, 1, 2)
        for round_ in range(1, ROUNDS):
            evidence: Floats = np.zeros(len(joined))
            if profiles.views[joined < ROUNDS].any():
                cues = self.likelihood.cues(joined < ROUNDS, on_path, joined)
                evidence = log_odds(cues, self._weights)
            evidence[seed] = 10 * (np.abs(evidence).max() + ALONE)
            chances = membership(self.segments, evidence)
            on_path = chances > 0.5
            joined[~on_path] = ROUNDS
            if not (fresh := usable & (chances > 0.85) & (joined == ROUNDS)).any():
                break
            # The surest go first, so that a look-alike is judged by a gallery that knows more.
            surest = evidence[fresh].max()
            fresh &= evidence >= min(surest, 0.9**round_ * surest)
            # It takes a second tracklet to tell how near the person's returns usually come.
            strange = fresh & (profiles.tracklet != profiles.tracklet[seed])
            if strange.any() and np.ptp(profiles.tracklet[joined < ROUNDS]) == 0:
                first = profiles.tracklet[strange][evidence[strange].argmax()]
                fresh &= ~strange | (profiles.tracklet == first)
            joined[fresh] = round_
        return Person(chances, np.bincount(profiles.run, evidence).astype(float)[profiles.run])
