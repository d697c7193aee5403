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
WINDOW_PIXELS, PYRAMID_LEVELS = 11, 2
MARGIN_PIXELS = 48
"""Only this much round the points is searched."""


def carry(window: Window, xywh: Floats, velocity: Floats, backwards: bool = False) -> Floats:
    """The path of each box over the window, shaped (boxes, samples, 4) in the order of time.

    The boxes are on the first sample, or on the last if `backwards`. `velocity`, per second, is the
    first guess at their motion, and stands in for the flow while a box is hidden.
    """
    samples = window[::-1] if backwards else window
    path = np.repeat(xywh[:, None], len(samples), axis=1)
    velocity = velocity.copy()
    for step, (source, target) in enumerate(pairwise(samples), 1):
        change = source.change if backwards else target.change
        camera = -change.shift if backwards else change.shift
        seconds = target.frame.time - source.frame.time
        boxes = path[:, step - 1]
        moving = np.array([change.share_in(Box(*b)) >= MOVING_SHARE for b in boxes.tolist()], bool)
        velocity[~moving] = 0
        if moving.any():
            guess = camera + velocity[moving] * seconds
            moves = _median_flow(source.grey, target.grey, boxes[moving], guess)
            velocity[moving] = (moves - camera) / seconds
        path[:, step, :2] = boxes[:, :2] + camera + velocity * seconds
    return path[:, ::-1] if backwards else path


def coast(window: Window, xywh: Floats, velocity: Floats) -> Floats:
    """Like `carry`, but blind: each box keeps its velocity, and moves with the camera."""
    seconds = np.array([sample.frame.time - window[0].frame.time for sample in window])
    path = np.repeat(xywh[:, None], len(window), axis=1)
    path[..., :2] += camera_path(window) + velocity[:, None] * seconds[:, None]
    return path


def camera_path(window: Window) -> Floats:
    return np.cumsum([np.zeros(2), *(sample.change.shift for sample in window[1:])], axis=0)


def _median_flow(source: Image, target: Image, xywh: Floats, guess: Floats) -> Floats:
    size = np.array(source.shape[::-1])
    boxes = xywh * size[0]
    points = boxes[:, None, :2] + BODY_GRID * boxes[:, None, 2:]
    usable = ((points >= 0) & (points < size)).all(axis=-1) & _unshared(points, boxes)
    moves = guess.copy()
    for index in np.flatnonzero(usable.sum(axis=1) >= MIN_POINTS):
        starts = points[index, usable[index]]
        hoped = starts + guess[index] * size[0]
        both = np.vstack([starts, hoped])
        low = np.maximum(both.min(axis=0) - MARGIN_PIXELS, 0).astype(int)
        high = (both.max(axis=0) + MARGIN_PIXELS).astype(int)
        region = np.s_[low[1] : high[1], low[0] : high[0]]
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            source[region],
            target[region],
            (starts - low).astype(np.float32),
            (hoped - low).astype(np.float32),
            winSize=(WINDOW_PIXELS, WINDOW_PIXELS),
            maxLevel=PYRAMID_LEVELS,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        flow = (ends + low - starts)[found.ravel() == 1]
        if len(flow) >= MIN_POINTS:
            moves[index] = np.median(flow, axis=0) / size[0]
    return moves


def _unshared(points: Floats, boxes: Floats) -> Flags:
    """The points that lie in no box but their own, and so cannot be on somebody else."""
    offset = points[:, :, None] - boxes[:, :2]
    return np.asarray(((offset >= 0) & (offset <= boxes[:, 2:])).all(axis=-1).sum(axis=-1) <= 1)
