"""The steps of a tracking session, as whoever drives it sees them."""

from dataclasses import dataclass
from enum import StrEnum


class Step(StrEnum):
    """The first three take turns until the video ends: they find its shots, and scan them."""

    FOLLOW = "follow"
    SEARCH = "search"
    REIDENTIFY = "re-identify"
    IDENTIFY = "identify"
    CHOOSE = "choose presenters"
    REFINE = "refine"


@dataclass(frozen=True)
class StepReport:
    """A step covered the video from `start` to `end` seconds."""

    step: Step
    start: float
    end: float
    outcome: str
    """A few words for a log, such as "out of view"."""
