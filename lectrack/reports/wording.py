"""Figures and states as the pages put them. A figure that does not exist is a dash."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Any

from lectrack.queries.rows import VideoRow

STATES = {
    "in_view": "In view",
    "out_of_view": "Left the picture",
    "occluded": "Hidden",
    "cut": "Cut away",
    "absent": "Not there",
    "damaged": "Damaged or frozen",
}
FILTERS: dict[str, Callable[..., str]] = {}


def _filter(function: Callable[..., str]) -> Callable[..., str]:
    @wraps(function)
    def or_dash(value: Any, *rest: Any) -> str:
        return "–" if value is None else function(value, *rest)

    FILTERS[function.__name__] = or_dash
    return or_dash


@_filter
def clock(seconds: float) -> str:
    """A place in a video."""
    minutes, whole = divmod(int(seconds + 5e-4), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole:02}" if hours else f"{minutes}:{whole:02}"


@_filter
def lasting(seconds: float) -> str:
    """A length of time, to about two figures."""
    if seconds < 59.5:
        return f"{seconds:.1f} s" if 0 < seconds < 9.95 else f"{seconds:.0f} s"
    if seconds < 599.5:
        return "{} min {} s".format(*divmod(round(seconds), 60)).removesuffix(" 0 s")
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 10:
        return f"{seconds / 3600:,.0f} h"
    return f"{hours} h {minutes} min".removeprefix("0 h ").removesuffix(" 0 min")


@_filter
def percent(share: float) -> str:
    """Rounding never makes something look like nothing, or like everything."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-6 else f"{share:.0%}"


@_filter
def number(value: float, decimals: int = 0) -> str:
    return f"{value:,.{decimals}f}"


@_filter
def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@_filter
def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


@_filter
def when(moment: date) -> str:
    return f"{day(moment)}, {moment:%H:%M}"


@_filter
def cause(video: VideoRow) -> str:
    """Why a job failed, less the file's path: its name stands beside it."""
    before, _, after = str(video.cause).partition(f"{video.name}: ")
    return sentence(after if after and ": " not in before else str(video.cause))


@_filter
def effect(seconds: dict[str, float]) -> str:
    """What a correction changed. Nothing is said if that is not known."""
    phrases = {"added": "gained {}", "removed": "lost {}", "moved": "is on somebody else for {}"}
    parts = [phrases[name].format(lasting(it)) for name, it in seconds.items() if it]
    return f"The track {', '.join(parts) or 'stayed as it was'}." if seconds else ""


@_filter
def folder(source: str) -> str:
    return source.rpartition("/")[0]


@_filter
def sentence(text: str) -> str:
    """Our messages start in lower case, to follow "lectrack:". File names stay as they are."""
    first = text.partition(" ")[0]
    return (text[0].upper() + text[1:] if first.isalpha() else text).rstrip(".") + "."
