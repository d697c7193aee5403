"""The demo's story: the teacher walks about, a slide is shown, and a student takes the board."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lectrack.demo import people, room
from lectrack.formats.exports import replacing
from lectrack.formats.truth import Truth, write_truth
from lectrack.geometry import Box, Floats, Image
from lectrack.rendering.mp4 import Encoder, new_mp4
from lectrack.video.planes import Planes

RATE = 25
STORY_S = 48.0
"""The story's length. A longer lecture tells it again, with other places to stand."""
SLIDE_S = (13.0, 17.0)
STRIDE = 150
"""Pixels walked in two steps."""
OFF_LEFT, OFF_RIGHT = -110, room.WIDTH + 110
MOSTLY_IN = 0.9
"""A teacher with less of their box in the frame is on the way in or out, and is not scored."""


@dataclass(frozen=True)
class Lecture:
    video: Path
    truth: Path


@dataclass(frozen=True)
class _Actor:
    figure: people.Figure
    height: int
    floor: int
    x: Floats
    """For each frame."""
    facing: Floats
    walked: Floats

    def draw(self, canvas: Image, frame: int) -> Box:
        sway = 2 * np.sin(frame / RATE * 1.7)
        pose = round(self.walked[frame] / STRIDE * people.POSES)
        feet = self.x[frame] + sway, self.floor + np.cos(2 * np.pi * pose / people.POSES) * 1.5
        return people.draw(canvas, self.figure, feet, self.height * int(self.facing[frame]), pose)


def make_lecture(video: Path, *, seconds: float = STORY_S, seed: int = 0) -> Lecture:
    """Write a 960x540 MP4 and, beside it, its truth. Other seeds give other walks in one room."""
    times = np.arange(max(round(seconds * RATE), 1)) / RATE
    teacher, student = _cast(times, np.random.default_rng(seed))
    scenery, slide = room.room(), room.slide()
    xywh, labelled = np.full((len(times), 4), np.nan), np.ones(len(times), bool)
    with new_mp4(video, "A generated lecture") as container:
        encoder = Encoder(container, (room.WIDTH, room.HEIGHT), 1 / RATE, "superfast")
        for frame, time in enumerate(times.tolist()):
            if SLIDE_S[0] <= time % STORY_S < SLIDE_S[1]:
                encoder.add(time, Planes.of(slide))
                continue
            canvas = scenery.copy()
            student.draw(canvas, frame)
            whole = teacher.draw(canvas, frame)
            encoder.add(time, Planes.of(canvas))
            if (seen := whole.clipped(room.WIDTH, room.HEIGHT)).area:
                xywh[frame], labelled[frame] = seen, seen.area >= MOSTLY_IN * whole.area
        encoder.finish()
    lecture = Lecture(video, video.with_suffix(".truth.csv"))
    with replacing(lecture.truth) as draft, draft.open("wb") as stream:
        write_truth(Truth(xywh, labelled, times), stream)
    return lecture


def _cast(times: Floats, random: np.random.Generator) -> tuple[_Actor, _Actor]:
    """Each script is a list of times, and of where the person stands at them."""
    teacher: list[tuple[float, float]] = []
    student: list[tuple[float, float]] = []
    home = random.uniform(420, 500)
    for start in np.arange(0, times[-1] + 1 / RATE, STORY_S):
        left, right, after, board, back = random.uniform(-45, 45, 5) + np.array(
            [230, 650, 600, 420, 720]
        )
        teacher += [
            (start + time, x)
            for time, x in [
                *[(0, home), (2, home), (4.5, left), (7, left), (11, right), (14, right)],
                *[(16, after), (20, after), (24, OFF_RIGHT), (35, OFF_RIGHT), (38, back)],
                *[(41, back), (44, home)],
            ]
        ]
        script = [(24, OFF_LEFT), (28, board), (32, board), (36, OFF_LEFT)]
        student += [(start + time, x) for time, x in script]
    return (
        _Actor(people.TEACHER, 318, 468, *_walk(times, teacher)),
        _Actor(people.STUDENT, 292, 452, *_walk(times, student)),
    )


def _walk(times: Floats, script: list[tuple[float, float]]) -> tuple[Floats, Floats, Floats]:
    """Position, facing and distance walked, easing into and out of each move."""
    when, where = np.array(script).T
    stage = np.interp(times, when, np.arange(len(when)))
    eased = np.floor(stage) + (1 - np.cos(np.pi * (stage % 1))) / 4 + (stage % 1) / 2
    x = np.interp(eased, np.arange(len(when)), where)
    steps = np.diff(x, prepend=x[0])
    last_move = np.maximum.accumulate(np.where(steps != 0, np.arange(len(x)), 0))
    return x, np.where(steps[last_move] < 0, -1.0, 1.0), abs(steps).cumsum()
