"""Scans written out by hand, for the stages that need no pictures."""

from dataclasses import dataclass, field

import numpy as np

from lectrack.geometry import Box
from lectrack.guidance import Guidance, Sighting
from lectrack.tracking.identity.people import People
from lectrack.tracking.identity.segments import split
from lectrack.tracking.logistic import log_odds, shipped
from lectrack.tracking.presenters.choice import choose
from lectrack.tracking.presenters.corrections import corrected
from lectrack.tracking.presenters.roles import role_cues
from lectrack.tracking.scan.tracklet import Motion, Observation, Point, Tracklet
from lectrack.tracking.shots.timeline import Cut, Layout, Timeline

FRAME, RATE, SIZE = Box(0, 0, 1, 9 / 16), 5, 192 + 360
STANDING, CLOSE_UP = Box(0.4, 0.2, 0.1, 0.3), Box(0.3, 0.05, 0.4, 0.51)
_random = np.random.default_rng(0)


def unit(vector):
    return vector / np.linalg.norm(vector)


def clothes(like=None, distance=1.0):
    """An embedding: of a stranger, or at about that distance from another."""
    new = unit(_random.normal(size=SIZE))
    return (
        new
        if like is None
        else unit((1 - distance) * like + np.sqrt(distance * (2 - distance)) * new)
    )


def seat(number, height=0.13):
    return Box(0.02 + 0.16 * (number % 6), FRAME.h - height, height, height)


@dataclass
class Cast:
    """Each call of `add` is a tracklet. `who` has the name of each."""

    seconds: float
    cuts: tuple = ()
    tracklets: list = field(default_factory=list)
    who: list = field(default_factory=list)

    def add(self, name, look, start, end, box=STANDING, *, walks=True, alive=True, camera=0):
        random, frames = (
            np.random.default_rng(len(self.who)),
            range(round(start * RATE), round(end * RATE)),
        )
        points = [Point(n, n / RATE, box, 0.99, True) for n in frames]
        tracklet = Tracklet(len(self.who), points, box, FRAME)
        setting = np.random.default_rng(camera).uniform(3, 5.5, 36)
        for point in points[:: max(2 * RATE, len(points) // 48)]:
            embedding = unit(look + 0.2 * unit(random.normal(size=SIZE)))
            tracklet.observations.append(Observation(*point[:3], embedding, setting, 0, 0.98, 0))
            strain = (0.03 if walks else 0.004) if alive else None
            tracklet.motions.append(Motion(point.frame, 2, 2 * alive, 0.5 * walks * alive, strain))
        self.tracklets.append(tracklet)
        self.who.append(name)
        return self

    def decide(self, count=1, sightings=(), guidance=None):
        """`sightings` are pairs of a tracklet's number and options for `Sighting`."""
        times = np.arange(round(self.seconds * RATE)) / RATE
        cuts = [Cut(round(t * RATE) - 1, round(t * RATE), round(t * RATE)) for t in self.cuts]
        timeline = Timeline(cuts, layouts=[Layout(0, FRAME, False)], last=len(times) - 1)
        segments = split(self.tracklets, timeline)
        role = log_odds(role_cues(segments, timeline, times), shipped("role"))
        people, sighted = People(segments, role, shipped("identity")), []
        for number, options in sightings:
            seen = self.tracklets[number]
            look = Tracklet(-1, [seen.first], seen.box, FRAME, observations=seen.observations[:1])
            sighted.append((Sighting(seen.first.time, Box(0, 0, 0, 0), **options), look))
        choice = choose(people, timeline, times, guidance or Guidance(), count)
        return corrected(choice, people, sighted, timeline)

    def tracked(self, presenter=1, **options):
        """The numbers of the tracklets in a presenter's track."""
        segments = self.decide(**options).presenters[presenter - 1]
        return sorted({segment.tracklet.id for segment in segments})

    def of(self, name):
        return [number for number, own in enumerate(self.who) if own == name]
