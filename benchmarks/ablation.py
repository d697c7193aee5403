"""What each part of the method is worth on the labelled clips: `python -m benchmarks.ablation`."""

import argparse
import hashlib
import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from lectrack.cli.console import guidance_from
from lectrack.evaluation.reid import score
from lectrack.formats.truth import read_truth
from lectrack.geometry import Floats, Image, iou
from lectrack.models.base import Detections, Detector
from lectrack.models.loading import load_models
from lectrack.settings import load_settings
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
        f"{METHOD}.trial", mean_iou=last_frame_only, match=heaviest_for_each
    ),
    "backtracking": patch(f"{METHOD}.attention.BACKTRACK_WEIGHT", 0.0),
    "DeepSORT": patch(f"{METHOD}.attention.rejoin", lambda *_: None),
    "tracing": patch(f"{METHOD}.visits.trace", lambda *_: []),
    "fitted distance": patch(f"{METHOD}.likeness.TOLERANCE", np.inf),
}


class Remembering:
    """A detector that looks at each picture once, however many variants ask."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self.version = detector, detector.version
        self._seen: dict[tuple[bytes, bool], Detections] = {}

    def detect(self, image: Image, fine: bool = False) -> Detections:
        key = hashlib.sha1(image.tobytes()).digest(), fine
        if key not in self._seen:
            self._seen[key] = self._detector.detect(image, fine)
        return self._seen[key]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=Path, default=Path("../shared/bench/clips"))
    clips, settings = parser.parse_args().clips, load_settings()
    models = load_models(settings)
    models = replace(models, detector=Remembering(models.detector))
    for part, removal in WITHOUT.items():
        totals = {"classroom": np.zeros(3), "lookalike": np.zeros(3)}
        for name, case in json.loads((clips / "cases.json").read_text()).items():
            target = (case["box"], case["at"]) if case["group"] == "lookalike" else (None, None)
            video = open_video(clips / case["video"])
            with removal, Session(video, models, settings, guidance_from(*target)) as session:
                while session.next_step:
                    session.run_step()
                track = session.result()
            found = score(track, read_truth(clips / f"{name}.csv", track))
            totals[case["group"]] += found.et, found.ed, found.td
        figures = (f"{k} {et:.0f} / {ed:.2f} s / {td:.2f} s" for k, (et, ed, td) in totals.items())
        print(f"without {part:20}", *figures, sep="  ", flush=True)


if __name__ == "__main__":
    main()
