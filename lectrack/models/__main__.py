"""Writes the graphs that ship: `make graphs`."""

from lectrack.models.detr import DEFAULT_DETR, DetrDetector
from lectrack.models.runtime import Blueprint, Runtime
from lectrack.models.tracker import LearnedTracker
from lectrack.models.trsm import TrsmScorer
from lectrack.settings import load_settings


def shipped_blueprints(runtime: Runtime) -> list[Blueprint]:
    small = LearnedTracker(runtime).blueprints + TrsmScorer(runtime).blueprints
    return [*small, DetrDetector(DEFAULT_DETR, runtime).blueprint]


if __name__ == "__main__":
    for blueprint in shipped_blueprints(Runtime("cpu", load_settings().cache)):
        assert blueprint.graph
        blueprint.graph.save(blueprint.traced())
