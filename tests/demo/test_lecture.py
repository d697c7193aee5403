import sys
from contextlib import closing

import cv2
import numpy as np
import pytest

from lectrack.demo.lecture import RATE, make_lecture
from lectrack.demo.room import room
from lectrack.formats.track_csv import read_track
from lectrack.formats.truth import find_truth
from lectrack.geometry import iou
from lectrack.video import open_video


def person_in(frame):
    """The box round whatever differs from the empty room."""
    changed = (cv2.absdiff(frame.rgb(), room()).max(axis=2) > 60).astype(np.uint8)
    return cv2.boundingRect(cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3))))


def test_the_truth_tells_the_story_that_the_video_shows(tmp_path):
    lecture = make_lecture(tmp_path / "a.mp4", seconds=38)
    assert find_truth(lecture.video) == lecture.truth
    truth = read_track(lecture.truth)
    absences = [(absence.start, absence.end) for absence in truth.absences()]
    assert np.ravel(absences) == pytest.approx([13, 17, 23.5, 35.5], abs=0.5)
    with closing(open_video(lecture.video)) as video:
        assert video.info.times == pytest.approx(truth.time)
        at = {second: next(video.frames(second * RATE)) for second in (0, 9, 15, 30, 37)}
        for second in (0, 9, 37):
            assert iou(person_in(at[second]), truth.xywh[second * RATE]) > 0.85
        assert np.median(at[15].grey()) > 240
        assert person_in(at[30])[3] > 250


def test_a_seed_decides_the_walk(tmp_path):
    had_ultralytics = "ultralytics" in sys.modules
    first, again, other = (
        make_lecture(tmp_path / f"{name}.mp4", seconds=0.2, seed=seed).truth.read_text()
        for name, seed in enumerate([1, 1, 2])
    )
    assert first == again != other
    assert ("ultralytics" in sys.modules) == had_ultralytics
