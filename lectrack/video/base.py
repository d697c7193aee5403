"""What every decoder offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from lectrack.geometry import Floats, Image, Ints
from lectrack.trajectory import Origin

if TYPE_CHECKING:
    from lectrack.video.planes import Planes


@dataclass(frozen=True)
class VideoInfo:
    """What the container says, read without decoding the stream."""

    path: Path
    width: int
    """Of the first frame as a player shows it: upright, with square pixels."""
    height: int
    times: Floats
    """Each frame's seconds from the first frame, strictly increasing."""
    keyframes: Ints
    """The frames at which decoding can start."""
    partial: bool
    """The file ends before the recording did."""
    origin: Origin = Origin()  # noqa: RUF009
    quiet: frozenset[int] = frozenset()
    """Key frames after which, to judge by the packets, little changes until the next."""


class Frame(Protocol):
    """A decoded frame. Scaling and colour conversion cost nothing until they are asked for."""

    @property
    def index(self) -> int: ...

    @property
    def time(self) -> float: ...

    def rgb(self, width: int | None = None) -> Image:
        """The picture as a player shows it, scaled to `width` with its aspect kept."""

    def grey(self, width: int | None = None) -> Image:
        """The same picture's brightness."""

    def planes(self, width: int | None = None) -> Planes:
        """The same picture, for an encoder."""


class Video(Protocol):
    info: VideoInfo

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        """Every frame from `start` up to `stop`. Damaged frames are left out."""

    def skim(self, start: int, stop: int, interval: float) -> Iterator[Frame]:
        """Frames about `interval` seconds apart: whichever cost least to decode.

        They may lack deblocking. Which frames come, and their pixels, do not depend on what was
        read before, nor on `start` and `stop`.
        """

    def damaged(self) -> list[tuple[int, int]]:
        """The ranges of frames, start and stop, found so far to be beyond decoding."""

    def close(self) -> None: ...
