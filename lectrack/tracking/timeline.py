"""What the camera and the recorder did, as far as the video has been read."""

from dataclasses import dataclass, field


@dataclass
class Timeline:
    """Each cut and each pan is a pair of samples in a row."""

    cuts: list[tuple[int, int]] = field(default_factory=list)
    pans: list[tuple[int, int]] = field(default_factory=list)
    damaged: list[tuple[int, int]] = field(default_factory=list)
    """Frames, start and stop."""
    first: int = 0
    last: int = 0
    """The first and the latest sample."""

    @property
    def seams(self) -> list[int]:
        """The first and the last sample of each shot, in order."""
        return [self.first, *(frame for cut in self.cuts for frame in cut), self.last]
