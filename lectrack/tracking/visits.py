"""Joins the teacher's pieces into visits: stretches within which boxes may be interpolated."""

from bisect import bisect_left, bisect_right

import numpy as np

from lectrack.guidance import Guidance
from lectrack.tracking.boundary import cut_off
from lectrack.tracking.identity import Choice
from lectrack.tracking.linker import COAST_SECONDS
from lectrack.tracking.pieces import jump
from lectrack.tracking.polish import polish, worth_polishing
from lectrack.tracking.templates import TemplateTracker
from lectrack.tracking.timeline import Timeline
from lectrack.tracking.trace import trace
from lectrack.tracking.tracklet import Point
from lectrack.trajectory import frame_at
from lectrack.video.base import Video, VideoInfo

EDGE_GAP_SECONDS = 0.5
"""Somebody half out of the frame who goes unseen for longer than this has left it."""


def visits(
    choices: list[Choice],
    video: Video,
    timeline: Timeline,
    networks: TemplateTracker,
    guidance: Guidance,
) -> list[list[Point]]:
    """Each is lengthened as far as its shot and its neighbours allow."""
    aspect, seams = video.info.height / video.info.width, timeline.seams
    found, done = _joined(choices, seams, aspect), list[list[Point]]()
    for index, visit in enumerate(found):
        reached = done[-1][-1].frame if done else -1
        if not (points := [point for point in visit if point.frame > reached]):
            continue
        low = max(seams[bisect_right(seams, points[0].frame) - 1] - 1, reached)
        high = seams[bisect_left(seams, points[-1].frame)] + 1
        following = min(found[index + 1][0].frame, high) if index + 1 < len(found) else high
        if worth_polishing(video.info, networks.settings, points):
            # An unbroken track outweighs a later likeness, but not a later sighting.
            told = any(sighting.time > points[-1].time for sighting in guidance.sightings)
            drawn = _as_drawn(points, guidance, video.info)
            points = polish(video, networks, drawn, following if told else high)
        else:
            points += trace(video, networks, points, following)
        points = trace(video, networks, points, low)[::-1] + points
        if done and _bridged(done[-1][-1], points[0], seams, aspect):
            points = done.pop() + points
        done.append(points)
    return done


def _joined(choices: list[Choice], seams: list[int], aspect: float) -> list[list[Point]]:
    groups: list[list[Choice]] = []
    for choice in choices:
        before, piece = groups[-1][-1].piece if groups else None, choice.piece
        if before and (
            piece.follows is before or _bridged(before.last, piece.first, seams, aspect)
        ):
            groups[-1].append(choice)
        else:
            groups.append([choice])
    return [_scored(group) for group in groups]


def _as_drawn(points: list[Point], guidance: Guidance, info: VideoInfo) -> list[Point]:
    """The points, with the user's own box on each frame that they drew one on."""
    drawn = {
        frame_at(info.times, sighting.time): sighting.box.scaled(1 / info.width)
        for sighting in guidance.sightings
        if sighting.box.area
    }
    return [point._replace(box=drawn.get(point.frame, point.box)) for point in points]


def _bridged(last: Point, first: Point, seams: list[int], aspect: float) -> bool:
    """Whether the teacher can be taken to have stayed in view between two points."""
    longest = EDGE_GAP_SECONDS if cut_off(last.box, aspect) else COAST_SECONDS
    cut = any(last.frame <= end < first.frame for end in seams[1::2])
    return first.time - last.time <= longest and not cut and jump(last, first) is not None


def _scored(visit: list[Choice]) -> list[Point]:
    """The points, each no surer than the identity of its visit, and less if its piece dissents."""
    overall = sum(choice.evidence for choice in visit)
    points = []
    for choice in visit:
        evidence = overall if choice.evidence >= 0 else min(overall, 1 + choice.evidence)
        belief = 0.5 + 0.5 * float(np.tanh(evidence / 4))
        points += [point._replace(score=point.score * belief) for point in choice.piece.points]
    return points
