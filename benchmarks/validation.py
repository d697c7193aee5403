"""The tracker and TRSM on sequences kept out of training: `python -m benchmarks.validation`.

It finds τ and λ. `LECTRACK_TRACKER_WEIGHTS` and `LECTRACK_TRSM_WEIGHTS` name other weights.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.stats import mannwhitneyu

from lectrack.evaluation.datasets import Track, training_tracks
from lectrack.evaluation.overlap import combine, measure
from lectrack.geometry import Box, Floats, Image, iou
from lectrack.models.loading import load_models
from lectrack.settings import load_settings
from lectrack.tracking.online.tracker import OnlineTracker
from lectrack.tracking.templates import TemplateTracker

HELD_OUT = ("tud-stadtmitte", "otb-girl2")
RUN_FRAMES = 150
"""Each person is tracked in runs of this length, forwards and backwards, on every second frame."""
GAP_FRAMES = 25
"""The least between a template and a result that it judges."""
DRIFTED_IOU = (0.1, 0.4)
TRIALS = 100
"""For each person."""


@dataclass
class Person:
    track: Track
    images: list[Image]

    @property
    def shown(self) -> list[int]:
        return np.flatnonzero(self.track.boxes[:, 2] > 0).tolist()

    def view(self, frame: int) -> tuple[Image, Box]:
        image = self.images[frame]
        return image, Box.of(self.track.boxes[frame] / image.shape[1])


def followed(people: list[Person], networks: TemplateTracker, gated: bool) -> dict[str, float]:
    curves = []
    for person in people:
        for run in np.array_split(person.shown, max(len(person.shown) // RUN_FRAMES, 1)):
            for first, *rest in (run[::2], run[::-2]):
                truth = person.track.boxes[[first, *rest]]
                tracker = OnlineTracker(networks, gated, person.images[first], Box.of(truth[0]))
                boxes = [truth[0], *(tracker.step(person.images[frame]) for frame in rest)]
                curves.append(measure(np.array(boxes), truth))
    return combine([it for it in curves if it]).figures()


def trials(
    people: list[Person], networks: TemplateTracker, rng: Generator
) -> Iterator[tuple[str, str, float]]:
    """A score's name, the kind of result, and the score. Others come from the same video."""
    for person in people:
        others = [
            it for it in people if it.track.source == person.track.source and it is not person
        ]
        for first, second in rng.choice(person.shown, (TRIALS, 2)).tolist():
            if abs(first - second) < GAP_FRAMES:
                continue
            templates, (image, box) = networks.enrol(*person.view(first)), person.view(second)
            results = {"right": (image, box), "drifted": (image, _drifted(box, rng))}
            if others:
                other = others[rng.integers(len(others))]
                results["other"] = other.view(rng.choice(other.shown))
            own = _embedding(networks, *person.view(first))
            for kind, view in results.items():
                yield "TRSM", kind, networks.reliability(templates, *view)
                yield "embedding", kind, float(own @ _embedding(networks, *view))
                if others and kind != "drifted":
                    margin = networks.backtrack(templates, *view)
                    yield "backtracking", kind, margin + networks.settings.return_threshold


def _embedding(networks: TemplateTracker, image: Image, box: Box) -> Floats:
    return networks.scorer.embed(image, [box.scaled(image.shape[1])])[0]


def _drifted(box: Box, rng: Generator) -> Box:
    drifted = box
    while not DRIFTED_IOU[0] < iou(drifted, box) < DRIFTED_IOU[1]:
        drifted = box.moved(*rng.normal(0, (0.5 * box.w, 0.25 * box.h)))
    return drifted


def roc_auc(right: Floats, wrong: Floats) -> float:
    return float(mannwhitneyu(right, wrong).statistic / len(right) / len(wrong))


def equal_error(right: Floats, wrong: Floats) -> tuple[float, float]:
    """The threshold that refuses as many right results as it passes wrong ones, and that share."""
    thresholds = np.arange(0.01, 1, 0.01)[:, None]
    refused, passed = (right <= thresholds).mean(axis=1), (wrong > thresholds).mean(axis=1)
    best = np.abs(refused - passed).argmin()
    return thresholds[best].item(), float(refused[best] + passed[best]) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    shared, settings = parser.parse_args().shared, load_settings()
    tracks = [
        *training_tracks(shared / "training" / "tracks"),
        *training_tracks(shared / "people-more"),
    ]
    people = [Person(it, list(it.images())) for it in tracks if it.source.stem in HELD_OUT]
    models = load_models(settings)
    networks = TemplateTracker(models.tracker, models.scorer, settings)
    for name, gated in (("alone", False), ("with TRSM's gate", True)):
        figures = followed(people, networks, gated).items()
        print(f"{len(people)} people, {name}:", *(f"{key} {value:.3f}" for key, value in figures))
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, kind, score in trials(people, networks, np.random.default_rng(0)):
        scores[name][kind].append(score)
    for name, kinds in scores.items():
        right, wrong = np.array(kinds.pop("right")), np.concatenate(list(kinds.values()))
        areas = (f"{kind} {roc_auc(right, it):.3f}" for kind, it in {"all": wrong, **kinds}.items())
        print(f"{name}: ROC AUC of {len(right)} right results against", *areas, end="; ")
        print("at {:.2f}, {:.1%} of each are misjudged".format(*equal_error(right, wrong)))


if __name__ == "__main__":
    main()
