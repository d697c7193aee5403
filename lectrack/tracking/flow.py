"""Carries boxes from sample to sample by median optical flow, forwards or backwards."""

from itertools import pairwise

import cv2
import numpy as np

from lectrack.geometry import Box, Flags, Floats, Image
from lectrack.tracking.samples import Window

BODY_GRID = np.mgrid[0.25:0.75:4j, 0.1:0.7:7j].reshape(2, -1).T
"""The points to follow, as fractions of a box: head and trunk, without arms or background."""
MIN_POINTS = 6
MOVING_SHARE = 0.02
"""A box in which less has changed has not moved."""
BODY_PIXELS = 48
"""People are shrunk to this height, so that plain clothes still show an outline in a window."""
WINDOW_PIXELS, PYRAMID_LEVELS = 9, 2
REACH = 0.6
"""How far to either side a person is looked for, in body heights."""


def carry(window: Window, xywh: Floats, speeds: Floats, backwards: bool = False) -> Floats:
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
        camera = -change.shift if backwards else change.shift
        seconds = target.frame.time - source.frame.time
        boxes = path[:, step - 1]
        moving = change.share_in(boxes) >= MOVING_SHARE
        speeds[~moving] = 0
        if moving.any():
            guess = camera + speeds[moving] * seconds
            moves = _median_flow(source.grey, target.grey, boxes[moving], guess)
            speeds[moving] = (moves - camera) / seconds
        path[:, step, :2] = boxes[:, :2] + camera + speeds * seconds
    return path[:, ::-1] if backwards else path


def coast(window: Window, xywh: Floats, speeds: Floats) -> Floats:
    """Like `carry`, but blind: each box keeps its velocity, and moves with the camera."""
    seconds = np.array([sample.frame.time - window[0].frame.time for sample in window])
    path = np.repeat(xywh[:, None], len(window), axis=1)
    path[..., :2] += camera_path(window) + speeds[:, None] * seconds[:, None]
    return path


def camera_path(window: Window) -> Floats:
    return np.cumsum([np.zeros(2), *(sample.change.shift for sample in window[1:])], axis=0)


def centres(window: Window, paths: Floats) -> Floats:
    """The centres of the boxes on paths, with the camera's motion taken out."""
    return paths[..., :2] + paths[..., 2:] / 2 - camera_path(window)


def velocity(window: Window, paths: Floats) -> Floats:
    """Per second, over the last two steps of each path."""
    places, since = centres(window, paths), max(len(window) - 3, 0)
    seconds = window[-1].frame.time - window[since].frame.time
    return np.asarray((places[..., -1, :] - places[..., since, :]) / seconds)


def stirring(window: Window, paths: Floats) -> Flags:
    """For each path and step, whether anything moved in the box."""
    shares = [sample.change.share_in(paths[:, step]) for step, sample in enumerate(window[1:])]
    return np.reshape(shares, (len(window) - 1, len(paths))).T >= MOVING_SHARE


def _median_flow(source: Image, target: Image, xywh: Floats, guess: Floats) -> Floats:
    """How far each box moves, or else its guess."""
    height, width = source.shape
    boxes = np.array([Box(*box).clipped(width, height) for box in (xywh * width).tolist()])
    points = boxes[:, None, :2] + BODY_GRID * boxes[:, None, 2:]
    usable = _unshared(points, boxes) & (boxes[:, 2:].min(axis=1) >= 2)[:, None]
    moves = guess.copy()
    for index in np.flatnonzero(usable.sum(axis=1) >= MIN_POINTS):
        starts, hope = points[index, usable[index]], guess[index] * width
        flow = _lucas_kanade(source, target, starts, hope, Box(*boxes[index]))
        if len(flow) >= MIN_POINTS:
            moves[index] = np.sort(flow, axis=0)[len(flow) // 2] / width
    return moves


def _lucas_kanade(source: Image, target: Image, starts: Floats, hope: Floats, box: Box) -> Floats:
    """The flow of those points that can be followed."""
    scale = min(BODY_PIXELS / box.h, 1.0)
    reach = max(REACH * box.h, 2 * WINDOW_PIXELS)
    left, top = max(int(box.x - reach), 0), max(int(box.y - reach / 2), 0)
    region = np.s_[top : int(box.y + box.h + reach / 2), left : int(box.x + box.w + reach)]
    method = cv2.INTER_AREA if scale < 0.4 else cv2.INTER_LINEAR
    before, after = (
        cv2.resize(image[region], None, fx=scale, fy=scale, interpolation=method)
        for image in (source, target)
    )
    starts = np.ascontiguousarray((starts - (left, top)) * scale, np.float32)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts,
        (starts + hope * scale).astype(np.float32),
        winSize=(WINDOW_PIXELS, WINDOW_PIXELS),
        maxLevel=PYRAMID_LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return np.asarray((ends - starts)[found.ravel() == 1] / scale)


def _unshared(points: Floats, boxes: Floats) -> Flags:
    """The points that lie in no box but their own, and so cannot be on somebody else."""
    offset = points[:, :, None] - boxes[:, :2]
    return np.asarray(((offset >= 0) & (offset <= boxes[:, 2:])).all(axis=-1).sum(axis=-1) <= 1)
