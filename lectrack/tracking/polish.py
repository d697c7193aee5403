"""Follows the teacher on every frame with the learned tracker, anchored by the detector.

The detector's boxes are loose on small people, and samples miss quick motion. This costs several
times as much as all the rest, so the settings say for how long a video it is done.
"""

from statistics import median

from lectrack.geometry import iou
from lectrack.models.online import OnlineTracker
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.boundary import cut_off
from lectrack.tracking.samples import colour, frame_alone
from lectrack.tracking.templates import TemplateTracker
from lectrack.tracking.tracklet import Point
from lectrack.video.base import Video, VideoInfo

LARGE = 0.45
"""On somebody who fills this share of the frame's height, the detector does as well."""
ASTRAY_IOU = 0.15
"""A tracker that overlaps a detection of the teacher by less may have gone astray."""
PATIENCE_SECONDS = 1.0
"""Beyond a visit's end, the tracker gives up when it has been unsure for this long."""


def worth_polishing(info: VideoInfo, settings: TrackingSettings, visit: list[Point]) -> bool:
    height = median(point.box.h for point in visit) * info.width / info.height
    return bool(height < LARGE and info.times[-1] <= settings.every_frame_seconds)


def polish(video: Video, networks: TemplateTracker, visit: list[Point], limit: int) -> list[Point]:
    """The visit on every frame from its first whole box, and on towards `limit` if it is found."""
    aspect, settings = video.info.height / video.info.width, networks.settings
    whole = [point for point in visit if point.observed and not cut_off(point.box, aspect)]
    if not whole or (start := frame_alone(video, whole[0].frame)) is None:
        return visit
    image, sure, anchors = colour(start), whole[0], {point.frame: point for point in whole}
    width, templates = image.shape[1], networks.enrol(image, sure.box)
    tracker = OnlineTracker(
        networks.tracker, networks.scorer, settings.trsm_threshold, image, sure.box.scaled(width)
    )
    points = [point for point in visit if point.frame <= sure.frame]
    stop = whole[-1].frame + 1 if cut_off(visit[-1].box, aspect) else limit
    for frame in video.frames(sure.frame + 1, stop):
        image, anchor = colour(frame), anchors.get(frame.index)
        box = tracker.step(image).scaled(1 / width)
        confident = tracker.score >= settings.return_threshold
        if anchor and iou(anchor.box, box) < ASTRAY_IOU:
            # Either may be on somebody else: TRSM says which.
            own, other = (networks.reliability(templates, image, b) for b in (box, anchor.box))
            if other > own and not (confident and own > settings.trsm_threshold):
                box, tracker.box = anchor.box, anchor.box.scaled(width)
        within = frame.index <= whole[-1].frame
        score = anchor.score if anchor else sure.score if within else min(sure.score, tracker.score)
        points.append(Point(frame.index, frame.time, box, score, True))
        if within or confident:
            sure = points[-1]
        if not within and (cut_off(box, aspect) or frame.time - sure.time > PATIENCE_SECONDS):
            break
    followed = [point for point in points if point.frame <= sure.frame]
    return followed + [point for point in visit if point.frame > sure.frame]
