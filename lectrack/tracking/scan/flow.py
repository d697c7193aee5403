"""Carries boxes from sample to sample by median optical flow, forwards or backwards."""

from itertools import pairwise

import cv2
import numpy as np

from lectrack.geometry import Box, Flags, Floats
from lectrack.models.crops import crop
from lectrack.tracking.shots.samples import GREY_WIDTH, Sample
from lectrack.video.changes import THUMBNAIL_WIDTH, part_of

BODY_GRID = np.mgrid[0.25:0.75:4j, 0.1:0.7:7j].reshape(2, -1).T
"""The points to follow, as fractions of a box: head and trunk, without arms or background."""
MOVING_SHARE = 0.02
"""A box in which less has changed has not moved."""
BODY_PIXELS = 48
"""People are shrunk to this height, so that plain clothes still show an outline to the flow."""
REACH = 0.6
"""How far to either side a person is looked for, in body heights."""


def carry(window: list[Sample], xywh: Floats, speeds: Floats, backwards: bool = False) -> Floats:
    """The path of each box over the window, shaped (boxes, samples, 4) in the order of time.

    The boxes are on the first sample, or on the last if `backwards`. `speeds`, per second, are the
    first guess at their motion, and stand in for the flow while a box is hidden.
    """
    if not len(xywh):
        return np.zeros((0, len(window), 4))
    samples = window[::-1] if backwards else window
    path = np.repeat(xywh[:, None], len(samples), axis=1)
    speeds = speeds.copy()
    for step, (source, target) in enumerate(pairwise(samples), 1):
        change = source.change if backwards else target.change
        camera = np.multiply(change.shift, -1 if backwards else 1)
        seconds = target.frame.time - source.frame.time
        boxes = path[:, step - 1]
        moving = change.share_in(boxes) >= MOVING_SHARE
        speeds[~moving] = 0
        if moving.any():
            guess = camera + speeds[moving] * seconds
            moves = _median_flow(source, target, boxes[moving], guess)
            speeds[moving] = (moves - camera) / seconds
        path[:, step, :2] = boxes[:, :2] + camera + speeds * seconds
    return path[:, ::-1] if backwards else path


def coast(window: list[Sample], xywh: Floats, speeds: Floats) -> Floats:
    """Like `carry`, but blind: each box keeps its velocity, and moves with the camera."""
    seconds = np.array([sample.frame.time - window[0].frame.time for sample in window])
    path = np.repeat(xywh[:, None], len(window), axis=1)
    path[..., :2] += camera_path(window) + speeds[:, None] * seconds[:, None]
    return path


def camera_path(window: list[Sample]) -> Floats:
    return np.cumsum([(0.0, 0.0), *(sample.change.shift for sample in window[1:])], axis=0)


def centres(window: list[Sample], paths: Floats) -> Floats:
    """The centres of the boxes on paths, with the camera's motion taken out."""
    return paths[..., :2] + paths[..., 2:] / 2 - camera_path(window)


def velocity(window: list[Sample], paths: Floats) -> Floats:
    """Per second, over the last two steps of each path."""
    places, since = centres(window, paths), max(len(window) - 3, 0)
    seconds = window[-1].frame.time - window[since].frame.time
    return np.asarray((places[..., -1, :] - places[..., since, :]) / seconds)


def stirring(window: list[Sample], paths: Floats) -> Flags:
    """For each path and step, whether anything moved in the box."""
    shares = [sample.change.share_in(paths[:, step]) for step, sample in enumerate(window[1:])]
    return np.reshape(shares, (len(window) - 1, len(paths))).T >= MOVING_SHARE


def within_reach(xywh: Floats) -> Floats:
    """Where people's arms and shadows may move."""
    corner, size = xywh[..., :2], xywh[..., 2:]
    return np.concatenate([corner - size * (1 / 2, 1 / 8), size * (2, 1.25)], axis=-1)


def motion_beside(window: list[Sample], paths: Floats) -> list[Flags]:
    """For each step, the pixels of a resting camera's picture that changed outside every path."""
    steps, filmed = [], window[0].filmed | window[-1].filmed
    for step, sample in enumerate(window[1:], 1):
        changed = sample.change.changed & filmed & (not sample.change.panning)
        for box in paths[:, step].tolist() if changed.any() else ():
            part_of(changed, Box(*box))[:] = False
        steps.append(changed)
    return steps


def restless(window: list[Sample], path: Floats) -> Flags:
    """For each step, whether the camera moved, or anything at all where head and trunk are."""
    corner, size = BODY_GRID[0] * (1, 0), np.ptp(BODY_GRID, axis=0)
    parts = np.hstack([path[:, :2] + corner * path[:, 2:], size * path[:, 2:]]).tolist()
    steps = zip(window[1:], parts, strict=False)
    return np.array(
        [
            sample.change.panning or part_of(sample.change.changed, Box(*part)).any()
            for sample, part in steps
        ]
    )


