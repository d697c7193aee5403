"""Draws the people to learn from, and puts them in scenes like a classroom's."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lectrack.errors import InputError
from lectrack.evaluation.datasets import Track, read_image, training_tracks
from lectrack.geometry import Box, Image, Ints
from lectrack.training.figures import Person, Wardrobe
from lectrack.training.scenes import Layer, Scene, overlap

FRAME_GAP = 100
"""The most frames between a sample's views and the frame that they are drawn around."""
SMALLEST_SIDE = 10
"""In pixels: smaller boxes teach nothing."""
CACHED_PICTURES = 2048
CACHED_SIDE = 640
"""In pixels: larger pictures are shrunk to this as they are read."""


@dataclass(frozen=True)
class Filmed:
    """Someone in a data set's frames or photograph."""

    track: Track
    frame: int


@dataclass(frozen=True)
class Setting:
    """Where a cut-out stands."""

    backdrop: Image
    place: Box
    shown: float
    """The share of their height that is in view."""


Subject = Person | Filmed


class Cast:
    """Everything under the data folders: tracks, photographs with boxes, and `cutouts/`."""

    def __init__(self, folders: list[Path], figure_height: int) -> None:
        cutouts = sorted(path for folder in folders for path in folder.glob("cutouts/*.*"))
        self.wardrobe = Wardrobe(cutouts, figure_height)
        self._sets = [tracks for folder in folders if (tracks := _usable(training_tracks(folder)))]
        if not self._sets:
            raise InputError(f"found no boxes to train on in {', '.join(map(str, folders))}")
        self._read = lru_cache(CACHED_PICTURES)(_read_small)

    def subject(self, rng: Generator, filmed_share: float) -> Subject:
        if len(self.wardrobe) and rng.random() >= filmed_share:
            return self.wardrobe.anyone(rng)
        return self._filmed(rng)

    def rival(self, subject: Subject, rng: Generator, alike: float) -> Subject:
        """Someone else: with chance `alike`, a cut-out's look-alike."""
        if isinstance(subject, Filmed):
            return self._filmed(rng)
        if rng.random() < alike:
            return self.wardrobe.lookalike(subject, rng)
        return self.wardrobe.anyone(rng)

    def setting(self, rng: Generator) -> Setting:
        """A standing person is 1 high, with the top of their head at the origin."""
        someone = self._filmed(rng)
        backdrop, _ = self._read(someone.track.picture(someone.frame))
        shown = 1.0 if rng.random() < 0.55 else rng.uniform(0.25, 0.9)
        h = shown * rng.uniform(1.5, 5)
        w = h * backdrop.shape[1] / backdrop.shape[0]
        return Setting(
            backdrop, Box(-w * rng.uniform(0.2, 0.8), -h * rng.uniform(0.2, 0.6), w, h), shown
        )

    def scene(self, subject: Subject, setting: Setting, rng: Generator, crowd: int = 0) -> Scene:
        """A view of the subject, with up to `crowd` cut-outs before or behind them."""
        if isinstance(subject, Filmed):
            scene, shown = self._footage(subject, rng), 1.0
        else:
            layer, box = self._stand(subject, rng, 0, 0, 1, setting.shown)
            place = setting.place.moved(rng.normal(0, 0.3 * setting.shown), 0)
            scene = Scene(setting.backdrop, place, box, layers=[replace(layer, is_target=True)])
            shown = setting.shown
        for _ in range(crowd if len(self.wardrobe) else 0):
            self._add_bystander(scene, subject, shown, rng)
        if isinstance(subject, Person):
            self._cut_off(scene, shown, rng)
        return scene

    def hide(self, scene: Scene, part: Box, rng: Generator) -> None:
        """Covers a part of the scene with a piece of some other picture."""
        picture = self.setting(rng).backdrop
        rows, columns = (max(int(side * rng.uniform(0.03, 0.3)), 1) for side in picture.shape[:2])
        y, x = rng.integers(len(picture) - rows + 1), rng.integers(picture.shape[1] - columns + 1)
        piece = cv2.cvtColor(picture[y : y + rows, x : x + columns], cv2.COLOR_RGB2RGBA)
        scene.layers.append(Layer(np.asarray(piece, np.uint8), part))

    def _filmed(self, rng: Generator) -> Filmed:
        tracks = self._sets[rng.integers(len(self._sets))]
        track = tracks[rng.integers(len(tracks))]
        frames = _clear_frames(track)
        return Filmed(track, int(frames[rng.integers(len(frames))]))

    def _footage(self, subject: Filmed, rng: Generator) -> Scene:
        frames = _clear_frames(subject.track)
        frames = frames[np.abs(frames - subject.frame) <= FRAME_GAP]
        index = int(frames[rng.integers(len(frames))])
        picture, place = self._read(subject.track.picture(index))
        boxes = [Box.of(box) for box in (subject.track.boxes[index], *subject.track.others)]
        if rng.random() < 0.5:
            picture = np.asarray(cv2.flip(picture, 1), np.uint8)
            boxes = [box._replace(x=place.w - box.x - box.w) for box in boxes]
        stretch = math.exp(rng.normal(0, 0.1))
        place, *boxes = (b._replace(x=b.x * stretch, w=b.w * stretch) for b in (place, *boxes))
        return Scene(picture, place, boxes[0], frame=place, others=boxes[1:])

    def _stand(
        self, person: Person, rng: Generator, x: float, y: float, height: float, shown: float
    ) -> tuple[Layer, Box]:
        """The person with the top of their head at x, y, and the box of the part shown."""
        figure = self.wardrobe.figure(person, rng)
        rows, columns = figure.shape[:2]
        across = height / rows * math.exp(rng.normal(0.02, 0.13))
        upper = figure[: max(round(rows * shown), 1), :, 3]
        left, _, width, _ = cv2.boundingRect((upper > 100).astype(np.uint8))
        place = Box(x - columns * across / 2, y, columns * across, height)
        box = Box(place.x + left * across, y, max(width, 1) * across, height * shown)
        return Layer(figure, place), box

    def _add_bystander(self, scene: Scene, subject: Subject, shown: float, rng: Generator) -> None:
        alike = isinstance(subject, Person) and rng.random() < 0.3
        person = self.wardrobe.anyone(rng)
        if alike and isinstance(subject, Person):
            person = self.wardrobe.lookalike(subject, rng)
        box = scene.box
        before = isinstance(subject, Filmed) or rng.random() < 0.4
        x = box.centre[0] + rng.choice((-1, 1)) * rng.uniform(0.4 if before else 0.15, 2) * box.w
        y = box.y + rng.normal(0, 0.15 if rng.random() < 0.7 else 0.45) * box.h
        height = box.h / shown * math.exp(rng.normal(0, 0.15))
        part = 1.0 if shown == 1 else float(np.clip((box.y + box.h - y) / height, 0.1, 1))
        layer, seen = self._stand(person, rng, x, y, height, part)
        scene.layers.insert(len(scene.layers) if before else 0, layer)
        scene.others.append(seen)

    def _cut_off(self, scene: Scene, shown: float, rng: Generator) -> None:
        """Ends the view of a half-length person at a desk or the frame, and adds other edges."""
        box = scene.box
        left, top, right, bottom = -99.0, -99.0, 99.0, 99.0
        if shown < 1 and rng.random() < 0.5:
            bottom = shown
        elif shown < 1:
            self.hide(scene, Box(rng.uniform(-2, -0.8), shown, 2.8, 1.2), rng)
        if rng.random() < 0.15:
            bottom = min(bottom, shown + rng.uniform(0, 0.4))
        if rng.random() < 0.15:
            top = rng.uniform(-0.4, 0.06) * shown
        side, depth = rng.random(), rng.uniform(-1, 0.55) * box.w
        if side < 0.1:
            left = box.x + depth
        elif side < 0.2:
            right = box.x + box.w - depth
        elif side < 0.36:
            w, h = box.w * rng.uniform(0.2, 1.2), box.h * rng.uniform(0.1, 0.4)
            w, h = (w, h) if side < 0.32 else (box.w * rng.uniform(0.1, 0.4), 2 * box.h)
            x, y = box.x + rng.random() * box.w, box.y + rng.uniform(0.3, 1) * box.h
            self.hide(scene, Box(x - w / 2, y - h / 2, w, h), rng)
        scene.frame = Box(left, top, right - left, bottom - top)
        scene.box = overlap(box, scene.frame)
        scene.others = [overlap(other, scene.frame) for other in scene.others]


def _clear_frames(track: Track) -> Ints:
    return np.flatnonzero((track.boxes[:, 2:] >= SMALLEST_SIDE).all(1))


def _usable(tracks: list[Track]) -> list[Track]:
    return [track for track in tracks if len(_clear_frames(track))]


def _read_small(path: Path) -> tuple[Image, Box]:
    """The picture, and its extent in the pixels of its boxes."""
    image = read_image(path)
    extent = Box(0, 0, image.shape[1], image.shape[0])
    scale = CACHED_SIDE / max(image.shape)
    if scale < 1:
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return np.asarray(small, np.uint8), extent
    return image, extent
