"""Errors by group, and the score's calibration: `python -m benchmarks.accuracy FOLDER...`.

With `--left-out`, each clip is judged by the weights that `benchmarks.fit` made without its source.
"""

import argparse
import json
from collections import Counter, defaultdict
from itertools import pairwise, permutations
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.clips import Clip, clips_in
from lectrack import api
from lectrack.evaluation.reid import MIN_IOU, score
from lectrack.geometry import iou
from lectrack.settings import load_settings
from lectrack.tracking.logistic import shipped
from lectrack.trajectory import Trajectory

SCORE_BINS = (0, 0.6, 0.8, 0.9, 0.97, 1.001)


def tracked(clip: Clip, weights: dict | None) -> Trajectory:
    settings = load_settings(presenters=len(clip.truths))
    with (
        patch("lectrack.tracking.session.shipped", weights.get if weights else shipped),
        api.open_session(clip.video, settings, clip.guidance) as session,
    ):
        session.scan = clip.scanned[0]
        while session.next_step:
            session.run_step()
        return session.result()


def errors(clip: Clip, result: Trajectory) -> Counter:
    """Each presenter's truth against the track that fits it best."""
    ways = []
    for tracks in permutations(result.presenters):
        total: Counter = Counter(clips=1)
        for track, truth in zip(tracks, clip.truths, strict=True):
            found, seconds = score(track, truth), track.durations * truth.labelled
            right = iou(track.xywh, truth.xywh) >= MIN_IOU
            total.update(ET=found.et, ED=found.ed, TD=found.td, scored=seconds.sum())
            total.update(astray=seconds[track.visible & ~right].sum())
            for low, high in pairwise(SCORE_BINS):
                within = (track.score >= low) & (track.score < high)
                total.update(
                    {
                        (low, "all"): seconds[within].sum(),
                        (low, "right"): seconds[within & right].sum(),
                    }
                )
        ways.append(total)
    best = min(ways, key=lambda way: way["ED"])
    best["failed"] = int(best["ED"] > max(1, 0.02 * best["scored"]))
    return best


def show(name: str, total: Counter) -> None:
    sure = sum(total[low, "all"] - total[low, "right"] for low in SCORE_BINS if low >= 0.9)
    print(
        f"{name:32} failed {total['failed']}/{total['clips']}  ET {total['ET']}",
        *(f" {figure} {total[figure]:.2f} s" for figure in ("ED", "TD", "astray")),
        f" sure {abs(sure):.2f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("build/scans"))
    parser.add_argument("--left-out", action="store_true")
    options = parser.parse_args()
    weights = json.loads((options.cache / "left-out.json").read_text()) if options.left_out else {}
    groups: dict[str, Counter] = defaultdict(Counter)
    confidence = defaultdict(list)
    for clip in clips_in(options.folders, options.cache):
        result = tracked(clip, weights.get(clip.source))
        found = errors(clip, result)
        groups[f"{clip.folder.name}: {clip.case['group']}"].update(found)
        groups["all"].update(found)
        confidence[found["failed"]].append(result.confidence)
        if found["failed"]:
            show(f"  {clip.name} ({result.confidence:.2f})", found)
    for name, total in sorted(groups.items()):
        show(name, total)
    for low in SCORE_BINS[:-1]:
        seconds, right = (groups["all"][low, kind] for kind in ("all", "right"))
        print(
            f"scores from {low}: {seconds:.0f} s"
            + (f", {right / seconds:.2%} right" if seconds else "")
        )
    for failed, values in confidence.items():
        print(f"{'failed' if failed else 'passed'}: median confidence {np.median(values):.2f}")


if __name__ == "__main__":
    main()
