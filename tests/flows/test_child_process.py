"""The process in which tracking runs."""

import psutil
import pytest

from lectrack.geometry import Box
from lectrack.guidance import Guidance, Sighting
from lectrack.jobs.isolation import IsolatedTracker, TrackerCrashed
from lectrack.settings import load_settings
from tests.flows.lectures import record, steps_taken


@pytest.fixture
def tracker(scripted):
    yield (tracker := IsolatedTracker(stall_seconds=120))
    tracker.stop()


def test_a_hang_is_stopped_and_the_next_video_gets_a_new_process(tracker, tmp_path):
    tracker.open(record(tmp_path / "a.mp4", faults={1: "hang"}), load_settings(), Guidance(), None)
    tracker.run_step()
    tracker.stall_seconds = 0.3
    with pytest.raises(TrackerCrashed, match="hung"):
        tracker.run_step()
    assert not psutil.pid_exists(steps_taken(tmp_path)[0][2])
    tracker.stall_seconds = 120
    for name in "bc":
        tracker.open(record(tmp_path / f"{name}.mp4"), load_settings(), Guidance(), None)
        tracker.run_step()
    (*_, (_, _, first), (_, _, second)) = steps_taken(tmp_path)
    assert first == second


def test_a_checkpoint_holds_only_under_the_terms_it_was_made_on(tracker, tmp_path):
    video, corrected = record(tmp_path / "a.mp4"), Guidance((Sighting(1, Box(1, 1, 0, 0)),))
    tracker.open(video, load_settings(), Guidance(), None)
    tracker.run_step()
    saved = tracker.checkpoint()
    assert tracker.open(video, load_settings(device="cpu"), Guidance(), saved).progress > 0
    assert tracker.open(video, load_settings(detector="other"), Guidance(), saved).progress == 0
    assert tracker.open(video, load_settings(), corrected, saved).progress == 0
