"""The demo's lecture as a camera operator would film it, with the truth of each."""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np

from lectrack.demo.lecture import SLIDE_S, make_lecture
from lectrack.formats.track_csv import read_track
from lectrack.trajectory import State
from lectrack.video import open_video
from tests.media import write_video

EVERY = 2
"""Of the demo's frames, to halve the work."""


def film_twice(folder, seconds):
    """The video and the track of a fixed camera, then of one that pans, tilts and zooms."""
    lecture = make_lecture(folder / "demo.mp4", seconds=seconds)
    truth = read_track(lecture.truth, 960, 540)
    arrays = {it: getattr(truth, it)[::EVERY] for it in ("time", "state", "xywh", "score")}
    time = arrays["time"]
    shot = np.searchsorted(SLIDE_S, time, "right")
    arrays["state"] = np.where(shot == 1, State.CUT, arrays["state"])
    fixed = replace(truth, **arrays, shot=shot, panning=np.zeros(len(time), bool))
    with closing(open_video(lecture.video)) as video:
        pictures = [frame.rgb() for frame in video.frames() if frame.index % EVERY == 0]

    # It follows the teacher late, and zooms in until the feet are cut off and out again.
    zoom = np.interp(time % 48, [0, 3, 6, 9, 18, 21, 36, 40, 48], [1, 1.3, 1.3, 2, 2, 1, 1, 1.7, 1])
    centre = fixed.xywh[:, 0] + fixed.xywh[:, 2] / 2
    aim = np.interp(time - 0.5, time[fixed.visible], centre[fixed.visible])
    aim = np.convolve(np.pad(aim, 6, "edge"), np.ones(13) / 13, "valid")
    corner = np.column_stack([(aim - 480 / zoom).clip(0, 960 - 960 / zoom), 200 - 200 / zoom])
    filmed = [
        it
        if cut == 1
        else cv2.warpAffine(it, np.array([[z, 0, -z * x], [0, z, -z * y]]), (960, 540))
        for it, cut, z, (x, y) in zip(pictures, shot, zoom, corner, strict=True)
    ]
    low = ((fixed.xywh[:, :2] - corner) * zoom[:, None]).clip(0, (960, 540))
    high = ((fixed.xywh[:, :2] + fixed.xywh[:, 2:] - corner) * zoom[:, None]).clip(0, (960, 540))
    speed = np.abs(np.gradient(corner, axis=0)).sum(axis=1)
    moving = replace(fixed, xywh=np.hstack([low, high - low]), panning=speed > 1.5)
    options = {"times": time, "options": {"preset": "ultrafast", "g": "50"}}
    return [
        (write_video(folder / "fixed.mp4", pictures, **options), fixed),
        (write_video(folder / "moving.mp4", filmed, **options), moving),
    ]
