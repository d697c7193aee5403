"""Each segment as identity sees it: a few mean vectors, and how far they can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lectrack.geometry import Floats, Ints
from lectrack.models.appearance import shades, upper_body
from lectrack.tracking.identity.segments import ALONE, Segment
from lectrack.tracking.identity.whitening import deviations, effective_views, whitening
from lectrack.tracking.scan.window_match import OTHER_PERSON

OTHER_SETTING = 0.3
"""A change of this much in a picture's log colours, or of half in size, is another set-up."""


@dataclass(frozen=True)
class Profiles:
    """Parallel arrays, with a row for each segment."""

    whitened: Floats
    upper_body: Floats
    shades: Floats
    setting: Floats
    """The picture's colours and the person's size, scaled so that set-ups lie about 1 apart."""
    light: Floats
    views: Floats
    noise: Floats
    """The distance that `whitened` is expected to lie from the person's true mean."""
    tracklet: Ints
    run: Ints
    """Segments that nobody came between have the same number."""
    start: Floats
    end: Floats

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> Self:
        tracklets = dict.fromkeys(segment.tracklet for segment in segments)
        projection = whitening(tracklet.observations for tracklet in tracklets)
        embedding, *others = (
            np.array(rows, np.float32) for rows in zip(*map(_means, segments), strict=True)
        )
        views = np.array([effective_views(segment.observations) for segment in segments])
        observed = (segment.observations for segment in segments if segment.observations)
        scatter = sum(np.square(deviations(seen) @ projection).sum() / 2 for seen in observed)
        spread = (scatter + OTHER_PERSON / 6) / ((views - 1).clip(0).sum() + 1)
        runs: dict[Segment | None, int] = {}
        for index, segment in enumerate(segments):
            runs[segment] = runs[segment.previous] if segment.entry_cost == ALONE else index
        upper, grey, setting, light = others
        start, end = np.array([(s.first.time, s.last.time) for s in segments]).T
        return cls(
            embedding @ projection, upper, grey, setting, light, views, spread / views.clip(0.5),
            np.array([s.tracklet.id for s in segments]), np.array([*runs.values()]), start, end,
        )  # fmt: skip


def _means(segment: Segment) -> tuple[Floats, ...]:
    """A segment with no observation of its own borrows its tracklet's nearest."""
    seen = segment.observations or [
        min(segment.tracklet.observations, key=lambda it: abs(it.time - segment.first.time))
    ]
    weights = np.array([it.quality for it in seen]) / effective_views(seen)
    embeddings = np.array([it.embedding for it in seen], np.float32)
    colours = weights @ np.array([it.setting for it in seen], np.float32) / OTHER_SETTING
    size = weights @ np.log2([it.box.h for it in seen])
    return (
        *(weights @ rows for rows in (embeddings, upper_body(embeddings), shades(embeddings))),
        np.append(colours / np.sqrt(len(colours)), size),
        weights @ np.array([[it.light] for it in seen]),
    )
