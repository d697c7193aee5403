"""Settles who the teacher is, with the whole video in hand.

From a seed, the best path through the pieces is found; its surest pieces join the teacher's
gallery, whoever is seen at the same time joins the others', and the path is found again.
"""

from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Flags, Floats, Ints, iou
from lectrack.guidance import Guidance
from lectrack.tracking.attention import backtracked
from lectrack.tracking.likeness import USUAL_SPREAD, USUAL_WORTH, Likeness, distances, weight
from lectrack.tracking.pieces import Piece, best_path
from lectrack.tracking.presence import liveliness
from lectrack.tracking.samples import SAMPLE_SECONDS
from lectrack.tracking.tracklet import View, box_at

ROUNDS = 8
NEVER = ROUNDS + 1
SEEDS = 4
"""How many different people are tried for the part of the teacher."""
SAME, SPREADS = 0.01, 0.8
"""Two mean looks are one person within SAME, plus this many times the spread of a single look."""
UNPROMPTED, AFTER_A_CUT = 1.4, 2.0
"""That reach grows by these factors when nobody was pointed at, and for whoever a shot opens on.

Whoever holds the front is then likely to be the teacher, and another camera shows another look.
"""
TWIN = 2.0
"""Two visits this many times nearer to each other than to the teacher are somebody else's."""
FLOOR = 0.004
"""Distances below this are all alike."""
NOISE = 0.5
"""The share of a profile's expected error that is forgiven."""
MAX_MARGIN = 1.5
PROFILE_WORTH = 1.0
"""The clear views that a piece needs to stand for its person."""
MOST_PROFILES = 256
FULL_WORTH = 8.0
"""Further views of one piece tell nothing new."""
GAIN = 2.0
"""The evidence of one clear view at a margin of 1, in the units of the costs in `pieces`."""
CERTAIN = 100.0
"""The evidence of a sighting."""
TOGETHER_SECONDS = 0.5
"""Pieces that share more time than this are two people."""
LEAST_SECONDS, LEAST_SHARE = 10.0, 0.05
"""Somebody seen for less than both is only passing through."""


@dataclass(frozen=True)
class Choice:
    piece: Piece
    evidence: float


