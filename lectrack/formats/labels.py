"""Ground truth, whichever file it came from."""

from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Flags, Floats


@dataclass(frozen=True)
class Truth:
    """Parallel arrays with one row for each frame of a video."""

    xywh: Floats
    """The teacher's box; NaN where they are absent."""
    labelled: Flags
    """The frames to score. The rest are unknown, or too doubtful to judge."""
    time: Floats | None = None
    """Seconds, if the file gives them."""

    def __len__(self) -> int:
        return len(self.labelled)

    @property
    def visible(self) -> Flags:
        return np.asarray(self.labelled & ~np.isnan(self.xywh[:, 0]))
