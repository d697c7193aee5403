"""From the stamps on packets to a clock that only runs forward."""

from itertools import pairwise

import numpy as np

from lectrack.geometry import Flags, Floats

TICK_S = 0.001
"""The least time between two frames, which is also the precision of times in track files."""
JOIN_S = 60.0
"""In a broadcast stream, a longer jump to a key frame is a join of two recordings."""
WILD_S = 3600.0
"""In a broadcast stream, any longer jump is a fault of the clock."""


def usual_step(stamps: Floats, fallback: float) -> float:
    """The median time between frames."""
    known = np.flatnonzero(np.isfinite(stamps))
    steps = np.diff(np.sort(stamps[known])) / np.diff(known)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else fallback


def filled(stamps: Floats, step: float) -> Floats:
    """Each missing stamp becomes one step later than the stamp before it."""
    place = np.arange(len(stamps))
    known = np.maximum.accumulate(np.where(np.isnan(stamps), 0, place))
    return np.asarray(np.nan_to_num(stamps[known]) + (place - known) * step)


def joined(stamps: Floats, keys: Flags, step: float, *, broadcast: bool) -> Floats:
    """Stamps, in decoding order, shifted so that time runs on wherever the clock was reset."""
    result = stamps.copy()
    for start, stop in pairwise([*_resets(stamps, keys, broadcast), len(stamps)]):
        latest = result[max(start - 64, 0) : start].max()
        result[start:stop] += latest + step - result[start:stop].min()
    return result


def increasing(times: Floats) -> Floats:
    """Sorted times, with those that coincide moved apart."""
    ramp = np.arange(len(times)) * TICK_S
    least = np.maximum.accumulate(times - ramp) + ramp
    return np.where(least - times > 1e-9, least, times)


def _resets(stamps: Floats, keys: Flags, broadcast: bool) -> list[int]:
    """Reordering never shows a key frame early, nor any frame before the last key frame but one."""
    found: list[int] = []
    latest = floor = last_key = float(stamps[0])
    for number, (stamp, key) in enumerate(zip(stamps.data, keys.data, strict=True)):
        back = stamp < latest if key else stamp < floor - 1
        if back or (broadcast and stamp - latest > (JOIN_S if key else WILD_S)):
            found.append(number)
            latest = floor = last_key = stamp
        elif stamp > latest:
            latest = stamp
        if key:
            floor, last_key = last_key, stamp
    return found
