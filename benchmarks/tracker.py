"""The compact tracker alone on each person of some MOT videos, forwards and backwards.

python benchmarks/tracker.py ../shared/training/tracks [WEIGHTS]
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lectrack.evaluation.datasets import Track, read_numbers
from lectrack.evaluation.overlap import combine, measure
from lectrack.geometry import Box, Floats, Image, intersection
from lectrack.models.loading import load_models
from lectrack.settings import load_settings
from lectrack.tracking.online.methods import starter

CLEAR_SHARE = 0.8
"""Frames that show less of the person are left out."""
FRAMES = (13, 150)
"""The fewest that make a sequence, and the most that are used. Every second one is shown."""


def sequences(video: Path) -> Iterator[tuple[list[Image], Floats]]:
    rows = read_numbers(video.with_suffix(".txt"), 6)
    images = list(Track(video.stem, video, np.zeros((1, 4))).images())
    boxes = np.array([Box.of(row[2:]).clipped(*images[0].shape[1::-1]) for row in rows])
    frames, feet = rows[:, 0].astype(int) - 1, rows[:, 3] + rows[:, 5]
    covered = [
        intersection(box, rows[(frames == frame) & (feet > foot), 2:]).sum()
        for box, frame, foot in zip(boxes, frames, feet, strict=True)
    ]
    clear = boxes[:, 2:].prod(1) - covered > CLEAR_SHARE * rows[:, 4:].prod(1)
    for person in np.unique(rows[:, 1]):
        own = np.flatnonzero(clear & (rows[:, 1] == person))
        for order in (own, own[::-1]) if len(own) >= FRAMES[0] else ():
            shown = order[: FRAMES[1] : 2]
            yield [images[frame] for frame in frames[shown]], boxes[shown]


def main(folder: Path, weights: Path | None = None) -> None:
    settings = load_settings(tracker_weights=weights)
    start = starter("network", load_models(settings), settings)
    runs = [sequence for video in sorted(folder.glob("*.mp4")) for sequence in sequences(video)]
    curves, began = [], time.process_time()
    for images, truth in runs:
        tracker = start(images[0], Box.of(truth[0]))
        curves.append(measure(np.array([truth[0], *map(tracker.step, images[1:])]), truth))
    cost = (time.process_time() - began) / sum(len(truth) for _, truth in runs)
    figures = combine([each for each in curves if each]).figures()
    print(len(runs), "sequences:", *(f"{name} {value:.3f}" for name, value in figures.items()))
    print(f"{1000 * cost:.1f} ms of CPU a frame")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
