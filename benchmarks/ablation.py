"""What each part of the method is worth on the labelled clips: `python -m benchmarks.ablation`."""

import argparse
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import errors, show, tracked
from benchmarks.clips import clips_in
from lectrack.geometry import Floats, iou
from lectrack.tracking.logistic import shipped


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
AFTER_THE_SCAN = {
    "nothing": nullcontext(),
    "whitening": patch(f"{METHOD}.identity.whitening.SHRINKAGE", np.inf),
    "tracing": patch(f"{METHOD}.refine.visits.trace", lambda *_: []),
    "backtracking": patch.dict(shipped("identity"), backtracking=0.0),
}
IN_THE_SCAN = {
    "TRSM gate": patch(f"{METHOD}.templates.TemplateTracker.reliability", lambda *_: 1.0),
    "DeepSORT": patch(f"{METHOD}.scan.scanner.rejoin", lambda *_: None),
    "neighbour matching": patch.multiple(
        f"{METHOD}.scan.window_match", mean_iou=last_frame_only, match=heaviest_for_each
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=Path, default=Path("../shared/bench/clips"))
    parser.add_argument("--group", default="lookalike")
    parser.add_argument("--cache", type=Path, default=Path("build/scans"))
    options = parser.parse_args()
    for part, removal in (AFTER_THE_SCAN | IN_THE_SCAN).items():
        cache = options.cache / f"without {part}" if part in IN_THE_SCAN else options.cache
        total: Counter = Counter()
        with removal:
            for clip in clips_in([options.clips], cache):
                if clip.case["group"] == options.group:
                    total.update(errors(clip, tracked(clip, None)))
        show(f"without {part}", total)


if __name__ == "__main__":
    main()
