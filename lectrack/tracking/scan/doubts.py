"""Where a window's match leaves doubt, so that the detector should look again."""

import numpy as np

from lectrack.geometry import Box, Flags, Floats, intersection, iou
from lectrack.tracking.scan.boundary import LEAVING_SHARE, in_band, share_in_pane
from lectrack.tracking.scan.flow import motion_beside, stirring, velocity, within_reach
from lectrack.tracking.scan.observer import SAME_IOU, ZOOM, is_tiny
from lectrack.tracking.scan.prominence import standing_out
from lectrack.tracking.scan.window_match import (
    NEAR_MATCH,
    OTHER_PERSON,
    SIZE_RATIO,
    SURE_MATCH,
    WindowMatch,
)
from lectrack.tracking.shots.panes import blobs, whole_frame
from lectrack.tracking.shots.samples import SAMPLE_SECONDS, Sample
from lectrack.video.changes import part_of

CROSSING = 0.25
"""Two people cross when this share of the smaller box lies in the other."""
CROWD = 3
"""With this many people on the move, flow is not trusted beyond the next sample."""
BRIEFEST_VISIT = 3
"""The fewest samples with motion at the boundary that can be somebody coming and going."""
SMALLEST = 0.05
"""The share of the frame's height below which motion is not taken for a person's."""


def sample_in_doubt(match: WindowMatch) -> int | None:
    """The sample between the window's ends on which to detect next, unless all is clear."""
    window, last = match.window, len(match.window) - 1
    followed = np.array([tracklet.followed for tracklet in match.tracklets], bool)
    arrived = arrivals(match)
    if sum(match.walking & followed) + len(arrived) >= CROWD and followed.any():
        return (last + 1) // 2
    for row in np.flatnonzero(followed & match.moving).tolist():
        tracklet = match.tracklets[row]
        if row not in match.pairs:
            if split := _exit(match.forwards[row], np.array(tracklet.velocity), tracklet.pane):
                return split
        elif _unsure(match, row, arrived):
            return (last + 1) // 2
    for column in arrived:
        path, pane = (
            match.backwards[column],
            match.found.pane_of(match.found.detections.box(column)),
        )
        if split := _exit(path[::-1], -velocity(window, path), pane):
            return last - split
    return None


def arrivals(match: WindowMatch) -> list[int]:
    """The newcomers who stand out, and who came on foot."""
    # A picture on a new slide changes its box once; somebody who walks in does so all the way.
    prominent = standing_out(match.found.detections.xywh)[match.newcomers]
    walked_in = stirring(match.window, match.backwards[match.newcomers]).sum(axis=1) > 1
    return [*np.compress(walked_in & prominent, match.newcomers).tolist()]


def somebody_changed_size(match: WindowMatch) -> bool:
    """Whether a path ends on a box of quite another height, as when legs go behind a desk."""
    followed = np.array([tracklet.followed for tracklet in match.tracklets], bool)
    ends, boxes = match.forwards[followed, -1], match.found.detections.xywh[match.found.sure]
    if not len(boxes):
        return False
    nearest = boxes[iou(ends[:, None], boxes).argmax(axis=1)]
    other_size = np.abs(np.log(nearest[:, 3] / ends[:, 3])) > np.log(SIZE_RATIO)
    return bool((other_size & (iou(nearest, ends) > NEAR_MATCH)).any())


def somebody_may_have_come(match: WindowMatch, searching: bool) -> bool:
    """Whether the detector is needed, though the tracker has found everybody who is known.

    It is when motion is left over. In a search, a pan or a slight stir is enough.
    """
    window = match.window
    if searching and (any(it.change.panning for it in window[1:]) or place_in_doubt(match, True)):
        return True
    # An audience may fill the picture, so only those who are followed explain motion beside them.
    followed = np.array([tracklet.followed for tracklet in match.tracklets], bool)
    arrived = [match.pairs[row] for row in np.flatnonzero(followed).tolist() if row in match.pairs]
    wide = np.vstack([match.forwards[followed], match.backwards[arrived]])
    steps = motion_beside(window, np.vstack([within_reach(wide), match.forwards[~followed]]))
    return sum(int(changed.sum()) > least_pixels(window[0]) for changed in steps) >= BRIEFEST_VISIT


