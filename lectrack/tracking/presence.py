"""How much somebody behaves like the teacher: standing, moving, at the front of the room."""

from lectrack.geometry import Box, Floats, Polygon, inside
from lectrack.tracking.tracklet import Tracklet

STANDING = 1.6
"""The height of a standing person's box, in widths."""
CLOSE_UP = 0.45
"""Somebody who fills this much of the frame's height is its subject, even if seated."""
LIFELESS, LIVELY = 0.04, 0.3
"""The share of time in which something moves in the box: of a picture, and of a speaker."""
ON_THE_SPOT = 0.3
"""What a second counts for somebody who never walks."""
OFF_STAGE = 0.05
AT_A_LECTERN = 0.5
"""What half a body counts for, if it is head and shoulders above everybody else."""


def stature(box: Box, others: Floats, aspect: float, stage: Polygon | None) -> float:
    """From one frame: 0 for a seated student, and up to 1 for somebody who stands out."""
    x, top, bottom = box.centre[0], box.y / aspect, (box.y + box.h) / aspect
    on_stage = stage is not None and bool(inside(stage, (x, min(bottom, 0.999))))
    if top > 0.5 and bottom > 0.97 and not on_stage:  # a head in the row before the camera
        return 0.0
    place = OFF_STAGE if stage and not on_stage else 1.0
    worth = float(place * min((bottom - top) / CLOSE_UP, 1.0) ** 0.5)
    if on_stage or bottom - top >= CLOSE_UP or box.h >= STANDING * box.w:
        return worth
    return worth * AT_A_LECTERN if (others[:, 1] > box.centre[1]).all() else 0.0


def liveliness(tracklet: Tracklet) -> float:
    """0 for a picture, 1 for somebody who walks about."""
    if tracklet.walked:
        return 1.0
    share = tracklet.restless_seconds / max(tracklet.seconds, 1.0)
    return ON_THE_SPOT * min(max((share - LIFELESS) / (LIVELY - LIFELESS), 0.0), 1.0)