class Identifier:
    def __init__(self, pieces: list[Piece], guidance: Guidance) -> None:
        self._pieces = pieces
        likeness = Likeness(
            [tracklet.views for tracklet in dict.fromkeys(p.tracklet for p in pieces)]
        )
        self._looks = np.array([likeness.place(piece.views) for piece in pieces])
        self._scatter = np.array([likeness.scatter(piece.views) for piece in pieces])
        self._worth = np.array([weight(piece.views) for piece in pieces])
        self._tracklet = np.array([piece.tracklet.id for piece in pieces])
        self._start = np.array([piece.first.time for piece in pieces])
        self._end = np.array([piece.last.time for piece in pieces])
        self._bonus = np.array([backtracked(piece.tracklet) for piece in pieces])
        self._presence = np.array([_presence(piece) for piece in pieces])
        opening = {piece.tracklet.id for piece in pieces if piece.coming == 0 and piece.first.frame}
        self._leniency = np.where(np.isin(self._tracklet, list(opening)), AFTER_A_CUT, 1.0)
        self._unprompted = 1.0 if guidance.sightings else UNPROMPTED
        self._barred = np.zeros(len(pieces), bool)
        for absence in guidance.absences:
            self._barred |= (self._start >= absence.start) & (self._end <= absence.end)

    def sighted(self, views: list[View]) -> list[Choice]:
        """The path through the pieces that the user pointed at."""
        seeds = np.zeros(len(self._pieces), bool)
        for view in views:
            late = np.maximum(self._start - view.time, view.time - self._end).clip(0)
            near = np.flatnonzero(late < 1.5 * SAMPLE_SECONDS)
            fits = [
                iou(box_at(self._pieces[i].points, view.time), view.box) - late[i] for i in near
            ]
            if max(fits, default=0) > 0:
                seeds[near[np.argmax(fits)]] = True
        return self._choices(*self._grow(seeds))

    def most_present(self, duration: float) -> list[Choice]:
        """The path of whoever stands, moves and holds the front for longest, if anybody does."""
        best: tuple[list[int], Floats] = [], np.zeros(0)
        untried = self._presence * ~self._barred * np.minimum(self._worth / PROFILE_WORTH, 1)
        most = 0.0
        for _ in range(SEEDS):
            if not untried.any():
                break
            seeds = np.arange(len(untried)) == untried.argmax()
            grown = self._grow(seeds)
            if (fresh := untried[grown[0]].sum()) > most:
                best, most = grown, fresh
            untried[grown[0]] = untried[seeds] = 0
        seconds = (self._end - self._start)[best[0]].sum()
        return self._choices(*best) if seconds >= min(LEAST_SECONDS, LEAST_SHARE * duration) else []

    def _grow(self, seeds: Flags) -> tuple[list[int], Floats]:
        admitted, on_path = np.where(seeds, 0, NEVER), seeds
        for round_ in range(1, NEVER):
            evidence = self._evidence(admitted, on_path)
            evidence[self._barred] = 0
            evidence[seeds] = CERTAIN
            path = best_path(self._pieces, evidence)
            on_path = np.isin(np.arange(len(seeds)), path)
            admitted[~on_path & ~seeds] = NEVER
            fresh = on_path & (admitted == NEVER) & (self._worth >= PROFILE_WORTH) & ~self._barred
            if not fresh.any():
                break
            # What is unbroken from the gallery goes first; of the rest, the surer half.
            unbroken = fresh & np.isin(self._tracklet, self._tracklet[admitted < NEVER])
            surest = evidence[fresh].max()
            surer = fresh & (evidence >= min(surest, surest / 2))
            admitted[unbroken if unbroken.any() else surer] = round_
        return path, evidence

    def _evidence(self, admitted: Ints, on_path: Flags) -> Floats:
        """For each piece, the log of how much nearer it is to the teacher than to anybody else."""
        members = self._heaviest((admitted < NEVER) & (self._worth > 0))
        if not len(members):
            return np.zeros(len(admitted))
        worth = self._worth.clip(1e-3)
        spread = (self._scatter[members].sum() + USUAL_WORTH * USUAL_SPREAD) / (
            (worth[members] - 1).clip(0).sum() + USUAL_WORTH
        )
        # A piece is not vouched for by itself, nor by what its tracklet brought in after it.
        hearsay = self._same_tracklet(members) & (admitted[members] >= admitted[:, None])
        to_teacher = self._nearest(members, hearsay, spread)
        shared = np.minimum(self._end[:, None], self._end[members]) - np.maximum(
            self._start[:, None], self._start[members]
        )
        beside = (shared > TOGETHER_SECONDS).any(axis=1) & ~on_path
        others = self._heaviest(
            (beside | self._barred) & (worth >= PROFILE_WORTH) & (to_teacher > SAME)
        )
        to_others = self._nearest(others, self._same_tracklet(others), spread)
        noise = spread / worth.clip(0.3)
        unknown = self._heaviest((admitted == NEVER) & (worth >= FULL_WORTH / 2))
        to_twin = self._nearest(unknown, self._same_tracklet(unknown), spread)
        stranger = self._unprompted * (SAME + SPREADS * spread + noise)
        reach = self._leniency * np.minimum(stranger, TWIN * to_twin + SAME)
        alternative = np.minimum(to_others, reach)
        margin = np.log(alternative / to_teacher.clip(max=1)).clip(-MAX_MARGIN, MAX_MARGIN)
        gallery = worth[members] @ ~hearsay.T
        sureness = 1 / (1 / worth + 1 / gallery.clip(1e-3) + 1 / FULL_WORTH)
        return np.asarray(GAIN * (margin + self._bonus) * sureness)

    def _nearest(self, profiles: Ints, left_out: Flags, spread: float) -> Floats:
        """Each piece's distance from the nearest profile, less what that one's noise adds."""
        away = distances(self._looks, self._looks[profiles])
        away = np.maximum(away - NOISE * spread / self._worth[profiles], away / 2) + FLOOR
        return np.asarray(np.where(left_out, np.inf, away).min(axis=1, initial=np.inf))

    def _same_tracklet(self, profiles: Ints) -> Flags:
        return np.asarray(self._tracklet[:, None] == self._tracklet[profiles])

    def _heaviest(self, among: Flags) -> Ints:
        indices = np.flatnonzero(among)
        return indices[np.argsort(-self._worth[indices], kind="stable")[:MOST_PROFILES]]

    def _choices(self, path: list[int], evidence: Floats) -> list[Choice]:
        return [Choice(self._pieces[index], float(evidence[index])) for index in path]


def _presence(piece: Piece) -> float:
    """The piece's seconds, counted by how much it behaves like a teacher."""
    standing = np.mean([view.stature for view in piece.views or piece.tracklet.views])
    return float((piece.last.time - piece.first.time) * liveliness(piece.tracklet) * standing)
