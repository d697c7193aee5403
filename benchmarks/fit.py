"""Fits the weights of the role and identity cues: `python -m benchmarks.fit FOLDER...`.

Each folder holds labelled clips and a `cases.json`. Every source weighs the same, and each weight
keeps the sign that its cue has in any classroom. It also fits with each source left out in turn,
for `benchmarks.accuracy --left-out`.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.clips import SOMEBODY_ELSE, UNCLEAR, Clip, clips_in
from lectrack.geometry import Flags, Floats
from lectrack.tracking.identity.likelihood import Likelihood
from lectrack.tracking.logistic import WEIGHTS_FILE, Cues, Weights, log_odds
from lectrack.tracking.presenters.roles import role_cues

PRIOR = {
    "role": {
        "prior": 3.5, "motionless": -6, "rigid": -5, "gestures": 1, "upright": 1.5, "walks": 2.5,
        "above the audience": 1.5, "small": -1.5, "in the front row": -1, "faint": -1,
        "crowd": -0.5, "sits among others": -3, "stands among others": -1.5,
        "somebody else stands": -3, "somebody else is far larger": -2,
        "above somebody standing": -8, "only the camera moves": -2,
    },
    "identity": {
        "prior": 3, "distance": -3, "upper body": -3, "other light": 1, "other light, shades": -2,
        "new set-up": 1, "new set-up, upper body": -5, "new set-up, at the front": 3,
        "lesser role": -0.5, "contested": -1, "contested, distance": -2,
        "nearer to somebody beside": -5, "nearer to somebody else": -8, "further than usual": -1,
        "changed, nearer to a rival": -4, "backtracking": 1.5,
    },
}  # fmt: skip
"""Weights are drawn towards these, and keep their signs. The clips are too few to tell apart cues
that go together in them, such as standing and walking."""
RIDGE = 0.005
GALLERIES = 6
"""How many galleries are drawn from each presenter's segments."""


@dataclass
class Examples:
    source: str
    cues: Cues
    truth: Flags
    weight: Floats


def role_examples(clip: Clip) -> Iterator[Examples]:
    """Students at the board and guests hold the front too, and so are no examples against it."""
    scan, info = clip.scanned
    cues, labels = role_cues(clip.segments, scan.timeline, info.times), clip.labels
    boxes = np.array([segment.tracklet.usual_box for segment in clip.segments])
    shots, feet = np.array([segment.shot for segment in clip.segments]), boxes[:, 1] + boxes[:, 3]
    front = np.zeros(len(labels), bool)
    for own in np.flatnonzero(labels > 0):
        alike = np.abs(np.log(boxes[:, 3] / boxes[own, 3])) < 0.3
        front |= alike & (np.abs(feet - feet[own]) < boxes[own, 3] / 5) & (cues["upright"] > 0.5)
    if (labels > 0).any():
        front |= (
            ~np.isin(shots, shots[labels > 0]) & (cues["crowd"] < 1) & (cues["motionless"] < 0.5)
        )
    usable = (labels > 0) | ((labels == SOMEBODY_ELSE) & ~front)
    seconds = np.array([segment.seconds for segment in clip.segments])
    yield Examples(clip.source, cues, labels > 0, usable * np.sqrt(seconds))


def identity_examples(clip: Clip, role: Weights) -> Iterator[Examples]:
    """Every segment against galleries of one to all of the presenter's tracklets."""
    scan, info = clip.scanned
    roles = log_odds(role_cues(clip.segments, scan.timeline, info.times), role)
    likelihood, random = Likelihood(clip.segments, roles), np.random.default_rng(0)
    own = (clip.labels == 1) & (likelihood.profiles.views >= 0.7)
    tracklets = np.unique(likelihood.profiles.tracklet[own])
    for size in np.geomspace(1, max(len(tracklets), 1), GALLERIES if len(tracklets) else 0):
        drawn = random.choice(tracklets, round(size), replace=False)
        gallery = own & np.isin(likelihood.profiles.tracklet, drawn)
        judged = np.isin(likelihood.profiles.tracklet, drawn, invert=True) | (len(drawn) > 1)
        seen_with = np.zeros(len(own), bool)
        for member in (clip.segments[index] for index in np.flatnonzero(gallery)):
            seen_with |= [
                min(s.last.time, member.last.time) - max(s.first.time, member.first.time)
                > s.seconds / 2
                for s in clip.segments
            ]
        # The path rules out those seen with the gallery, whatever their evidence.
        weight = (
            judged & (clip.labels != UNCLEAR) & (gallery | ~seen_with)
        ) * likelihood.profiles.views.clip(max=4)
        yield Examples(clip.source, likelihood.cues(gallery, gallery), clip.labels == 1, weight)


def fit(examples: list[Examples], model: str) -> dict[str, float]:
    names = list(examples[0].cues)
    cues = np.vstack([np.column_stack(list(it.cues.values())) for it in examples])
    truth, weight = (
        np.concatenate([getattr(it, name) for it in examples]) for name in ("truth", "weight")
    )
    sources = np.concatenate([[it.source] * len(it.truth) for it in examples])
    totals: Counter[tuple[str, bool]] = Counter()
    for key, amount in zip(zip(sources, truth, strict=True), weight, strict=True):
        totals[key] += amount
    weight = weight / [(totals[key] + 1) ** 0.75 for key in zip(sources, truth, strict=True)]
    weight /= 2 * np.where(truth, weight[truth].sum(), weight[~truth].sum())
    sign = np.where(truth, 1, -1)
    prior = np.array([PRIOR[model][name] for name in names])

    def loss(weights: Floats) -> tuple[float, Floats]:
        margin = sign * (cues @ weights)
        slope = -(weight * sign / (1 + np.exp(margin.clip(max=50)))) @ cues
        away = weights - prior
        return weight @ np.logaddexp(0, -margin) + RIDGE * away @ away / 2, slope + RIDGE * away

    bounds = [(0, None) if weight > 0 else (None, 0) for weight in prior]
    best = minimize(loss, prior, jac=True, bounds=bounds).x
    return {name: round(float(value), 2) for name, value in zip(names, best, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--cache", type=Path, default=Path("build/scans"), help="empty it after changing the scan"
    )
    options = parser.parse_args()
    every = clips_in(options.folders, options.cache)
    clips = [clip for clip in every if clip.case["group"] != "excerpts" and clip.segments]
    roles = [it for c in clips if c.case["group"] != "lookalike" for it in role_examples(c)]
    role = fit(roles, "role")
    identities = [it for clip in clips for it in identity_examples(clip, role)]
    left_out = {
        source: {
            model: fit([it for it in examples if it.source != source], model)
            for model, examples in (("role", roles), ("identity", identities))
        }
        for source in sorted({clip.source for clip in clips})
    }
    (options.cache / "left-out.json").write_text(json.dumps(left_out, indent=2))
    weights = json.dumps({"role": role, "identity": fit(identities, "identity")}, indent=2)
    WEIGHTS_FILE.write_text(weights + "\n")
    print(weights)


if __name__ == "__main__":
    main()
