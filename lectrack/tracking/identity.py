"""Settles who the teacher is, with the whole video in hand.

From a seed, the best path through the pieces is found; its surest pieces join the teacher's
gallery, whoever is seen at the same time joins the others', and the path is found again.
"""

from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Flags, Floats, iou
from lectrack.guidance import Guidance
from lectrack.tracking.attention import backtracked
from lectrack.tracking.gallery import SAME, margin, mean_look, spread, weight
from lectrack.tracking.pieces import Piece, best_path
from lectrack.tracking.presence import liveliness, stature
from lectrack.tracking.tracklet import View

ROUNDS = 6
SEEDS = 4
"""How many different people are tried for the part of the teacher."""
PROFILE_WORTH = 1.5
"""The clear views that a piece needs to stand for its person."""
MOST_PROFILES = 256
FULL_WORTH = 8.0
"""Further views of one piece tell nothing new."""
CERTAIN = 100.0
"""The evidence of a sighting."""
LEAST_SECONDS, LEAST_SHARE = 10.0, 0.05
"""Somebody seen for less than both is only passing through."""


@dataclass(frozen=True)
class Choice:
    piece: Piece
    evidence: float
    joined: bool
    """It follows on from the piece before it."""


class Identifier:
    def __init__(self, pieces: list[Piece], guidance: Guidance, aspect: float) -> None:
        self._pieces = pieces
        size = next(len(piece.views[0].look) for piece in pieces if piece.views)
        self._looks = np.array([mean_look(p.views) if p.views else np.zeros(size) for p in pieces])
        self._worth = np.array([weight(piece.views) for piece in pieces])
        self._tracklet = np.array([piece.tracklet.id for piece in pieces])
        self._start = np.array([piece.first.time for piece in pieces])
        self._end = np.array([piece.last.time for piece in pieces])
        self._bonus = np.array([backtracked(piece.tracklet) for piece in pieces])
        self._presence = (self._end - self._start) * [
            liveliness(piece.tracklet)
            * np.mean([stature(p.box, aspect, guidance.stage) for p in _few(piece.points)])
            for piece in pieces
        ]
        self._barred = np.zeros(len(pieces), bool)
        for absence in guidance.absences:
            self._barred |= (self._start >= absence.start) & (self._end <= absence.end)

    def sighted(self, views: list[View]) -> list[Choice]:
        """The path through the pieces that the user pointed at."""
        seeds = np.zeros(len(self._pieces), bool)
        for view in views:
            near = np.flatnonzero((self._start - 0.3 <= view.time) & (view.time <= self._end + 0.3))
            fits = [
                iou(self._pieces[i].box_at(view.time), view.box)
                - max(self._start[i] - view.time, view.time - self._end[i], 0)
                for i in near
            ]
            if max(fits, default=0) > 0:
                seeds[near[np.argmax(fits)]] = True
        return self._choices(*self._grow(seeds, np.array([view.look for view in views])))

    def most_present(self, duration: float) -> list[Choice]:
        """The path of whoever stands, moves and holds the front for longest, if anybody does."""
        best: tuple[list[int], Floats] = [], np.zeros(0)
        untried = self._presence * ~self._barred * np.minimum(self._worth / PROFILE_WORTH, 1)
        for _ in range(SEEDS):
            if not untried.any():
                break
            seeds = np.arange(len(untried)) == untried.argmax()
            grown = self._grow(seeds, self._looks[:0])
            best = max(best, grown, key=lambda found: self._presence[found[0]].sum())
            untried[grown[0]] = untried[seeds] = 0
        seconds = (self._end - self._start)[best[0]].sum()
        return self._choices(*best) if seconds >= min(LEAST_SECONDS, LEAST_SHARE * duration) else []

    def _grow(self, seeds: Flags, known: Floats) -> tuple[list[int], Floats]:
        admitted = np.where(seeds, 0, ROUNDS + 1)
        path = np.flatnonzero(seeds).tolist()
        for round_ in range(1, ROUNDS + 1):
            margins = self._margins(admitted, path, known)
            evidence = margins * np.minimum(self._worth, FULL_WORTH)
            evidence[self._barred] = 0
            evidence[seeds] = CERTAIN
            path, on_path = best_path(self._pieces, evidence), np.zeros(len(seeds), bool)
            on_path[path] = True
            admitted[~on_path] = ROUNDS + 1
            fresh = on_path & (admitted > ROUNDS) & (self._worth >= PROFILE_WORTH) & ~self._barred
            if not fresh.any():
                break
            admitted[
                fresh & (margins >= min(margins[fresh].max(), max(margins[fresh].max() / 2, 0)))
            ] = round_
        return path, evidence

    def _margins(self, admitted: np.ndarray, path: list[int], known: Floats) -> Floats:
        members = self._heaviest(admitted <= ROUNDS, least=1e-6)
        to_members = 1 - self._looks @ self._looks[members].T
        # A piece is not vouched for by itself, nor by what its tracklet brought in after it.
        own = self._tracklet[:, None] == self._tracklet[members]
        to_members[own & (admitted[members] >= admitted[:, None])] = np.inf
        to_teacher = np.hstack([to_members, 1 - self._looks @ known.T]).min(axis=1, initial=np.inf)
        beside = np.zeros(len(admitted), bool)
        for member in members:
            shared = np.minimum(self._end, self._end[member]) - np.maximum(
                self._start, self._start[member]
            )
            beside |= shared > 0.5
        beside[path] = False
        others = self._heaviest((beside | self._barred) & (to_teacher > SAME), least=PROFILE_WORTH)
        to_others = 1 - self._looks @ self._looks[others].T
        to_others[np.arange(len(admitted))[:, None] == others] = np.inf
        scatter = spread([self._pieces[member].views for member in members])
        nearest = to_others.min(axis=1, initial=np.inf)
        return margin(to_teacher, nearest, self._worth, scatter) + self._bonus

    def _heaviest(self, among: Flags, least: float) -> np.ndarray:
        indices = np.flatnonzero(among & (self._worth >= least))
        return indices[np.argsort(-self._worth[indices], kind="stable")[:MOST_PROFILES]]

    def _choices(self, path: list[int], evidence: Floats) -> list[Choice]:
        return [
            Choice(
                self._pieces[index], float(evidence[index]), previous in self._pieces[index].links
            )
            for previous, index in zip([-1, *path], path, strict=False)
        ]


def _few(points: list) -> list:
    return points[:: max(len(points) // 16, 1)]
