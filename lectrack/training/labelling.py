"""Makes a YOLO data set of a room's recordings, model-labelled by the default detector."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image

from lectrack.errors import InputError
from lectrack.geometry import Box
from lectrack.models.base import Detector
from lectrack.models.crops import to_window
from lectrack.video import open_video

FRAME_WIDTH = 960
"""In pixels, at most."""
LABELLING_DETAIL = 2.4
"""So that small people are labelled too."""
SURE_SCORE = 0.85
"""A detection scored lower is no label."""
VALIDATION_SHARE = 0.1
"""The end of each recording. Neighbouring frames are too alike to be split at random."""


def label_videos(
    videos: Sequence[Path],
    detector: Detector,
    frames: int,
    folder: Path,
    progress: Callable[[float], None],
) -> None:
    """Writes about `frames` pictures, spread evenly over the videos, and then `data.yaml`."""
    people = 0
    for number, path in enumerate(videos):
        with closing(open_video(path)) as video:
            length = len(video.info.times)
            picks = np.unique(np.linspace(0, length - 1, max(frames // len(videos), 2)).astype(int))
            for index in picks.tolist():
                split = "val" if index >= (1 - VALIDATION_SHARE) * (length - 1) else "train"
                for frame in video.frames(index, index + 1):
                    image = frame.rgb(min(FRAME_WIDTH, video.info.width))
                    (found,), size = detector.detect([image], LABELLING_DETAIL), image.shape[1::-1]
                    sure = [
                        Box.of(box).clipped(*size) for box in found.xywh[found.score >= SURE_SCORE]
                    ]
                    rows = to_window(np.reshape(sure, (-1, 4)), Box(0, 0, *size))
                    people += len(rows) * (split == "train")
                    for kind in ("images", "labels"):
                        (folder / kind / split).mkdir(parents=True, exist_ok=True)
                    name = f"{split}/{number:03}-{index:07}"
                    PIL.Image.fromarray(image).save(folder / f"images/{name}.jpg", quality=92)
                    np.savetxt(folder / f"labels/{name}.txt", rows, "0 %.5f %.5f %.5f %.5f")
                progress((number + (index + 1) / length) / len(videos))
    if not people:
        raise InputError("the detector found nobody in these videos, so there is nothing to learn")
    (folder / "data.yaml").write_text(
        f"# Model-labelled by {detector.version}.\n"
        "train: images/train\nval: images/val\nnames: [person]\n"
    )
