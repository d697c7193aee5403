"""The papers' online methods, on drawn lectures."""

import pytest

from lectrack.errors import InputError
from lectrack.geometry import Box
from lectrack.guidance import Guidance, Sighting
from lectrack.models.base import Detections, Models
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.online.methods import starter, track_online
from lectrack.trajectory import State
from tests.tracking.stage import (
    GREEN,
    OFF_LEFT,
    OFF_RIGHT,
    RATE,
    RED,
    Actor,
    Colours,
    Stage,
    wrong_frames,
)


def tracked(method, stage, model=None, at=0.0):
    model = model or Colours()
    start = starter(method, Models(model, model, model), TrackingSettings())
    box = Box.of(stage.actors[0].box(at))
    return track_online(stage, start, Guidance((Sighting(at, box),)), lambda _: None)


def test_trtrack_finds_the_teacher_again_at_another_edge_and_refuses_a_student():
    teacher = Actor(RED, [(0, 100), (2, OFF_LEFT), (6, OFF_LEFT), (6.01, OFF_RIGHT), (9, 150)])
    student = Actor(GREEN, [(3, OFF_LEFT), (5, 60)])
    track = tracked("trtrack", stage := Stage(10, [teacher, student]))
    assert wrong_frames(track, stage, teacher) == []
    assert [it.state for it in track.absences()] == [State.OUT_OF_VIEW]
    assert len(wrong_frames(tracked("trsm", stage), stage, teacher)) > 4 * RATE


class Wavering(Colours):
    """With the first template it offers everybody, and prefers whoever is further right."""

    first, steady = None, False

    def template(self, image, box):
        tokens = self.describe(image, box)
        self.first = tokens if self.first is None else self.first
        return tokens

    def propose(self, image, around, first, latest):
        if first is not self.first:
            return super().propose(image, around, first, latest)
        (found,) = self.detect([image])
        return Detections(found.xywh, 0.7 + found.xywh[:, 0] / 2000)


def test_neighbour_matching_outweighs_a_higher_score():
    teacher, neighbour = Actor(RED, [(0, 100)]), Actor(GREEN, [(0, 160)])
    stage = Stage(1, [teacher, neighbour])
    assert wrong_frames(tracked("trtrack", stage, Wavering()), stage, teacher) == []
    assert wrong_frames(tracked("network", stage, Wavering()), stage, teacher)


def test_an_online_method_starts_at_its_box_and_needs_one():
    stage = Stage(2, [Actor(RED, [(0, 100)])])
    assert tracked("trsm", stage, at=1).visible.tolist() == [False] * RATE + [True] * RATE
    with pytest.raises(InputError, match="give --box"):
        track_online(stage, None, Guidance(), print)
