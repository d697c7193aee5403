"""A drawn lecture, and models that tell its people by colour: the method runs without networks."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from lectrack.geometry import Box, iou
from lectrack.guidance import Guidance
from lectrack.models.base import Detections, Models
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.session import Session
from lectrack.video.base import VideoInfo

WIDTH, HEIGHT, RATE = 320, 180, 20
RED, GREEN, BLUE = range(3)
OFF_LEFT, OFF_RIGHT = -60, WIDTH + 20
_random = np.random.default_rng(0)
ROOM = cv2.resize(_random.integers(90, 220, (18, 48), np.uint8), (WIDTH * 3 // 2, HEIGHT))
CLOTH = cv2.resize(_random.integers(110, 250, (14, 6), np.uint8), (40, 100))


def slide(number=0, size=(WIDTH, HEIGHT)):
    paper, ink = (20, 235) if number % 2 else (250, 30)
    picture = np.full(size[::-1], paper, np.uint8)
    for line in range(3):
        cv2.putText(
            picture, f"Part {number}.{line}", (20 + 9 * number, 35 + 50 * line), 0, 1, ink, 2
        )
    return picture


@dataclass
class Actor:
    colour: int
    route: list
    """Pairs of a time and the x of the box's left side."""
    top: int = 50
    height: int = 100
    width: int = 40
    unseen: tuple = (0, 0)
    still: bool = False
    """A picture: it neither sways nor gestures."""

    def cloth(self, time):
        sway = 0 if self.still else 3 * np.sin(7 * time + np.arange(self.height) / self.height * 6)
        columns = (np.arange(self.width) + np.reshape(sway, (-1, 1))).round().astype(
            int
        ) % self.width
        cloth = cv2.resize(CLOTH, (self.width, self.height))
        return np.take_along_axis(cloth, np.broadcast_to(columns, cloth.shape), axis=1)

    def box(self, time):
        if self.unseen[0] <= time < self.unseen[1]:
            return None
        x = np.interp(time, *zip(*self.route, strict=True))
        return Box(
            round(x + (0 if self.still else 2 * np.sin(5 * time))),
            self.top,
            self.width,
            self.height,
        )


@dataclass
class Stage:
    """A `Video`. The first actor is drawn in front."""

    seconds: float
    actors: list
    slides: tuple = (0, 0)
    damage: tuple = (0, 0)
    freeze: tuple = (0, 0)
    pan: list = field(default_factory=lambda: [(0, 0)])

    def __post_init__(self):
        times = np.arange(round(self.seconds * RATE)) / RATE
        keys = np.arange(0, len(times), 2 * RATE)
        self.info = VideoInfo(Path("stage.mp4"), WIDTH, HEIGHT, times, keys, False)
        self._lost = range(*(round(time * RATE) for time in self.damage))

    def truth(self, actor, frame):
        time = frame / RATE
        box = None if self.slides[0] <= time < self.slides[1] else actor.box(time)
        return box and box.moved(-self._camera(time), 0)

    def picture(self, frame):
        time = frame / RATE
        if self.freeze[0] <= time < self.freeze[1]:
            time, frame = self.freeze[0], round(self.freeze[0] * RATE)
        grey = (
            slide()
            if self.slides[0] <= time < self.slides[1]
            else ROOM[:, self._camera(time) :][:, :WIDTH]
        )
        picture = np.dstack([grey] * 3)
        for actor in self.actors[::-1]:
            box = self.truth(actor, frame)
            x, y, w, h = map(int, box.clipped(WIDTH, HEIGHT)) if box else (0, 0, 0, 0)
            if w:
                picture[y : y + h, x : x + w] = 20
                picture[y : y + h, x : x + w, actor.colour] = actor.cloth(time)[:h, x - box.x :][
                    :, :w
                ]
        return picture

    def frames(self, start=0, stop=None, every=1):
        wanted = range(len(self.info.times))[start:stop]
        return (Shot(self, n, n / RATE) for n in wanted if n % every == 0 and n not in self._lost)

    def skim(self, start, stop, interval):
        return self.frames(start, max(stop, start), round(interval * RATE))

    def damaged(self):
        return [(self._lost.start, self._lost.stop)] if self._lost else []

    def close(self):
        pass

    def _camera(self, time):
        return round(np.interp(time, *zip(*self.pan, strict=True)))


