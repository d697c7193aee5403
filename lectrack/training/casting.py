"""Draws the people to learn from, and puts them in scenes like a classroom's."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lectrack.evaluation.datasets import Track
from lectrack.geometry import Box, Floats, Image
from lectrack.training.figures import Person, Wardrobe
from lectrack.training.scenes import Layer, Scene, overlap, swayed
from lectrack.training.sources import Sources, clear_frames

FRAME_GAP = 100
"""The most frames between a sample's views and the frame that they are drawn around."""
STANDING = 1.8
"""The least height, in widths, of a filmed person who can be shown at half length."""


@dataclass(frozen=True)
class Filmed:
    """Someone in a data set's frames or photograph."""

    track: Track
    frame: int
    mirrored: bool = False


@dataclass(frozen=True)
class Setting:
    """Where a cut-out stands, and how much of anybody shows."""

    backdrop: Image
    place: Box
    shown: float
    """The share of their height that is in view."""


Subject = Person | Filmed


class Cast:
    """Everything under the data folders: tracks, photographs with boxes, and `cutouts/`."""

    def __init__(
        self, folders: list[Path], figure_height: int, held_out: Collection[str] = ()
    ) -> None:
        cutouts = sorted(path for folder in folders for path in folder.glob("cutouts/*.*"))
        self.wardrobe = Wardrobe(cutouts, figure_height)
        self._sources = Sources(folders, held_out)

    def subject(self, rng: Generator, filmed_share: float) -> Subject:
        if len(self.wardrobe) and rng.random() >= filmed_share:
            return self.wardrobe.anyone(rng)
        return _some_frame(self._sources.track(rng), rng)

    def rival(self, subject: Subject, rng: Generator, alike: float) -> Subject:
        """Someone else: with chance `alike`, a cut-out's look-alike or a filmed neighbour."""
        if isinstance(subject, Filmed):
            track = self._sources.other_than(subject.track, rng, nearby=rng.random() < alike)
            return _some_frame(track, rng)
        if rng.random() < alike:
            return self.wardrobe.lookalike(subject, rng)
        return self.wardrobe.anyone(rng)

    def setting(self, rng: Generator) -> Setting:
        """A standing person is 1 high, with the top of their head at the origin."""
        someone = _some_frame(self._sources.track(rng), rng)
        backdrop, _ = self._sources.read(someone.track.picture(someone.frame))
        shown = 1.0 if rng.random() < 0.5 else rng.uniform(0.22, 0.9)
        h = shown * rng.uniform(1.5, 5)
        w = h * backdrop.shape[1] / backdrop.shape[0]
        return Setting(
            backdrop, Box(-w * rng.uniform(0.2, 0.8), -h * rng.uniform(0.2, 0.6), w, h), shown
        )

    def scene(self, subject: Subject, setting: Setting, rng: Generator, crowd: int = 0) -> Scene:
        """A view of the subject, with up to `crowd` cut-outs before or behind them."""
        if isinstance(subject, Filmed):
            scene, shown = self._footage(subject, rng), 1.0
            if scene.box.h > STANDING * scene.box.w and setting.shown < 0.65:
                shown = max(setting.shown, 0.35)
                scene.box = scene.box._replace(h=shown * scene.box.h)
                scene.frame = scene.frame._replace(h=scene.box.y + scene.box.h)
        else:
            layer, box = self._stand(subject, rng, 0, 0, 1, setting.shown)
            place = setting.place.moved(rng.normal(0, 0.3 * setting.shown), 0)
            scene = Scene(setting.backdrop, place, box, layers=[replace(layer, is_target=True)])
            shown = setting.shown
        for _ in range(crowd if len(self.wardrobe) else 0):
            self._add_bystander(scene, subject, shown, rng)
        if isinstance(subject, Person):
            self._cut_off(scene, shown, rng)
        scene.others = [overlap(other, scene.frame) for other in scene.others]
        return scene

    def hide(self, scene: Scene, part: Box, rng: Generator) -> None:
        """Covers a part of the scene with a piece of some other picture."""
        picture = self.setting(rng).backdrop
        rows, columns = (max(int(side * rng.uniform(0.03, 0.3)), 1) for side in picture.shape[:2])
        y, x = rng.integers(len(picture) - rows + 1), rng.integers(picture.shape[1] - columns + 1)
        piece = cv2.cvtColor(picture[y : y + rows, x : x + columns], cv2.COLOR_RGB2RGBA)
        scene.layers.append(Layer(np.asarray(piece, np.uint8), part))

    def _footage(self, subject: Filmed, rng: Generator) -> Scene:
        frames = clear_frames(subject.track)
        frames = frames[np.abs(frames - subject.frame) <= FRAME_GAP]
        index = int(frames[rng.integers(len(frames))])
        track = subject.track
        picture, place = self._sources.read(track.picture(index))
        boxes = [Box.of(box) for box in (track.boxes[index], *_neighbours(track, index))]
        if len(track.boxes) == 1 and rng.random() < 0.6:
            picture, boxes = swayed(picture, place, boxes, rng)
        if subject.mirrored != (rng.random() < (0.5 if len(track.boxes) == 1 else 0.15)):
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


def _some_frame(track: Track, rng: Generator) -> Filmed:
    frames = clear_frames(track)
    return Filmed(track, int(frames[rng.integers(len(frames))]), rng.random() < 0.5)


def _neighbours(track: Track, index: int) -> Floats:
    """The other people on a frame, the nearest first."""
    others = track.others[index] if track.others else np.zeros((0, 4))
    return np.asarray(others[np.argsort(np.abs(others - track.boxes[index]).sum(axis=1))])
