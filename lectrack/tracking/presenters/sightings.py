"""Finds the person whom a user pointed at, on the frame that they pointed at."""

import numpy as np

from lectrack.errors import InputError
from lectrack.geometry import Box, iou
from lectrack.guidance import BadSighting, Guidance, Sighting
from lectrack.models.base import Detections
from lectrack.tracking.scan.observer import Found, Observer
from lectrack.tracking.scan.tracklet import Point, Tracklet
from lectrack.tracking.scan.window_match import FAR_MATCH
from lectrack.tracking.shots.panes import whole_frame
from lectrack.tracking.shots.samples import Sample, frame_alone
from lectrack.trajectory import frame_at
from lectrack.video.base import Video, VideoInfo


def check_guidance(guidance: Guidance, info: VideoInfo) -> None:
    name, end = info.path.name, info.times[-1] + np.diff(info.times[-2:]).sum()
    for sighting in guidance.sightings:
        time, box = sighting.time, sighting.box
        if sighting.presenter < 1:
            raise InputError("presenters are numbered from 1")
        if not 0 <= time <= end:
            raise BadSighting(
                f"{name} lasts {end:.2f} s, so there is no frame at {time:g} s", sighting
            )
        if min(box.w, box.h) < 0 or not Box(0, 0, info.width, info.height).contains(*box.centre):
            spelled, size = ",".join(f"{side:g}" for side in box), f"{info.width}×{info.height}"
            raise BadSighting(f"the box {spelled} is outside {name}'s {size} frame", sighting)


def look_at(sighting: Sighting, video: Video, observer: Observer) -> Tracklet:
    """A tracklet of one point: the detection that was meant, or else the box as it was drawn."""
    info, time = video.info, sighting.time
    if (frame := frame_alone(video, frame_at(info.times, time))) is None:
        raise BadSighting(f"the recording is damaged at {time:g} s; pick another time", sighting)
    sample, box = (
        Sample.of(frame),
        sighting.box.clipped(info.width, info.height).scaled(1 / info.width),
    )
    pane = whole_frame(sample.grey)
    (found,) = observer.detect([sample], [pane])
    if (index := _meant(found, box)) is None:
        found = observer.zoomed(found, box)
        index = _meant(found, box)
    if index is None and not box.area:
        raise BadSighting(f"nobody was found where the picture was clicked at {time:g} s", sighting)
    if index is None:
        found, index = (
            Found(sample, Detections(np.array([box]), np.ones(1)), pane, observer.scorer),
            0,
        )
    (seen,) = found.observe([index])
    return Tracklet(
        -1,
        [Point(frame.index, frame.time, seen.box, 1.0, True)],
        seen.box,
        pane,
        observations=[seen],
    )


def _meant(found: Found, box: Box) -> int | None:
    """The detection that overlaps a box most, or that is most nearly centred on a click."""
    xywh = found.detections.xywh
    if box.area:
        fit = iou(box, xywh) - FAR_MATCH
    else:
        fit = 0.55 - np.abs((box[:2] - xywh[:, :2]) / xywh[:, 2:] - 0.5).max(axis=1)
    return int(fit.argmax()) if fit.max(initial=-1) >= 0 else None
