"""What each part of the method is worth: `python -m benchmarks.ablation FOLDER...`.

It prints a Markdown table of ET and ED, with a row for each part and a column for each group.
"""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import errors, tracked
from benchmarks.clips import Clip, clips_in
from lectrack import api
from lectrack.formats.track_csv import read_track
from lectrack.geometry import Box, Floats, iou
from lectrack.guidance import Guidance, Sighting
from lectrack.tracking.logistic import shipped
from lectrack.tracking.online.methods import Method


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
    "default": nullcontext(),
    "whitening": patch(f"{METHOD}.identity.whitening.SHRINKAGE", np.inf),
    "tracing": patch(f"{METHOD}.refine.visits.trace", lambda *_: []),
    "backtracking": patch.dict(shipped("identity"), backtracking=0.0),
}
IN_THE_SCAN = {
    "gate": patch(f"{METHOD}.templates.TemplateTracker._judged", lambda *_: 1.0),
    "deepsort": patch(f"{METHOD}.scan.scanner.rejoin", lambda *_: None),
    "neighbours": patch.multiple(
        f"{METHOD}.scan.window_match", mean_iou=last_frame_only, match=heaviest_for_each
    ),
}
ONLINE: tuple[Method, ...] = ("trtrack", "trsm", "network")
ROWS = [*AFTER_THE_SCAN, *IN_THE_SCAN, *ONLINE]


def measured(row: str, clip: Clip) -> Counter:
    if row in ONLINE:
        return online(row, clip)
    if row in IN_THE_SCAN:
        clip = replace(clip, cache=clip.cache / f"without {row}")
    with (AFTER_THE_SCAN | IN_THE_SCAN)[row]:
        return errors(clip, tracked(clip, None))


def online(method: Method, clip: Clip) -> Counter:
    """It is given the first true box. With none, it tracks nobody and so makes no error."""
    truth, times = clip.truths[0], read_track(clip.folder / f"{clip.name}.csv").time
    shown = np.flatnonzero(truth.labelled & ~np.isnan(truth.xywh[:, 0]))
    if len(clip.truths) > 1 or not len(shown):
        return Counter()
    first = Sighting(float(times[shown[0]]), Box.of(truth.xywh[shown[0]]))
    return errors(clip, api.track(clip.video, guidance=Guidance((first,)), online=method))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--cache", type=Path, default=Path("build/scans"))
    parser.add_argument("--jobs", type=int, default=1, help="processes to use")
    options = parser.parse_args()
    clips = list(clips_in(options.folders, options.cache))
    groups = list(dict.fromkeys(clip.case["group"] for clip in clips))
    print("| ET / ED |", " | ".join(groups), "|\n|" + "---|" * (1 + len(groups)))
    with ProcessPoolExecutor(options.jobs) as pool:
        for row in options.rows:
            totals: dict[str, Counter] = defaultdict(Counter)
            for clip, found in zip(clips, pool.map(partial(measured, row), clips), strict=True):
                totals[clip.case["group"]].update(found)
            cells = (
                f"{it['ET']} / {it['ED']:.1f} s" if it else "" for it in map(totals.get, groups)
            )
            print(f"| {row} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
