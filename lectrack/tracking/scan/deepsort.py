"""DeepSORT's association (Wojke et al., 2017), to rejoin somebody whom flow has lost."""

from collections.abc import Sequence

import cv2
import numpy as np

from lectrack.geometry import Box, Floats
from lectrack.tracking.scan.tracklet import Tracklet, box_at
from lectrack.tracking.scan.window_match import COAST_SECONDS, OTHER_PERSON
from lectrack.tracking.shots.samples import SAMPLE_SECONDS

MEMORY_SECONDS = 2 * COAST_SECONDS
"""How long DeepSORT remembers somebody whom it does not see."""


def rejoin(candidate: Tracklet, earlier: Sequence[Tracklet]) -> None:
    """Note on `candidate` which of the tracklets that ended just before it began it continues.

    Motion gates the pairs, and appearance ranks them, with those seen last coming first.
    """
    start, embedding = candidate.first.time, candidate.observations[0].embedding.astype(float)
    matches = []
    for lost in earlier:
        if 0 < (age := start - lost.last.time) <= MEMORY_SECONDS and lost.seconds > 0:
            recent = [it for it in lost.observations if it.time >= lost.last.time - COAST_SECONDS]
            distance = 1 - max(it.embedding @ embedding for it in recent or lost.observations[-1:])
            if distance <= OTHER_PERSON and _within_reach(lost, candidate):
                matches.append((round(age / SAMPLE_SECONDS), distance, lost.id))
    if matches:
        candidate.continues = min(matches)[-1]


def _within_reach(lost: Tracklet, candidate: Tracklet) -> bool:
    """Whether the candidate starts in the 95% region of a constant-velocity Kalman filter."""
    begin, height = max(lost.first.time, lost.last.time - COAST_SECONDS), lost.last.box.h
    place = np.array([height / 20, height / 20, 0.01, height / 20])
    speed = np.array([height / 160, height / 160, 1e-5, height / 160])
    kalman = cv2.KalmanFilter(8, 4, type=cv2.CV_64F)
    kalman.transitionMatrix, kalman.measurementMatrix = np.eye(8) + np.eye(8, k=4), np.eye(4, 8)
    kalman.processNoiseCov = np.diag(np.append(place, speed) ** 2)
    kalman.measurementNoiseCov = np.diag((place * (1, 1, 10, 1)) ** 2)
    kalman.statePost = np.vstack([_measured(box_at(lost.points, begin)), np.zeros((4, 1))])
    kalman.errorCovPost = np.diag(np.append(2 * place, 10 * speed) ** 2)
    for time in np.arange(begin, candidate.first.time, SAMPLE_SECONDS) + SAMPLE_SECONDS:
        kalman.predict()
        if time <= lost.last.time + SAMPLE_SECONDS / 2:
            kalman.correct(_measured(box_at(lost.points, time)))
    miss = (_measured(candidate.first.box) - kalman.statePost[:4]).ravel()
    spread = kalman.errorCovPost[:4, :4] + kalman.measurementNoiseCov
    return bool(miss @ np.linalg.solve(spread, miss) <= 9.4877)  # χ², with 4 degrees of freedom


def _measured(box: Box) -> Floats:
    return np.array([[*box.centre, box.w / box.h, box.h]]).T
