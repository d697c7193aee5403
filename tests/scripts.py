"""Trajectories written as a script, so that every answer about them is known."""

import numpy as np

from lectrack.trajectory import State, Trajectory


class Script:
    """A teacher who stands, walks and leaves. Places are those of the feet, as fractions."""

    def __init__(self, x=0.2, y=0.8, *, fps=10, size=(1000, 500)):
        self.place, self.fps, self.size, self.shot = (x, y), fps, size, 0
        self.parts = []

    def stand(self, seconds, score=0.9):
        return self.walk(seconds, *self.place, score=score)

    def walk(self, seconds, x, y=None, *, score=0.9, panning=False):
        to = (x, self.place[1] if y is None else y)
        feet = np.linspace(self.place, to, round(seconds * self.fps), endpoint=False)
        self.place = to
        return self._add(feet, State.OBSERVED, score, panning)

    def away(self, seconds, state=State.OUT_OF_VIEW, back_at=None):
        self.shot += state is State.CUT
        self._add(np.full((round(seconds * self.fps), 2), np.nan), state, np.nan, False)
        self.shot += state is State.CUT
        self.place = (back_at or self.place[0], self.place[1])
        return self

    def _add(self, feet, *constant):
        self.parts.append([feet, *(np.full(len(feet), v) for v in (*constant, self.shot))])
        return self

    def done(self, jitter=0.0):
        feet, state, score, panning, shot = map(np.concatenate, zip(*self.parts, strict=True))
        feet = (feet + np.random.default_rng(0).normal(0, jitter, feet.shape)) * self.size
        sides = np.where(np.isnan(feet), np.nan, np.multiply(self.size, (0.1, 0.5)))
        xywh = np.hstack([feet - sides * (0.5, 1), sides])
        time = np.arange(len(feet)) / self.fps
        return Trajectory(*self.size, time, state.astype(np.uint8), xywh, score, shot, panning)
