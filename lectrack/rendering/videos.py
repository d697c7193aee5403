"""Videos made from a recording and its track."""

import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from lectrack.errors import InputError
from lectrack.formats.camera import CLOSEST_ZOOM, camera_path
from lectrack.formats.players import CHAPTER_TITLES
from lectrack.geometry import Box, Floats, Image
from lectrack.rendering.mp4 import Progress, redraw
from lectrack.settings.exports import ExportSettings
from lectrack.trajectory import UNCERTAIN_SCORE, Origin, State, Trajectory
from lectrack.video import open_view
from lectrack.video.base import Frame
from lectrack.video.footage import Footage, as_footage, view_named
from lectrack.video.planes import Planes

SURE, UNSURE, NOTE = (46, 220, 113), (255, 176, 32), (235, 235, 235)
INK = (16, 20, 24)
REFRAMED_SIDE = 1080
"""The reframed video's shorter side, unless another size is asked for or its views are smaller."""
PLAIN_ZOOM = 2.0
"""The video is made smaller, rather than its views larger, until it magnifies this much."""
Span = tuple[float, float]


def write_overlay(
    video: Path | Footage,
    trajectory: Trajectory,
    out: Path,
    progress: Progress | None = None,
    span: Span | None = None,
) -> None:
    """The recording with the teacher's box drawn on, or the reason why there is none."""
    size = trajectory.width, trajectory.height
    _write(
        video,
        trajectory,
        out,
        size,
        lambda it: Planes.of(annotate(it.rgb(), trajectory, it.index)),
        span,
        progress,
    )


def write_reframed(
    video: Path | Footage,
    trajectory: Trajectory,
    out: Path,
    progress: Progress | None = None,
    span: Span | None = None,
    framing: ExportSettings | None = None,
) -> None:
    """The recording as a camera that follows the teacher would have seen it."""
    size, views = reframing(trajectory, framing or ExportSettings.model_construct())

    def draw(frame: Frame) -> Planes:
        # Halve the frame until the view is under twice the output's size, then move it by fractions
        # of a pixel: a pan in whole pixels would judder.
        view = Box.of(views[frame.index])
        width = trajectory.width >> max(int(math.log2(view.w / size[0])), 0)
        return frame.planes(width).view(view.scaled(width / trajectory.width), size)

    _write(video, trajectory, out, size, draw, span, progress)


def reframing(trajectory: Trajectory, wanted: ExportSettings) -> tuple[tuple[int, int], Floats]:
    """The video's size, and each frame's view. No view is enlarged unless both were asked for."""
    aspect = wanted.aspect or trajectory.width / trajectory.height
    rows = min(trajectory.height, trajectory.width / aspect)
    smallest = (
        camera_path(trajectory, aspect, wanted.reframe_zoom or CLOSEST_ZOOM)[:, 3].min().item()
    )
    if wanted.size:
        height = wanted.size[1] if wanted.size[0] else wanted.size[1] / min(aspect, 1)
    else:
        least = smallest if wanted.reframe_zoom else max(smallest, rows / PLAIN_ZOOM)
        height = min(REFRAMED_SIDE / min(aspect, 1), least, rows)
    closest = wanted.reframe_zoom or np.clip(rows / height, 1, CLOSEST_ZOOM)
    width, height = (max(round(side / 2) * 2, 2) for side in (height * aspect, height))
    return (width, height), camera_path(trajectory, aspect, closest)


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


def _write(
    video: Path | Footage,
    trajectory: Trajectory,
    out: Path,
    size: tuple[int, int],
    draw: Callable[[Frame], Planes],
    span: Span | None,
    progress: Progress | None,
) -> None:
    """With no span, the video has the recording's own clock and all of its sound."""
    footage, origin = as_footage(video), trajectory.origin or Origin()
    with closing(open_view(view_named(footage, origin.view), stream=origin.stream)) as source:
        info = source.info
        found = len(info.times), info.width, info.height
        if found != (len(trajectory), trajectory.width, trajectory.height):
            raise InputError(f"{info.path}: is not the recording that this track was made from")
        redraw(footage, source, out, size, draw, span or (-info.origin.offset, np.inf), progress)
