"""Follows the teacher on every frame with the learned tracker, anchored by the detector.

The detector's boxes are loose on small people, and samples miss quick motion. This costs several
times as much as all the rest, so the settings say for how long a video it is done.
"""

from statistics import median

from lectrack.geometry import iou
from lectrack.models.online import OnlineTracker
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.boundary import cut_off
from lectrack.tracking.samples import colour
from lectrack.tracking.templates import TemplateTracker
from lectrack.tracking.tracklet import Point
from lectrack.video.base import Video, VideoInfo

LARGE = 0.45
"""On somebody who fills this share of the frame's height, the detector does as well."""
ASTRAY_IOU = 0.15
"""A tracker that overlaps a detection of the teacher by less is put back on it."""
PATIENCE_SECONDS = 1.0
"""Beyond a visit's end, the tracker gives up when it has been unsure for this long."""


def worth_polishing(info: VideoInfo, settings: TrackingSettings, visit: list[Point]) -> bool:
    height = median(point.box.h for point in visit) * info.width / info.height
    return bool(height < LARGE and info.times[-1] <= settings.every_frame_seconds)


def polish(video: Video, networks: TemplateTracker, visit: list[Point], limit: int) -> list[Point]:
    """The visit on every frame from its first whole box, and on towards `limit` if it is found."""
    aspect, settings = video.info.height / video.info.width, networks.settings
    whole = [point for point in visit if point.observed and not cut_off(point.box, aspect)]
    if not whole:
        return visit
    anchors, tracker = {point.frame: point for point in whole}, None
    points, sure = [point for point in visit if point.frame < whole[0].frame], whole[0]
    leaves = cut_off(visit[-1].box, aspect)
    for frame in video.frames(whole[0].frame, whole[-1].frame + 1 if leaves else limit):
        image, anchor = colour(frame), anchors.get(frame.index)
        width = image.shape[1]
        if tracker is None:
            start = whole[0].box.scaled(width)
            tracker = OnlineTracker(
                networks.tracker, networks.scorer, settings.trsm_threshold, image, start
            )
        else:
            tracker.step(image)
        if anchor and iou(anchor.box.scaled(width), tracker.box) < ASTRAY_IOU:
            tracker.box = anchor.box.scaled(width)
        box = tracker.box.scaled(1 / width)
        within = frame.index <= whole[-1].frame
        score = anchor.score if anchor else sure.score if within else min(sure.score, tracker.score)
        points.append(Point(frame.index, frame.time, box, score, True))
        if within or tracker.score >= settings.return_threshold:
            sure = points[-1]
        if not within and (cut_off(box, aspect) or frame.time - sure.time > PATIENCE_SECONDS):
            break
    followed = [point for point in points if point.frame <= sure.frame]
    return followed + [point for point in visit if point.frame > sure.frame]
