"""Follows a presenter on every frame with the learned tracker, anchored by the detector.

The detector's boxes are loose on small people, and samples miss quick motion. This costs several
times as much as all the rest, so it is done only when the user asks.
"""

from collections.abc import Callable

from lectrack.geometry import Box, iou
from lectrack.tracking.online.tracker import OnlineTracker
from lectrack.tracking.scan.boundary import cut_off
from lectrack.tracking.scan.tracklet import Point
from lectrack.tracking.scan.window_match import COAST_SECONDS, NEAR_MATCH
from lectrack.tracking.shots.samples import colour, frame_alone
from lectrack.tracking.templates import TemplateTracker
from lectrack.video.base import Video


def follow_every_frame(
    video: Video,
    networks: TemplateTracker,
    visit: list[Point],
    limit: int,
    pane: Box,
    reached: Callable[[int], None],
) -> list[Point]:
    """The visit on every frame from its first whole box, and on towards `limit` if it is found."""
    settings = networks.settings
    whole = wholly_seen(visit, pane)
    if not whole or (start := frame_alone(video, whole[0].frame)) is None:
        return visit
    image, sure, anchors = colour(start), whole[0], {point.frame: point for point in whole}
    width, templates = image.shape[1], networks.enrol(image, sure.box)
    tracker = OnlineTracker(networks, True, image, sure.box.scaled(width))
    points = [point for point in visit if point.frame <= sure.frame]
    stop = whole[-1].frame + 1 if cut_off(visit[-1].box, pane) else limit
    for frame in video.frames(sure.frame + 1, stop):
        reached(frame.index)
        image, anchor = colour(frame), anchors.get(frame.index)
        box = tracker.step(image).scaled(1 / width)
        confident = tracker.score >= settings.return_threshold
        if anchor and iou(anchor.box, box) < NEAR_MATCH:
            # Either may be on somebody else: TRSM says which.
            own, other = (networks.reliability(templates, image, b) for b in (box, anchor.box))
            if other > own and not (confident and own > settings.trsm_threshold):
                box, tracker.box = anchor.box, anchor.box.scaled(width)
        within = frame.index <= whole[-1].frame
        score = anchor.score if anchor else sure.score if within else min(sure.score, tracker.score)
        points.append(Point(frame.index, frame.time, box, score, True))
        if within or confident:
            sure = points[-1]
        if not within and (cut_off(box, pane) or frame.time - sure.time > COAST_SECONDS):
            break
    followed = [point for point in points if point.frame <= sure.frame]
    return followed + [point for point in visit if point.frame > sure.frame]


def wholly_seen(visit: list[Point], pane: Box) -> list[Point]:
    return [point for point in visit if point.observed and not cut_off(point.box, pane)]
