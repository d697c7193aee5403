"""Chooses the presenters: those who hold the front for longest, if anybody does."""

from collections import Counter
from collections.abc import Sequence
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

Track = dict[Segment, float]
"""A presenter's segments in order, each with the chance that it shows them."""


@dataclass(frozen=True)
class Choice:
    presenters: list[Track]
    """As many as were asked for. The track of one who was not found is empty."""
    confidence: float
    other_seconds: float
    possible_misses: tuple[tuple[float, float], ...]
    """From and to when somebody was in view who may be a presenter after all."""


@dataclass(frozen=True, eq=False)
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
    clock = np.cumsum(np.diff(times, prepend=0) * ~timeline.frozen(times))
    seconds = np.array([clock[s.last.frame] - clock[s.first.frame] for s in people.segments])
    passing = np.clip(
        PASSING_SHARE * timeline.camera_seconds(times), COAST_SECONDS, PASSING_SECONDS
    )
    candidates = _candidates(people, role, seconds, passing, count + RIVALS)
    plausible = sorted((c for c in candidates if c.plausibility > 0.5), key=lambda c: -c.presence)
    chosen = sorted(plausible[:count], key=lambda candidate: -candidate.seconds)
    rest = [candidate for candidate in candidates if candidate not in chosen]
    rival = max((c.presence * c.plausibility for c in rest), default=0)
    tracks, confidence = [Track() for _ in range(count)], 1.0
    for track, candidate in zip(tracks, chosen, strict=False):
        sure = candidate.plausibility / (1 + (rival / candidate.presence) ** 4)
        track |= track_of(people.segments, candidate.membership, sure)
        doubtful = np.minimum(candidate.membership, 1 - candidate.membership) @ seconds
        confidence *= sure * candidate.seconds / (candidate.seconds + doubtful)
    if len(chosen) < count:
        confidence *= 1 - max((candidate.plausibility for candidate in rest), default=0)
    other = max((candidate.seconds for candidate in plausible[count:]), default=0)
    long = bool(chosen) and other > min(3 * PASSING_SECONDS, chosen[0].seconds / 3)
    return Choice(tracks, confidence, other * long, _possible_misses(people.segments, chosen, rest))


def track_of(segments: Sequence[Segment], chances: Floats, sure: float = 1) -> Track:
    """The likely ones of a person's segments, if the person is a presenter with chance `sure`."""
    return {it: sure * own for it, own in zip(segments, chances.tolist(), strict=True) if own > 0.5}


def _candidates(
    people: People, role: Floats, seconds: Floats, passing: float, count: int
) -> list[_Candidate]:
    """People grown, one after another, from the segment with the most presence that is left."""
    presence = seconds * chance(2 * (role - 1))
    owner, claim, grown = np.full(len(role), -1), np.full(len(role), -np.inf), list[Person]()
    while len(grown) < count and (left := presence * (owner < 0)).any():
        person = people.person(int((left * people.likelihood.profiles.views.clip(0.1, 1)).argmax()))
        # An earlier person keeps a segment unless this one matches it far better.
        won = (person.chances > 0.5) & (person.evidence > claim)
        owner[won], claim[won] = len(grown), 2 * person.evidence[won].clip(0) + AT_CROSSING
        grown.append(person)
    found = []
    for number, person in enumerate(grown):
        own = owner == number
        if presence[own].any():
            total, behaves = seconds[own].sum(), chance(np.average(role[own], weights=seconds[own]))
            plausibility = behaves / (1 + (passing / total) ** 4)
            chances = np.where(own, person.chances, person.chances.clip(max=0.5))
            found.append(
                _Candidate(chances, *map(float, (total, presence[own].sum(), plausibility)))
            )
    return found


def _possible_misses(
    segments: Sequence[Segment], chosen: list[_Candidate], rest: list[_Candidate]
) -> tuple[tuple[float, float], ...]:
    """The tracklets most worth a look: near matches, and others who held the front."""
    doubts = [c.membership * (c.membership <= 0.5) for c in chosen]
    doubts += [c.membership * c.plausibility / (1 + 3 * len(chosen)) for c in rest]
    worth: Counter[tuple[float, float]] = Counter()
    for segment, doubt in zip(segments, np.max(doubts, axis=0) if doubts else (), strict=False):
        if doubt > 0.1 and segment.seconds:
            worth[segment.tracklet.first.time, segment.tracklet.last.time] += (
                doubt * segment.seconds
            )
    return tuple(span for span, _ in worth.most_common(2 * RIVALS))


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