class Inset(Stage):
    """The stage fills the lower right quarter, beside slides that change every 3 s."""

    def __post_init__(self):
        super().__post_init__()
        self.info = replace(self.info, width=2 * WIDTH, height=2 * HEIGHT)

    def picture(self, frame):
        picture = np.dstack([slide(frame // (3 * RATE), (2 * WIDTH, 2 * HEIGHT))] * 3)
        picture[HEIGHT:, WIDTH:] = super().picture(frame)
        return picture


@dataclass
class Shot:
    stage: Stage
    index: int
    time: float

    def rgb(self, width=None):
        return self.stage.picture(self.index)

    def grey(self, width=None):
        grey = cv2.cvtColor(self.rgb(), cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (width, width * HEIGHT // WIDTH), interpolation=cv2.INTER_LINEAR)


class Colours:
    """Detector, tracker and scorer in one."""

    version, steady = "scripted", False

    def __init__(self, blind_in=(0, 0)):
        self.batches, self._blind_in = [], blind_in

    def detect(self, images, detail=1):
        self.batches.append(len(images))
        return [self._detect(image) for image in images]

    def _detect(self, image):
        low, high = self._blind_in
        boxes = [box for box in _figures(image) if not low <= box.centre[0] < high]
        return Detections(np.reshape(boxes, (-1, 4)), np.full(len(boxes), 0.99))

    def describe(self, image, box):
        x, y, w, h = map(round, box.clipped(*image.shape[1::-1]))
        amounts = _masks(image[y : y + h, x : x + w]).sum(axis=(0, 1)) + 1e-3
        return amounts / np.linalg.norm(amounts)

    template, update_frames = describe, 10

    def embed(self, image, boxes):
        return np.tile([self.describe(image, box) for box in boxes], 3) / np.sqrt(3)

    def score(self, first, latest, result):
        return float(min(first @ result, 1))

    def nearness(self, found, around):
        return np.ones(len(found))

    def propose(self, image, around, first, latest):
        boxes = [box for box in _figures(image) if iou(box, around)]
        scores = [self.score(first, latest, self.describe(image, box)) for box in boxes]
        return Detections(np.array([*boxes, around]), np.array([*scores, 0.0]))


def _masks(image):
    red, green, blue = np.moveaxis(image.astype(np.int16), -1, 0)
    return np.dstack([red - green, green - blue, blue - red]) > 40


def _figures(image):
    for mask in np.moveaxis(_masks(image), -1, 0):
        stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]
        yield from (Box.of(row[:4]) for row in stats if row[2] >= 10)


def session(stage, guidance=None, checkpoint=None, model=None, progress=None, **settings):
    model = model or Colours()
    models = Models(model, model, model)
    return Session(
        stage, models, TrackingSettings(**settings), guidance or Guidance(), checkpoint, progress
    )


def run(stage, guidance=None, **options):
    """The trajectory, and the report of each step."""
    with session(stage, guidance, **options) as running:
        reports = []
        while running.next_step:
            reports.append(running.run_step())
        return running.result(), reports


def wrong_frames(trajectory, stage, actor):
    """As the benchmark counts them: frames on which the actor is partly in view are let off."""
    wrong = []
    for frame in range(len(trajectory)):
        truth, found = stage.truth(actor, frame), trajectory.box(frame)
        share = truth.clipped(WIDTH, HEIGHT).area / truth.area if truth else 0
        if (share == 0 and found) or (share == 1 and not (found and iou(found, truth) > 0.3)):
            wrong.append(frame)
    return wrong
