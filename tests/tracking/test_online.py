import numpy as np

from lectrack.geometry import Box
from lectrack.models.base import Detections
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.online.tracker import OnlineTracker
from lectrack.tracking.templates import TemplateTracker

UPDATE_FRAMES = 10
START = Box(10, 10, 10, 30)


class Scripted:
    """A frame's first pixel is its number, and a template is the number of its frame."""

    steady, update_frames = True, UPDATE_FRAMES

    def __init__(self, score):
        self.sureness = score

    def template(self, image, box):
        return image[0, 0]

    describe = template

    def propose(self, image, around, first, latest):
        self.templates = first, latest
        boxes = np.array([around.moved(40, 0), around.moved(1, 0)])
        return Detections(boxes, np.array([1.0, self.sureness]))

    def nearness(self, found, around):
        return np.array([0.01, 1])

    def score(self, first, latest, result):
        return self.sureness


def follow(tracker, scorer=None):
    frames = [np.full((99, 99), number, np.uint8) for number in range(UPDATE_FRAMES + 2)]
    networks = TemplateTracker(tracker, scorer or tracker, TrackingSettings())
    online = OnlineTracker(networks, bool(scorer), frames[0], START)
    for frame in frames[1:]:
        online.step(frame)
    return online


def test_the_near_candidate_is_followed_and_becomes_the_latest_template():
    online = follow(tracker := Scripted(0.9))
    assert (online.box, online.score) == (START.moved(UPDATE_FRAMES + 1, 0), 0.9)
    assert tracker.templates == (0, UPDATE_FRAMES)


def test_trsm_can_refuse_a_template():
    follow(tracker := Scripted(0.9), Scripted(0.5))
    assert tracker.templates == (0, 0)


def test_a_lost_target_s_box_stays():
    assert follow(Scripted(0.05)).box == START
