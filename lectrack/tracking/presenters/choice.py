"""Chooses the presenters: those who hold the front for longest, if anybody does."""

from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Floats, inside
from lectrack.guidance import Guidance
from lectrack.tracking.identity.people import People, Person
from lectrack.tracking.identity.segments import AT_CROSSING, Segment
from lectrack.tracking.logistic import chance
from lectrack.tracking.scan.window_match import COAST_SECONDS
from lectrack.tracking.shots.timeline import Timeline

RIVALS = 3
"""How many more people are weighed than are asked for."""
PASSING_SECONDS, PASSING_SHARE = 10.0, 0.05
"""Somebody at the front for less than both, of the time that a camera is shown, passes through."""
ZONE_ODDS = 4.0
"""What a room's stage or ignored area adds to the log odds of holding the front, or takes away."""


@dataclass(frozen=True)
class Presenter:
    segments: dict[Segment, float]
    """In order, each with the chance that it shows the presenter. None if nobody was found."""


@dataclass(frozen=True)
class Choice:
    presenters: list[Presenter]
    """As many as were asked for."""
    confidence: float
    other_seconds: float


@dataclass(frozen=True)
class _Candidate:
    membership: Floats
    seconds: float
    presence: float
    """Seconds, counted in full only where they plainly hold the front."""
    plausibility: float
    """The chance that they are a presenter at all."""


def choose(
    people: People, timeline: Timeline, times: Floats, guidance: Guidance, count: int
) -> Choice:
    role = people.role + _zones(people, timeline, guidance)
    passing = float(
        np.clip(PASSING_SHARE * timeline.camera_seconds(times), COAST_SECONDS, PASSING_SECONDS)
    )
    candidates = _candidates(people, role, passing, count + RIVALS)
    plausible = sorted((c for c in candidates if c.plausibility > 0.5), key=lambda c: -c.presence)
    chosen = sorted(plausible[:count], key=lambda candidate: -candidate.seconds)
    rest = [candidate for candidate in candidates if all(candidate is not c for c in chosen)]
    rival = max((c.presence * c.plausibility for c in rest), default=0)
    presenters, confidence = [], 1.0
    for candidate in chosen:
        sure = candidate.plausibility / (1 + (rival / candidate.presence) ** 4)
        chances = zip(people.segments, candidate.membership.tolist(), strict=True)
        presenters.append(Presenter({segment: sure * it for segment, it in chances if it > 0.5}))
        doubtful = np.minimum(candidate.membership, 1 - candidate.membership) @ people.seconds
        confidence *= sure * candidate.seconds / (candidate.seconds + doubtful)
    if len(chosen) < count:
        confidence *= 1 - max((candidate.plausibility for candidate in rest), default=0)
    longest = max((candidate.seconds for candidate in plausible[count:]), default=0)
    long = longest > min(3 * PASSING_SECONDS, chosen[0].seconds / 3) if chosen else False
    return Choice(presenters + [Presenter({})] * (count - len(chosen)), confidence, longest * long)


def _candidates(people: People, role: Floats, passing: float, count: int) -> list[_Candidate]:
    """People grown, one after another, from the segment with the most presence that is left."""
    presence = people.seconds * chance(2 * (role - 1))
    owner, claim, grown = np.full(len(role), -1), np.full(len(role), -np.inf), list[Person]()
    while len(grown) < count and (left := presence * (owner < 0)).any():
        person = people.person(int((left * people.likelihood.profiles.views.clip(0.1, 1)).argmax()))
        # An earlier person keeps a segment unless this one matches it plainly better.
        won = (person.chances > 0.5) & (person.evidence > claim + AT_CROSSING)
        owner[won], claim[won] = len(grown), person.evidence[won]
        grown.append(person)
    found = []
    for number, person in enumerate(grown):
        own = owner == number
        if seconds := float(people.seconds[own].sum()):
            behaves = chance(np.average(role[own], weights=people.seconds[own]))
            plausibility = float(behaves / (1 + (passing / seconds) ** 4))
            chances = np.where(own, person.chances, person.chances.clip(max=0.5))
            found.append(_Candidate(chances, seconds, float(presence[own].sum()), plausibility))
    return found


def _zones(people: People, timeline: Timeline, guidance: Guidance) -> Floats:
    """What the room's profile says of each segment."""
    odds = np.zeros(len(people.segments))
    for index, segment in enumerate(people.segments if guidance.stage or guidance.ignore else ()):
        x, y, w, h = np.array([point.box for point in segment.points]).T
        centres = np.column_stack([x + w / 2, (y + h / 2) / timeline.aspect])
        feet = np.column_stack([x + w / 2, ((y + h) / timeline.aspect).clip(max=0.999)])
        ignored = np.any([inside(zone, centres) for zone in guidance.ignore], axis=0)
        on_stage = 2 * inside(guidance.stage, feet).mean() - 1 if guidance.stage else 0
        odds[index] = ZONE_ODDS * (on_stage - 4 * np.mean(ignored) ** 4)
    return odds
