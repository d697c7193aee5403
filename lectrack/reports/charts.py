"""The geometry of the charts. Templates turn it into SVG, so no page needs a charting script."""

import math
from dataclasses import dataclass

import numpy as np

from lectrack.analytics.positions import Positions, panning
from lectrack.geometry import Flags, Floats, runs
from lectrack.trajectory import UNCERTAIN_SCORE, State, Trajectory

WIDTH = 1000
"""Lanes are drawn this wide and 100 high, with a point for each unit, then stretched."""
TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
MOST_TICKS = 10
HEAT_COLOURS = np.array([(91, 33, 182), (224, 64, 123), (255, 159, 46), (255, 246, 168)])


@dataclass(frozen=True)
class Timeline:
    """Each text is an SVG path."""

    states: dict[str, str]
    confidence: str
    doubt: str
    panning: str
    across: str
    ticks: range


def timeline(track: Trajectory, places: Positions) -> Timeline:
    scale = WIDTH / (track.duration or 1)
    edges = np.append(track.time, track.duration) * scale
    bins = np.minimum(edges[:-1], WIDTH - 1).astype(int)
    firsts = np.flatnonzero(np.diff(bins, prepend=-1))
    x = edges[firsts]

    def bands(flags: Flags) -> str:
        return "".join(
            f"M{edges[a]:.2f} 0H{edges[b]:.2f}V100H{edges[a]:.2f}z" for a, b in runs(flags)
        )

    def lines(heights: Floats) -> list[tuple[float, str]]:
        """Each unbroken line's start and points. Its first is doubled, so one alone shows."""
        y = 100 - 100 * heights
        return [
            (x[a], " ".join(f"{x[i]:.1f},{y[i]:.1f}" for i in (a, *range(a, b))))
            for a, b in runs(~np.isnan(y))
        ]

    # The lowest score of each point's frames, so that a short doubt shows in a long lecture.
    lowest = lines(np.fmin.reduceat(track.score, firsts))
    across = places.place if places.placed.any() else places.feet
    states = {state.label: track.state == state for state in State if state > State.INTERPOLATED}
    step = next((s for s in TICK_SECONDS if track.duration / s <= MOST_TICKS), TICK_SECONDS[-1])
    return Timeline(
        states={k: bands(v) for k, v in ({"in_view": track.visible} | states).items() if v.any()},
        confidence="".join(f"M{left:.1f},100 {points}V100z" for left, points in lowest),
        doubt=bands(track.score < UNCERTAIN_SCORE),
        panning=bands(panning(track)),
        across="".join(f"M{points}" for _, points in lines(across[firsts, 0])),
        ticks=range(0, math.ceil(track.duration * 0.96), step),
    )


@dataclass(frozen=True)
class Spot:
    column: int
    row: int
    colour: str
    opacity: float


def heat_spots(heat: Floats) -> list[Spot]:
    """Coloured by the root of the time, so that a path shows beside the place of a long stop."""
    level = np.sqrt(heat / (heat.max() or 1))
    stops = np.linspace(0, 1, len(HEAT_COLOURS))
    spots = []
    for row, column in sorted(np.argwhere(heat).tolist(), key=lambda cell: heat[*cell]):
        value = float(level[row, column])
        rgb = bytes(round(np.interp(value, stops, channel)) for channel in HEAT_COLOURS.T)
        spots.append(Spot(column, row, f"#{rgb.hex()}", round(min(0.3 + value, 1), 2)))
    return spots


@dataclass(frozen=True)
class Column:
    label: str
    value: float


def scale_steps(highest: float) -> list[float]:
    """Round values from 0 up to at least this one."""
    highest = highest or 1
    power = 10 ** math.floor(math.log10(highest / 4))
    step = next(power * m for m in (1, 2, 2.5, 5, 10) if power * m * 4 >= highest)
    return [round(step * n, 9) for n in range(math.ceil(highest / step - 1e-9) + 1)]
