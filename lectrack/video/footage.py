"""A lecture's files: views side by side, each made of parts in time."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Kind(StrEnum):
    """What a view shows, as far as its flavor or name says. The first is the best to track."""

    CAMERA = "camera"
    UNKNOWN = "unknown"
    SLIDES = "slides"
    GALLERY = "gallery"
    SOUND = "sound"

    @property
    def rank(self) -> int:
        return list(Kind).index(self)


@dataclass(frozen=True)
class Part:
    path: Path
    start: float | None = None
    """Where the file starts on the lecture's clock, unless it follows the part before at once."""


@dataclass(frozen=True)
class View:
    parts: tuple[Part, ...]
    name: str = ""
    kind: Kind = Kind.UNKNOWN


Footage = tuple[View, ...]


def as_footage(video: Path | Footage) -> Footage:
    return video if isinstance(video, tuple) else (View((Part(Path(video)),)),)


def view_named(video: Path | Footage, name: str) -> View:
    """Or else the best: a lone file's track names no view, and other views may join it later."""
    return min(as_footage(video), key=lambda it: (it.name != name, it.kind.rank))
