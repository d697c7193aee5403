"""Tracklets cut wherever they may have changed hands, and the ways from one piece to the next."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lectrack.geometry import Floats, runs
from lectrack.tracking.boundary import at_boundary, cut_off, share_in_frame
from lectrack.tracking.deepsort import MEMORY_SECONDS
from lectrack.tracking.likeness import changes_of_look
from lectrack.tracking.linker import SIZE_RATIO
from lectrack.tracking.tracklet import Point, Tracklet, View

AT_BOUNDARY, IN_MID_FRAME, IN_MID_TRACKLET = 0.3, 1.0, 3.0
"""What it costs, in units of evidence, to have the teacher come or go at such a place."""
SWAP = 1.0
"""What it costs to pass from one tracklet to another on the same spot."""
REACH, SPEED = 0.3, 0.8
"""A person is found again within REACH body heights, plus SPEED for each second unseen."""


@dataclass(eq=False)
class Piece:
    tracklet: Tracklet
    points: list[Point]
    views: list[View]
    coming: float
    going: float
    follows: "Piece | None"
    """The piece before it in its tracklet."""
    links: dict[int, float] = field(default_factory=dict)
    """The pieces that can come just before it, each with its cost."""

    @property
    def first(self) -> Point:
        return self.points[0]

    @property
    def last(self) -> Point:
        return self.points[-1]


def cut_up(
    tracklets: Iterable[Tracklet], breaks: Sequence[int], seams: Sequence[int], aspect: float
) -> list[Piece]:
    """The linked pieces, in order of their first frame.

    `seams` are the samples that begin or end a shot, in order. Every tracklet is also cut after
    each frame in `breaks`.
    """
    pieces, edges = list[Piece](), set(seams)

    def cost(point: Point, outermost: bool) -> float:
        if outermost and point.frame in edges:
            return 0.0
        if not outermost and not cut_off(point.box, aspect):
            return IN_MID_TRACKLET
        return AT_BOUNDARY if at_boundary(point.box, aspect) else IN_MID_FRAME

    for tracklet in tracklets:
        frames = [point.frame for point in tracklet.points]
        doubts = (*tracklet.crossings, *changes_of_look(tracklet.views), *breaks)
        stops = {bisect_right(frames, frame) for frame in doubts}
        stops |= _turns_at_the_edge(tracklet.points, aspect)
        for a, b in pairwise(sorted({0, len(frames), *stops})):
            points = tracklet.points[a:b]
            views = [v for v in tracklet.views if frames[a] <= v.frame <= frames[b - 1]]
            costs = cost(points[0], a == 0), cost(points[-1], b == len(frames))
            pieces.append(Piece(tracklet, points, views, *costs, pieces[-1] if a else None))
    pieces.sort(key=lambda piece: piece.first.frame)
    _link(pieces)
    return pieces


class _Way(NamedTuple):
    total: float
    after: int
    """The piece that it comes from, or -1."""


def best_path(pieces: list[Piece], evidence: Floats) -> list[int]:
    """The pieces, never two at once, whose evidence less the costs between them is greatest."""
    ending = deque(sorted(range(len(pieces)), key=lambda index: pieces[index].last.frame))
    ways: list[_Way] = []
    free = _Way(0.0, -1)
    for piece, gain in zip(pieces, evidence.tolist(), strict=True):
        while pieces[ending[0]].last.frame < piece.first.frame:
            over = ending.popleft()
            free = max(free, _Way(ways[over].total - pieces[over].going, over))
        linked = [_Way(ways[index].total - cost, index) for index, cost in piece.links.items()]
        best = max([_Way(free.total - piece.coming, free.after), *linked])
        ways.append(_Way(best.total + gain, best.after))
    path = [max([free, *(_Way(ways[i].total - pieces[i].going, i) for i in ending)]).after]
    while path[-1] >= 0:
        path.append(ways[path[-1]].after)
    return path[-2::-1]


def _turns_at_the_edge(points: list[Point], aspect: float) -> set[int]:
    """Where least of a box is in the frame: one person may have left just as another came."""
    shares = share_in_frame([point.box for point in points], aspect)
    outside = runs(np.array([cut_off(point.box, aspect) for point in points]))
    return {a + int(shares[a:b].argmin()) + 1 for a, b in outside if a > 0 and b < len(points)}


def _link(pieces: list[Piece]) -> None:
    by_end = sorted(range(len(pieces)), key=lambda index: pieces[index].last.time)
    ends = [pieces[index].last.time for index in by_end]
    latest: dict[int | None, int] = {}
    for index, piece in enumerate(pieces):
        start, tracklet = piece.first.time, piece.tracklet
        for earlier in by_end[bisect_left(ends, start - MEMORY_SECONDS) : bisect_left(ends, start)]:
            if (cost := jump(pieces[earlier].last, piece.first)) is not None:
                piece.links[earlier] = cost
        if (own := latest.get(tracklet.id)) is not None:
            piece.links[own] = 0.0
        elif (own := latest.get(tracklet.continues)) is not None:
            piece.links[own] = SWAP / 2
        latest[tracklet.id] = index


def jump(last: Point, first: Point) -> float | None:
    """What it costs to take two points for one person, unless nobody could get there."""
    (x0, y0), (x1, y1) = last.box.centre, first.box.centre
    low, high = sorted((last.box.h, first.box.h))
    distance = np.hypot(x1 - x0, y1 - y0) / high / (REACH + SPEED * (first.time - last.time))
    return SWAP * (1 + float(distance)) if distance < 1 and high < SIZE_RATIO * low else None
