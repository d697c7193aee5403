"""How much each segment behaves like somebody who holds the front, from named cues.

Pictures are lifeless. An audience sits, stays put and is one of many alike. A film's people hang
above the heads of those who stand in the room.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lectrack.geometry import Flags, Floats
from lectrack.tracking.identity.segments import Segment
from lectrack.tracking.logistic import Cues
from lectrack.tracking.scan.linker import IDLE_SECONDS
from lectrack.tracking.scan.prominence import UPRIGHT
from lectrack.tracking.scan.tracklet import Motion, Tracklet
from lectrack.tracking.scan.window_match import SIZE_RATIO
from lectrack.tracking.shots.timeline import Timeline

RIGID = 0.0009
"""The deformation, in body heights, that noise gives a picture."""


def role_cues(segments: Sequence[Segment], timeline: Timeline, times: Floats) -> Cues:
    frozen = timeline.frozen(times)
    tracklets = dict.fromkeys(segment.tracklet for segment in segments)
    behaviour = {tracklet: _behaviour(tracklet, frozen) for tracklet in tracklets}
    restless, supple, travel, moving, crowd = np.reshape(
        [behaviour[s.tracklet] for s in segments], (-1, 5)
    ).T
    boxes = np.reshape([np.median([p.box for p in s.points], axis=0) for s in segments], (-1, 4))
    panes = np.reshape([segment.tracklet.pane for segment in segments], (-1, 4))
    height, top = boxes[:, 3] / panes[:, 3], (boxes[:, 1] - panes[:, 1]) / panes[:, 3]
    upright = (np.log(boxes[:, 3] / boxes[:, 2]) / np.log(UPRIGHT) - 0.5).clip(0, 1)
    gestures = (supple - 1).clip(0) / 3
    alive = np.minimum(restless, 0.2 + supple.clip(0))
    peers, outstood, dwarfed, aloft, highest = _company(
        segments, alive, upright, np.maximum(upright, travel)
    )
    # What holds for half of somebody's time in view is true of them.
    outstood, aloft = (2 * outstood).clip(max=1), (2 * aloft).clip(max=1)
    score = np.array([np.median([point.score for point in s.points]) for s in segments])
    return {
        "prior": np.ones(len(segments)),
        "motionless": 1 - restless,
        "rigid": 1 - supple.clip(0, 1),
        "gestures": gestures,
        "only the camera moves": moving * (1 - np.maximum(travel, gestures)),
        "upright": upright,
        "walks": travel,
        "above the audience": highest * (1 - aloft),
        "small": -np.log(2 * height).clip(-2, 0),
        "in the front row": (1 - upright) * (top + height > 0.95) * (2 * top).clip(0, 1),
        "faint": np.log(1.01 - score).clip(-3.5, 0) + 3.5,
        "crowd": np.log1p(crowd),
        "sits among others": np.log1p(2 * peers) * (1 - np.maximum(upright, travel)),
        "stands among others": np.log1p(peers) * np.maximum(upright, travel),
        "somebody else stands": outstood,
        "somebody else is far larger": dwarfed,
        "above somebody standing": aloft,
    }


def _behaviour(tracklet: Tracklet, frozen: Flags) -> tuple[float, ...]:
    """Restlessness, suppleness, travel and the camera's motion, from 0 up; the crowd's size."""
    crowd = float(np.median([it.crowd for it in tracklet.observations]))
    motions = [motion for motion in tracklet.motions if not frozen[motion.frame]]
    if not motions:
        return 0.0 if tracklet.motions else 0.5, 0.5, 0.0, 0.0, crowd
    steady = sum(motion.steady_seconds for motion in motions)
    restless = (sum(motion.restless_seconds for motion in motions) + 0.15) / (steady + 0.3)
    moving = 1 - min(steady / max(tracklet.seconds, 0.1), 1)
    strains = [motion.deformation for motion in motions if motion.deformation is not None]
    # A moving camera blurs, and that passes for deformation the more the smaller a person is.
    noise = RIGID * (1 + moving * max(3, 0.6 / tracklet.usual_box.h))
    supple = np.log2(np.percentile(strains, 70) / noise + 0.01) + 0.5 if strains else 0.5
    if supple > 1:  # A few measurements, as of a listener whom somebody passed, show no gestures.
        supple = 1 + (min(supple, 4) - 1) * len(strains) / (len(motions) + 1)
    if supple > 0.5:  # Nor does a listener hold the front by standing out for a moment.
        enough = min(IDLE_SECONDS, tracklet.seconds / 2)
        followed = tracklet.seconds - tracklet.coasted_seconds
        supple = 0.5 + (supple - 0.5) * (followed / enough if followed < enough else 1)
    return min(2.5 * restless, 1), float(supple), _travel(motions), moving, crowd


def _travel(motions: list[Motion]) -> float:
    return min(float(np.ptp(np.cumsum([0, *(motion.shift for motion in motions)]))), 1)


def _company(
    segments: Sequence[Segment], alive: Floats, upright: Floats, standing: Floats
) -> Floats:
    """Five cues on the living people in view with each segment, averaged over its seconds."""
    present = defaultdict(list)
    for index, segment in enumerate(segments):
        times, boxes = [p.time for p in segment.points], np.array([p.box for p in segment.points])
        seconds = np.arange(round(times[0]), round(times[-1]) + 1)
        tops, heights = (np.interp(seconds, times, boxes[:, side]) for side in (1, 3))
        for second, *row in zip(seconds.tolist(), tops.tolist(), heights.tolist(), strict=True):
            present[segment.shot, second].append((index, segment.tracklet.id, *row))
    sums, counts = np.zeros((5, len(segments))), np.zeros(len(segments))
    for rows in present.values():
        numbers, tracklet, top, height = np.array(rows).T
        who = numbers.astype(int)
        same = tracklet[:, None] == tracklet
        others, larger = alive[who] * ~same, np.log(height / height[:, None]) / np.log(SIZE_RATIO)
        lower = (top - top[:, None]) / height[:, None]
        below = (lower > 0.9) & (larger < 0.5)
        sums[:, who] += [
            (others / same.sum(axis=0) * np.exp(-(larger**2) / 2 - lower**2)).sum(axis=1),
            (others * (standing[who] - standing[who, None]).clip(0)).max(axis=1),
            (others * (standing[who] + 0.3).clip(max=1) * (larger - 0.5).clip(0, 2)).max(axis=1),
            (others * upright[who] ** 2 * below).max(axis=1),
            np.where(others > 0.5, lower, np.inf).min(axis=1).clip(0, 1)
            * (others > 0.5).any(axis=1),
        ]
        counts[who] += 1
    return np.asarray(sums / counts)
