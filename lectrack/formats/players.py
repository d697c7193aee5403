"""Files for video players: WebVTT chapters, Track4K's crop file and Opencast's cut marks.

Their times are a player's, whose clock starts with the sound if that comes before the picture.
"""

import json
from typing import BinaryIO

import numpy as np

from lectrack.errors import InputError
from lectrack.formats.camera import camera_path
from lectrack.trajectory import State, Trajectory

CHAPTER_TITLES = {
    State.OBSERVED: "Teacher in view",
    State.OUT_OF_VIEW: "Teacher out of view",
    State.OCCLUDED: "Teacher hidden",
    State.CUT: "Slides or another picture",
    State.ABSENT: "No teacher",
    State.DAMAGED: "Recording damaged or frozen",
}
MIN_CHAPTER_S = 1.0
"""A shorter stretch is part of the chapter before it."""


def write_chapters(trajectory: Trajectory, stream: BinaryIO) -> None:
    stretches = trajectory.stretches()
    lasting = [s for s in stretches if s.seconds >= MIN_CHAPTER_S] or stretches[:1]
    firsts = [s for i, s in enumerate(lasting) if not i or s.state is not lasting[i - 1].state]
    ends = [*(stretch.start for stretch in firsts[1:]), trajectory.duration]
    edges = [0.0, *(trajectory.offset + end for end in ends)]
    stream.write(b"WEBVTT\n")
    for number, stretch in enumerate(firsts, 1):
        span = f"{_timestamp(edges[number - 1])} --> {_timestamp(edges[number])}"
        stream.write(f"\n{number}\n{span}\n{CHAPTER_TITLES[stretch.state]}\n".encode())


def write_trackhd(trajectory: Trajectory, stream: BinaryIO, video_name: str) -> None:
    """The view at each whole second at which it has changed."""
    seconds = np.arange(int(trajectory.offset + trajectory.time[-1]) + 1)
    frames = [trajectory.frame_at(second - trajectory.offset) for second in seconds.tolist()]
    rects = (camera_path(trajectory)[frames] + 1e-6).astype(int)
    changed = np.flatnonzero(np.diff(rects, axis=0, prepend=-1).any(axis=1)).tolist()
    close = rects[rects[:, 2] < trajectory.width]
    width, height = np.median(close if len(close) else rects, axis=0)[2:]
    crops = {
        "inputFile": video_name,
        "originalWidth": int(trajectory.width),
        "originalHeight": int(trajectory.height),
        "processedFrames": len(trajectory),
        "width": int(width),
        "height": int(height),
        "positions": [{"time": s, "frame": frames[s], "rect": rects[s].tolist()} for s in changed],
    }
    stream.write(json.dumps(crops).encode() + b"\n")


def write_cut_marks(trajectory: Trajectory, stream: BinaryIO) -> None:
    """The one stretch to keep, in milliseconds."""
    if trajectory.class_time is None:
        raise InputError(
            "cut marks need the sound too; use `lectrack process`, then `lectrack export`"
        )
    begin, end = (round(1000 * (trajectory.offset + it)) for it in trajectory.class_time[:2])
    stream.write(json.dumps([{"begin": begin, "duration": end - begin}]).encode() + b"\n")


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
