"""Logistic regressions over named cues. `python -m benchmarks.fit` fits their weights."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lectrack.geometry import Floats

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Cues = dict[str, Floats]
"""By name, a value for each of several segments."""
Weights = Mapping[str, float]


@cache
def shipped(model: str) -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_text())[model]
    return weights


def log_odds(cues: Cues, weights: Weights) -> Floats:
    return np.asarray(sum(weights[name] * values for name, values in cues.items()))


def chance(odds: ArrayLike) -> Floats:
    """The probability for log odds."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(odds, 2)))
