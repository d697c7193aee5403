"""How well TRSM tells right results from wrong ones, on videos with MOT identities.

python benchmarks/trsm.py ../shared/training/tracks [WEIGHTS]
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import mannwhitneyu

from lectrack.evaluation.datasets import read_numbers
from lectrack.geometry import Box, Floats, Image, intersection, iou
from lectrack.models.crops import crop
from lectrack.models.runtime import Runtime
from lectrack.models.trsm import TrsmScorer
from lectrack.settings import load_settings
from lectrack.video import open_video

EVERY_FRAMES = 4
GAP_SECONDS = 1.0
HIDDEN_SHARE = 0.3
"""Someone covered or cut off by more than this is neither a template nor a result."""
DRIFTED_IOU = (0.1, 0.4)
TRIALS = 700


@dataclass(frozen=True)
class Seen:
    person: int
    time: float
    drifted: bool
    features: Floats
    embedding: Floats
    colours: Floats


def band_colours(image: Image, box: Box) -> Floats:
    """The untrained score's features: colour histograms of three bands, weighted to the middle."""
    lab = cv2.cvtColor(crop(image, box, (24, 60)), cv2.COLOR_RGB2LAB).reshape(3, -1, 3)
    weights = np.tile(np.exp(-(np.linspace(-2, 2, 24) ** 2)), 20)
    edges = [np.linspace(0, 256, 9), *[(0, 108, 118, 124, 132, 138, 148, 256)] * 2]
    counts = np.array([np.histogramdd(band, edges, weights=weights)[0].ravel() for band in lab])
    return np.sqrt(counts / counts.sum()).ravel()


def sightings(path: Path, scorer: TrsmScorer, rng: np.random.Generator) -> Iterator[Seen]:
    rows = read_numbers(path.with_suffix(".txt"), 6)
    with closing(open_video(path)) as video:
        whole = 0, 0, video.info.width, video.info.height
        for frame in video.frames():
            if frame.index % EVERY_FRAMES:
                continue
            image, here = frame.rgb(), rows[rows[:, 0] == frame.index + 1]
            feet = here[:, 3] + here[:, 5]
            for row, foot in zip(here, feet, strict=True):
                box = Box.of(row[2:6])
                clear = intersection(box, whole) - intersection(box, here[feet > foot, 2:6]).sum()
                if clear < (1 - HIDDEN_SHARE) * box.area:
                    continue
                drifted = box
                while not DRIFTED_IOU[0] < iou(drifted, box) < DRIFTED_IOU[1]:
                    drifted = box.moved(*rng.normal(0, (0.5 * box.w, 0.25 * box.h)))
                for shown in (box, drifted):
                    part = shown.clipped(*whole[2:])
                    (embedding,) = scorer.embed(image, [part])
                    looks = scorer.describe(image, part), embedding, band_colours(image, part)
                    yield Seen(int(row[1]), frame.time, shown is drifted, *looks)


def trials(seen: list[Seen], rng: np.random.Generator) -> Iterator[tuple[str, Seen, Seen]]:
    """A template with one result of each kind, all at least `GAP_SECONDS` from it."""
    templates = [one for one in seen if not one.drifted]
    for index in rng.integers(len(templates), size=TRIALS):
        template, kinds = templates[index], defaultdict(list)
        for one in seen:
            if abs(one.time - template.time) >= GAP_SECONDS:
                if one.person == template.person:
                    kinds["drifted" if one.drifted else "right"].append(one)
                elif not one.drifted:
                    kinds["other"].append(one)
        if len(kinds) == 3:
            yield from (
                (kind, template, ones[rng.integers(len(ones))]) for kind, ones in kinds.items()
            )


def main(folder: Path, weights: Path | None = None) -> None:
    scorer = TrsmScorer(Runtime("cpu", load_settings().cache), weights)
    rng = np.random.default_rng(0)
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*.mp4")):
        for kind, a, b in trials(list(sightings(path, scorer, rng)), rng):
            scores["TRSM"][kind].append(scorer.score(a.features, a.features, b.features))
            scores["embedding"][kind].append(float(a.embedding @ b.embedding))
            scores["colour bands"][kind].append(float(a.colours @ b.colours))
    print(
        f"ROC AUC, {len(scores['TRSM']['right'])} results of each kind: all wrong, others, drifted"
    )
    for name, kinds in scores.items():
        right = kinds["right"]
        wrongs = kinds["other"] + kinds["drifted"], kinds["other"], kinds["drifted"]
        areas = (mannwhitneyu(right, w).statistic / len(right) / len(w) for w in wrongs)
        print(f"{name:13}", *(f"{area:.3f}" for area in areas))
    for kind, values in scores["TRSM"].items():
        print(f"{kind}: {np.mean(np.array(values) > 0.6):.1%} pass τ = 0.6")
    image, start = np.zeros((360, 640, 3), np.uint8), time.process_time()
    for _ in range(200):
        scorer.score(*[scorer.describe(image, Box(100, 50, 80, 220))] * 3)
    print(f"describe and score: {(time.process_time() - start) * 5:.1f} ms of CPU")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
