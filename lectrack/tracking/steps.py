"""The steps of a tracking session, as whoever drives it sees them."""

from dataclasses import dataclass
from enum import StrEnum


class Step(StrEnum):
    SURVEY = "survey"
    FOLLOW = "follow"
    SEARCH = "search"
    REIDENTIFY = "re-identify"
    SETTLE = "settle"


@dataclass(frozen=True)
class StepReport:
    """A step covered the video from `start` to `end` seconds."""

    step: Step
    start: float
    end: float
    outcome: str
    """A few words for a log, such as "out of view"."""
