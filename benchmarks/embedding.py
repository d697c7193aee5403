"""How well single crops tell the teacher from the others: `python -m benchmarks.embedding VIDEO`.

The truth is the CSV file beside the video. Everybody is cropped where the detector finds them.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.validation import roc_auc
from lectrack.formats.track_csv import read_track
from lectrack.formats.truth import read_truth
from lectrack.geometry import Floats, iou
from lectrack.models.loading import load_models
from lectrack.models.trsm_shapes import EMBEDDING
from lectrack.settings import load_settings
from lectrack.tracking.scan.observer import Observer
from lectrack.tracking.shots.panes import whole_frame
from lectrack.tracking.shots.samples import Sample
from lectrack.video import open_video

EVERY_SECONDS = 1.0
APART_SECONDS = 5.0
"""Crops that are nearer in time are not compared, since they are nearly the same picture."""
TEACHER_IOU, OTHER_IOU = 0.5, 0.1


def crops(path: Path) -> Iterator[tuple[bool, float, Floats]]:
    """Whether each is of the teacher, its time, and its embedding."""
    truth = read_truth(path.with_suffix(".csv"), read_track(path.with_suffix(".csv")))
    models = load_models(load_settings())
    observer = Observer(models.detector, models.scorer)
    with closing(open_video(path)) as video:
        for frame in video.skim(0, len(video.info.times), EVERY_SECONDS):
            if not truth.labelled[frame.index]:
                continue
            sample = Sample.of(frame)
            (found,) = observer.detect([sample], [whole_frame(sample.grey)])
            for seen in found.observe(found.sure):
                overlap = iou(seen.box.scaled(video.info.width), truth.xywh[frame.index])
                if not OTHER_IOU < overlap < TEACHER_IOU:
                    yield bool(overlap >= TEACHER_IOU), frame.time, seen.embedding.astype(float)


def separation(teacher: np.ndarray, times: Floats, vectors: Floats) -> float:
    """ROC AUC of cosines between two crops of the teacher, against one and somebody else."""
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors[teacher] @ vectors.T
    apart = np.abs(times[teacher, None] - times) >= APART_SECONDS
    return roc_auc(cosines[apart & teacher], cosines[apart & ~teacher])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    for video in parser.parse_args().videos:
        teacher, times, vectors = map(np.array, zip(*crops(video), strict=True))
        parts = {"both": vectors, "TRSM": vectors[:, :EMBEDDING], "colour": vectors[:, EMBEDDING:]}
        print(
            f"{video.stem}: {teacher.sum()} crops of the teacher, {(~teacher).sum()} of others;",
            *(f"{name} {separation(teacher, times, part):.3f}" for name, part in parts.items()),
            flush=True,
        )


if __name__ == "__main__":
    main()