def sample_with_boundary_motion(match: WindowMatch) -> int | None:
    """Boundary search: where somebody may have come and gone between the window's ends."""
    counts = [in_band(changed, match.found.pane) for changed in match.unexplained[:-1]]
    busy = np.flatnonzero(np.greater(counts, least_pixels(match.window[0])))
    return 1 + int(busy[len(busy) // 2]) if len(busy) >= BRIEFEST_VISIT else None


def stranger_comes_near(match: WindowMatch) -> bool:
    """Whether motion that nobody explains comes within a body's height of somebody followed.

    Whoever walks in, and is behind them at the window's end, could take over their tracklet.
    """
    paths = match.forwards[np.array([tracklet.followed for tracklet in match.tracklets], bool)]
    return any(
        part_of(changed, Box(x - h, y, w + 2 * h, h)).sum() > least_pixels(match.window[0])
        for step, changed in enumerate(match.unexplained, 1)
        for x, y, w, h in paths[:, step].tolist()
    )


def place_in_doubt(match: WindowMatch, searching: bool) -> Box | None:
    """Where to zoom in: on somebody small who was missed, somebody tiny, or unexplained motion."""
    frame = whole_frame(match.window[0].grey)
    lost = [
        box
        for row, tracklet in enumerate(match.tracklets)
        if tracklet.followed
        and (row not in match.pairs or is_tiny(tracklet.box, match.window[0]))
        and share_in_pane(box := Box.of(match.forwards[row, -1]), tracklet.pane) > LEAVING_SHARE
    ]
    if searching and len(match.window) > 2:
        moving = blobs(np.sum(match.unexplained[-5:], axis=0) > 1, 5)
        lost += [blob for blob in moving if blob.h > max(SMALLEST * frame.h, blob.w / 2)]
    small = [box for box in lost if box.h < frame.h / ZOOM / 2]
    if not small:
        return None
    # Aim at the tallest, and take in as many of the others as will fit.
    aim = max(small, key=lambda box: box.h).centre
    places = np.array([box.centre for box in small])
    near = places[(np.abs(places - aim) < np.divide(frame[2:], ZOOM * 1.5)).all(axis=1)]
    return Box.of([*(near.min(axis=0) + near.max(axis=0)) / 2, 0, 0])


def crosses(a: Floats, b: Floats) -> Flags:
    """Whether boxes overlap and are near enough in size to be mixed up."""
    smaller = np.minimum(a[..., 2:].prod(axis=-1), b[..., 2:].prod(axis=-1))
    alike = np.abs(np.log(a[..., 3] / b[..., 3])) < np.log(SIZE_RATIO)
    return np.asarray(alike & (intersection(a, b) > CROSSING * smaller))


def least_pixels(sample: Sample) -> float:
    """How many pixels of the thumbnail a person's motion changes."""
    return float(SMALLEST * sample.thumbnail.shape[0]) ** 2


def _exit(path: Floats, speed: Floats, pane: Box) -> int:
    """Where to look for the end of somebody's path, or 0 if it plainly ends at once."""
    shares = share_in_pane(path, pane)
    leaving = np.flatnonzero(shares < LEAVING_SHARE)
    if len(leaving) and leaving[0] <= 1:
        outwards = share_in_pane(Box.of(path[0]).moved(*speed * 2 * SAMPLE_SECONDS), pane)
        return 0 if max(outwards, shares[-1]) < min(shares[0] - 0.1, LEAVING_SHARE) else 1
    if len(leaving):
        return min(int(leaving[0]) - (shares[leaving[0]] < LEAVING_SHARE / 2), len(path) - 2)
    return len(path) // 2


def _unsure(match: WindowMatch, row: int, arrivals: list[int]) -> bool:
    column, path = match.pairs[row], match.forwards[row]
    weight, shares = match.weights[row, column], share_in_pane(path, match.tracklets[row].pane)
    ducked_out = shares[1:-1].min() < min(LEAVING_SHARE, shares[0] / 2, shares[-1] / 2)
    if weight < SURE_MATCH or ducked_out or match.distance(row, column) > OTHER_PERSON:
        return True
    others, walking = np.arange(len(match.tracklets)) != row, match.walking
    rivals = np.vstack(
        [match.forwards[others & (walking | walking[row])], match.backwards[arrivals]]
    )
    if not crosses(path, rivals).any():
        return False
    clear = match.found.quality(column) > 0.5 and weight >= SAME_IOU
    return not (clear and match.distance(row, column) < OTHER_PERSON / 2)
