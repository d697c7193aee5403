"""Who is worth following closely. This steers effort; it does not choose the presenter."""

from collections.abc import Collection

import numpy as np

from lectrack.geometry import Flags, Floats
from lectrack.tracking.scan.tracklet import Tracklet
from lectrack.tracking.scan.window_match import SIZE_RATIO, WALKING

UPRIGHT = 1.6
"""The least height of a standing person's box, in widths."""
MOST_FOLLOWED = 10


def standing_out(xywh: Floats) -> Flags:
    """Who stands, is far the tallest, or is head and shoulders above all the others."""
    if len(xywh) < 2:
        return np.ones(len(xywh), bool)
    _, top, width, height = xywh.T
    tallest = height > np.sqrt(SIZE_RATIO) * np.sort(height)[-2]
    highest = top + height / 2 < np.sort(top)[1]
    chosen = (height >= UPRIGHT * width) | tallest | highest
    return np.asarray(chosen & (height >= np.sort(height * chosen)[-MOST_FOLLOWED:][0]))


def choose_followed(tracklets: list[Tracklet], stirred: Collection[Tracklet] = ()) -> None:
    """Those who stand out from the living, or walk. Pictures and the seated are left to coast.

    Somebody who has stood like a picture lives from the moment that they have `stirred`.
    """
    living = [tracklet for tracklet in tracklets if tracklet in stirred or not tracklet.lifeless]
    prominent = standing_out(np.reshape([tracklet.usual_box for tracklet in living], (-1, 4)))
    for tracklet in tracklets:
        tracklet.followed = False
    for tracklet, chosen in zip(living, prominent.tolist(), strict=True):
        shift = abs(sum(motion.shift for motion in tracklet.motions[-8:]))
        tracklet.followed = chosen or (shift > 5 * WALKING and len(living) <= MOST_FOLLOWED)
