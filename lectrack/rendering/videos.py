"""Videos made from a recording and its track."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np

from lectrack.errors import InputError
from lectrack.formats.camera import camera_path
from lectrack.formats.players import CHAPTER_TITLES
from lectrack.geometry import Box, Image
from lectrack.rendering.mp4 import Progress, redraw
from lectrack.trajectory import UNCERTAIN_SCORE, State, Trajectory
from lectrack.video.base import Frame
from lectrack.video.pyav import PyAVVideo

SURE, UNSURE, NOTE = (46, 220, 113), (255, 176, 32), (235, 235, 235)
INK = (16, 20, 24)
REFRAMED_ROWS = 720
"""The reframed video is no higher than this, since it shows only part of the recording."""


def write_overlay(
    video: Path, trajectory: Trajectory, out: Path, progress: Progress | None = None
) -> None:
    """The recording with the teacher's box drawn on, or the reason why there is none."""
    with _recording_of(trajectory, video) as source:
        size = source.info.width, source.info.height
        redraw(source, out, size, lambda f: annotate(f.rgb(), trajectory, f.index), progress)


def write_reframed(
    video: Path, trajectory: Trajectory, out: Path, progress: Progress | None = None
) -> None:
    """The recording as a camera that follows the teacher would have seen it."""
    views = camera_path(trajectory)
    scale = min(REFRAMED_ROWS / min(trajectory.width, trajectory.height), 1)
    size = round(trajectory.width * scale), round(trajectory.height * scale)

    def draw(frame: Frame) -> Image:
        view = Box.of(views[frame.index])
        # Scale the frame so that the view is about the output's size, then move it by fractions
        # of a pixel: a pan in whole pixels would judder.
        rgb = frame.rgb(min(round(trajectory.width * size[0] / view.w), trajectory.width))
        x, y, w, h = view.scaled(rgb.shape[1] / trajectory.width)
        across, down = w / size[0], h / size[1]
        matrix = np.array([[across, 0, x + (across - 1) / 2], [0, down, y + (down - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(rgb, matrix, size, None, flags, cv2.BORDER_REPLICATE))

    with _recording_of(trajectory, video) as source:
        redraw(source, out, size, draw, progress)


def annotate(rgb: Image, trajectory: Trajectory, frame: int) -> Image:
    """Draw what the track says of a frame onto its picture, which may be of any size."""
    line = max(round(min(rgb.shape[:2]) / 240), 1)
    seen = {n: t for n, t in enumerate(trajectory.presenters, 1) if t.box(frame)}
    if not seen:
        _label(rgb, CHAPTER_TITLES[State(trajectory.state[frame])], 4 * line, 4 * line, NOTE, line)
    for number, track in seen.items():
        score, who = (
            track.score[frame],
            f"Presenter {number}:" if trajectory.co_presenters else "Teacher",
        )
        colour = UNSURE if score < UNCERTAIN_SCORE else SURE
        x, y, w, h = map(round, Box.of(track.xywh[frame]).scaled(rgb.shape[1] / track.width))
        cv2.rectangle(rgb, (x, y), (x + w, y + h), colour, line)
        _label(rgb, f"{who} {score:.2f}", x - line // 2, y - 10 * line, colour, line)
    return rgb


def _label(rgb: Image, text: str, x: int, y: int, colour: tuple[int, int, int], line: int) -> None:
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, 0.22 * line
    width = cv2.getTextSize(text, font, scale, 1)[0][0] + 4 * line
    x, y = max(min(x, rgb.shape[1] - width), 0), max(y, 0)
    cv2.rectangle(rgb, (x, y), (x + width, y + 10 * line), colour, cv2.FILLED)
    cv2.putText(rgb, text, (x + 2 * line, y + 7 * line), font, scale, INK, 1, cv2.LINE_AA)


@contextmanager
def _recording_of(trajectory: Trajectory, video: Path) -> Iterator[PyAVVideo]:
    with closing(PyAVVideo(video)) as source:
        info = source.info
        found = len(info.times), info.width, info.height
        if found != (len(trajectory), trajectory.width, trajectory.height):
            raise InputError(f"{video}: is not the recording that this track was made from")
        yield source
