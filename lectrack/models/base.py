"""What the method asks of its models. Images are RGB, and boxes are in the image's pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from lectrack.geometry import Box, Floats, Image


@dataclass(frozen=True)
class Detections:
    """Scored boxes, the best first."""

    xywh: Floats
    score: Floats

    def __len__(self) -> int:
        return len(self.score)

    def box(self, index: int) -> Box:
        return Box.of(self.xywh[index])


class Detector(Protocol):
    @property
    def version(self) -> str: ...

    def detect(self, images: Sequence[Image], detail: float = 1) -> list[Detections]:
        """The people in each of a batch of pictures of one size.

        `detail` is how many pixels the network gets, as a multiple of what it usually does.
        """


class Tracker(Protocol):
    @property
    def version(self) -> str: ...

    def template(self, image: Image, box: Box) -> Floats:
        """What `propose` needs to know of the target's look."""

    def propose(self, image: Image, around: Box, first: Floats, latest: Floats) -> Detections:
        """Where the target of the two templates may be, near `around`. Scores run from 0 to 1."""

    def nearness(self, found: Detections, around: Box) -> Floats:
        """A weight for each proposal: 1 at `around`, and 0 at the edge of the search."""

    @property
    def update_frames(self) -> int:
        """The least between two changes of the latest template, when it follows every frame."""

    @property
    def steady(self) -> bool:
        """Whether its boxes gain from being smoothed from frame to frame."""


class Scorer(Protocol):
    @property
    def version(self) -> str: ...

    def describe(self, image: Image, box: Box) -> Floats:
        """The features of a box, to be kept and compared many times."""

    def embed(self, image: Image, boxes: Sequence[Box]) -> Floats:
        """A unit vector for each box. Dot products are high for the same clothes and hair."""

    def score(self, first: Floats, latest: Floats, result: Floats) -> float:
        """The chance that `result` is a good box on the person in the two templates."""


@dataclass(frozen=True)
class Models:
    detector: Detector
    tracker: Tracker
    scorer: Scorer

    @property
    def versions(self) -> dict[str, str]:
        return {name: model.version for name, model in vars(self).items()}
