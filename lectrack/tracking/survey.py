"""A first look at a few frames spread over the video, to learn whom to pay attention to."""

from dataclasses import dataclass

import numpy as np

from lectrack.errors import InputError
from lectrack.geometry import Box, iou
from lectrack.guidance import Sighting
from lectrack.tracking.gallery import Gallery
from lectrack.tracking.observer import Observer
from lectrack.tracking.samples import sample_at
from lectrack.tracking.tracklet import View
from lectrack.trajectory import frame_at
from lectrack.video.base import Video, VideoInfo

SECONDS_PER_FRAME, FEWEST_FRAMES, MOST_FRAMES = 20, 6, 24
ALIKE = 0.15
"""The distance at which two single looks are as likely one person as two."""
UNMOVED_IOU, UNMOVED_WORTH = 0.85, 0.05
"""A box that lies where it lay on another frame is most likely a picture or a seated student."""
SMALL = 0.25
"""A teacher of less than this share of the frame's height needs the detector's close look."""


@dataclass
class Findings:
    gallery: Gallery
    portrait: View | None
    """The best view of the likely teacher."""
    sighted: list[View]
    fine: bool


def survey(video: Video, observer: Observer) -> Findings:
    info = video.info
    found = _survey(video, observer)
    small = not found.portrait or found.portrait.box.h * info.width < SMALL * info.height
    if small:
        closer = _survey(video, observer.closely(True))
        return closer if closer.portrait else found
    return found


def check_sighting(sighting: Sighting, info: VideoInfo) -> None:
    name, box = info.path.name, sighting.box
    end = info.times[-1] + np.diff(info.times[-2:]).sum()
    if not 0 <= sighting.time <= end:
        raise InputError(f"{name} lasts {end:.2f} s, so there is no frame at {sighting.time:g} s")
    if min(box.w, box.h) < 0 or not Box(0, 0, info.width, info.height).contains(*box.centre):
        spelled = ",".join(f"{value:g}" for value in box)
        raise InputError(f"the box {spelled} is outside {name}'s {info.width}×{info.height} frame")


def _survey(video: Video, observer: Observer) -> Findings:
    if observer.guidance.sightings:
        return _from_sightings(video, observer)
    views: list[View] = []
    for frame in _spread(video.info):
        if sample := sample_at(video, frame):
            people = observer.people(sample)
            views += [people.view(index) for index in people.sure if people.stature(index)]
    if not views:
        return Findings(Gallery(), None, [], observer.fine)
    looks = np.array([view.look for view in views], np.float32)
    boxes, frames = np.array([view.box for view in views]), np.array([view.frame for view in views])
    elsewhere = frames[:, None] != frames
    likeness = 1 / (1 + ((1 - looks @ looks.T) / ALIKE) ** 4) * elsewhere
    unmoved = ((iou(boxes[:, None], boxes) > UNMOVED_IOU) & (likeness > 0.5)).any(axis=1)
    worth = np.array([v.stature * v.quality for v in views]) * np.where(unmoved, UNMOVED_WORTH, 1)
    support = sum((likeness * worth)[:, frames == f].max(axis=1) for f in np.unique(frames))
    best = int(np.argmax(np.sqrt(worth) * (support + 0.5 * worth)))
    gallery = Gallery([looks[best]])
    likeness[best, best] = 1
    for frame in np.unique(frames):
        here = np.flatnonzero(frames == frame)
        if likeness[best, (match := here[likeness[best, here].argmax()])] > 0.5:
            Gallery.add(gallery.teacher, looks[match])
            for other in here[here != match]:
                Gallery.add(gallery.others, looks[other])
    return Findings(gallery, views[best], [], observer.fine)


def _spread(info: VideoInfo) -> list[int]:
    """Evenly spaced frames, each moved to a key frame if one is near: those cost least."""
    count = int(np.clip(info.times[-1] / SECONDS_PER_FRAME, FEWEST_FRAMES, MOST_FRAMES))
    step, keys, chosen = info.times[-1] / count, info.times[info.keyframes], set()
    for time in (np.arange(count) + 0.5) * step:
        nearest = keys[np.abs(keys - time).argmin()]
        chosen.add(frame_at(info.times, nearest if abs(nearest - time) < step / 2 else time))
    return sorted(chosen)


def _from_sightings(video: Video, observer: Observer) -> Findings:
    info, gallery, sighted = video.info, Gallery(), []
    for sighting in sorted(observer.guidance.sightings, key=lambda s: s.time):
        sample = sample_at(video, frame_at(info.times, sighting.time))
        if sample is None:
            raise InputError(
                f"{info.path.name} is damaged at {sighting.time:g} s; pick another time"
            )
        people = observer.people(sample)
        box = sighting.box.clipped(info.width, info.height).scaled(1 / info.width)
        if box.area:
            people, index = people.including(box)
        elif (clicked := people.at(box.x, box.y)) is not None:
            index = clicked
        elif observer.fine:
            raise InputError(
                f"nobody was found where {info.path.name} was clicked at {sighting.time:g} s"
            )
        else:
            return _from_sightings(video, observer.closely(True))
        sighted.append(people.view(index))
        Gallery.add(gallery.teacher, sighted[-1].look)
        for other in people.sure:
            if not iou(people.found.box(other), sighted[-1].box):
                Gallery.add(gallery.others, people.view(other).look)
    return Findings(gallery, max(sighted, key=lambda v: v.quality), sighted, observer.fine)