def steady(window: list[Sample], path: Floats) -> Flags:
    """For each step, whether the box's surroundings lay still: no pan, zoom or scrolling."""
    calm = []
    for sample, (x, y, w, h) in zip(window[1:], path.tolist(), strict=False):
        boxes = (
            Box(x - w / 2, y - h / 4, 2 * w, 1.5 * h),
            Box(x - w / 10, y - h / 20, 1.2 * w, 1.1 * h),
        )
        around, within = (np.count_nonzero(part_of(sample.change.changed, box)) for box in boxes)
        calm.append(not sample.change.panning and around - within <= within / 4)
    return np.array(calm)


def deformation(window: list[Sample], path: Floats) -> float | None:
    """How far the corners in a box stray from moving as one flat sheet, in body heights.

    A picture gives about 0 however it is scrolled, zoomed or filmed. A living person does not.
    """
    box, side, width = Box.of(path[-1]), 2 * BODY_PIXELS, 2 * GREY_WIDTH
    size = max(round(side * box.w / box.h), side // 4), side
    before, after = (
        crop(
            window[step].frame.grey(width),
            Box.of(path[step])._replace(w=box.w, h=box.h).scaled(width),
            size,
            cv2.BORDER_REPLICATE,
        )
        for step in (max(len(window) - 4, 0), -1)
    )
    if (corners := cv2.goodFeaturesToTrack(before, 50, 0.03, 4)) is None:
        return None
    starts, ends = _lucas_kanade(before, after, corners[:, 0].astype(float), np.zeros(2))
    if len(starts) < 8:
        return None
    # Only corners that the flow also follows back: the others stray for lack of texture.
    back = cv2.calcOpticalFlowPyrLK(after, before, ends, ends.copy(), winSize=(9, 9), maxLevel=2)[0]
    firm = np.hypot(*(back - starts).T) < 0.3
    if firm.mean() < 1 / 3:
        return None
    starts, ends = starts[firm], ends[firm]
    if len(starts) < 8 or (sheet := cv2.findHomography(starts, ends, cv2.RANSAC, 1.0)[0]) is None:
        return None
    strays = np.hypot(*(cv2.perspectiveTransform(starts[None], sheet)[0] - ends).T)
    return float(np.percentile(strays, 80)) / side


def _median_flow(source: Sample, target: Sample, xywh: Floats, guess: Floats) -> Floats:
    """How far each box moves, or else its guess."""
    height, width = source.grey.shape
    boxes = np.array([Box(*box).clipped(width, height) for box in (xywh * width).tolist()])
    points = boxes[:, None, :2] + BODY_GRID * boxes[:, None, 2:]
    usable = _unshared(points, boxes) & (boxes[:, 2:].min(axis=1) >= 2)[:, None]
    moves, enough = guess.copy(), len(BODY_GRID) / 5
    for index in np.flatnonzero(usable.sum(axis=1) >= enough):
        starts, hope = points[index, usable[index]], guess[index] * width
        flow = _flow_in(source, target, starts, hope, Box(*boxes[index]))
        if len(flow) >= enough:
            moves[index] = np.sort(flow, axis=0)[len(flow) // 2] / width
    return moves


def _flow_in(source: Sample, target: Sample, starts: Floats, hope: Floats, box: Box) -> Floats:
    """The flow of those points that can be followed."""
    scale = min(BODY_PIXELS / box.h, 1.0)
    reach = REACH * max(box.h, BODY_PIXELS * REACH)
    # Somebody large is cut out of the thumbnail, whose pixels are averaged already.
    step = GREY_WIDTH // THUMBNAIL_WIDTH if scale <= THUMBNAIL_WIDTH / GREY_WIDTH else 1
    around = Box(box.x - reach, box.y - reach / 2, box.w + 2 * reach, box.h + reach)
    x, y, w, h = around.scaled(1 / step)
    left, top = max(int(x), 0), max(int(y), 0)
    region, zoom = np.s_[top : int(y + h), left : int(x + w)], scale * step
    parts = ((it.thumbnail if step > 1 else it.grey)[region] for it in (source, target))
    before, after = (cv2.resize(it.astype(np.uint8), None, fx=zoom, fy=zoom) for it in parts)
    corner = left * step, top * step
    starts, ends = _lucas_kanade(before, after, (starts - corner) * scale, hope * scale)
    return np.asarray((ends - starts) / scale)


def _lucas_kanade(
    before: np.ndarray, after: np.ndarray, starts: Floats, hope: Floats
) -> tuple[Floats, Floats]:
    """Where the points that can be followed start and end."""
    starts = np.ascontiguousarray(starts, np.float32)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts,
        (starts + hope).astype(np.float32),
        winSize=(9, 9),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return starts[found.ravel() == 1], np.asarray(ends[found.ravel() == 1], np.float32)


def _unshared(points: Floats, boxes: Floats) -> Flags:
    """The points that lie in no box but their own, and so cannot be on somebody else."""
    if len(boxes) == 1:
        return np.ones(points.shape[:2], bool)
    offset = points[:, :, None] - boxes[:, :2]
    return np.asarray(((offset >= 0) & (offset <= boxes[:, 2:])).all(axis=-1).sum(axis=-1) <= 1)
