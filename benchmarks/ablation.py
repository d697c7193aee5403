"""What each part of the method is worth on the labelled clips: `python -m benchmarks.ablation`."""

import argparse
import hashlib
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.clips import clips_in
from lectrack.evaluation.reid import score
from lectrack.geometry import Floats, Image, iou
from lectrack.models.base import Detections, Detector
from lectrack.models.loading import load_models
from lectrack.settings import load_settings
from lectrack.tracking.logistic import shipped
from lectrack.tracking.session import Session
from lectrack.video import open_video


def last_frame_only(neighbours: Floats, candidates: Floats) -> Floats:
    return iou(neighbours[:, None, -1], candidates[None, :, -1])


def heaviest_for_each(weights: Floats) -> dict[int, int]:
    """Each tracklet in turn takes its best free detection, heedless of its neighbours."""
    pairs, weights = {}, weights.copy()
    for row in range(len(weights)):
        if weights[row].any():
            pairs[row] = int(weights[row].argmax())
            weights[:, pairs[row]] = 0
    return pairs


METHOD = "lectrack.tracking"
WITHOUT = {
    "nothing": nullcontext(),
    "TRSM gate": patch(f"{METHOD}.templates.TemplateTracker.reliability", lambda *_: 1.0),
    "neighbour matching": patch.multiple(
        f"{METHOD}.scan.window_match", mean_iou=last_frame_only, match=heaviest_for_each
    ),
    "backtracking": patch.dict(shipped("identity"), backtracking=0.0),
    "DeepSORT": patch(f"{METHOD}.scan.scanner.rejoin", lambda *_: None),
    "tracing": patch(f"{METHOD}.refine.visits.trace", lambda *_: []),
    "whitening": patch(f"{METHOD}.identity.whitening.SHRINKAGE", np.inf),
}


class Remembering:
    """A detector that looks at each picture once, however many variants ask."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self.version = detector, detector.version
        self._seen: dict[bytes, Detections] = {}

    def detect(self, images: Sequence[Image], fine: bool = False) -> list[Detections]:
        keys = [hashlib.sha1(image.tobytes()).digest() for image in images]
        for key, image in zip(keys, images, strict=True):
            if key not in self._seen:
                (self._seen[key],) = self._detector.detect([image], fine)
        return [self._seen[key] for key in keys]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=Path, default=Path("../shared/bench/clips"))
    parser.add_argument("--groups", nargs="+", default=["classroom", "lookalike"])
    options, settings = parser.parse_args(), load_settings()
    models = load_models(settings)
    models = replace(models, detector=Remembering(models.detector))
    clips = [c for c in clips_in([options.clips], Path()) if c.case["group"] in options.groups]
    for part, removal in WITHOUT.items():
        totals = {group: np.zeros(3) for group in options.groups}
        for clip in clips:
            with (
                removal,
                Session(open_video(clip.video), models, settings, clip.guidance) as session,
            ):
                while session.next_step:
                    session.run_step()
                found = score(session.result(), clip.truths[0])
            totals[clip.case["group"]] += found.et, found.ed, found.td
        figures = (f"{k} {et:.0f} / {ed:.2f} s / {td:.2f} s" for k, (et, ed, td) in totals.items())
        print(f"without {part:20}", *figures, sep="  ", flush=True)


if __name__ == "__main__":
    main()
