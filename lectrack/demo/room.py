"""The demo's scenery: a lecture room and a slide, drawn on a grid of 960 by 540."""

import numpy as np
from PIL import Image as Photo
from PIL import ImageDraw, ImageFilter, ImageFont

from lectrack.geometry import Image

WIDTH, HEIGHT = 960, 540
FLOOR = 400
"""The row at which the wall meets the floor."""
FINENESS = 2
"""Scenery is drawn this many times too large, then shrunk to smooth its edges."""
CHALK, WOOD, DARK_WOOD, NAVY = "#e4ebe2", "#b48a5a", "#7d5a38", "#1f3557"


class _Sketch:
    def __init__(self, colour: str) -> None:
        self._photo = Photo.new("RGB", (WIDTH * FINENESS, HEIGHT * FINENESS), colour)
        self._pen = ImageDraw.Draw(self._photo)

    def block(self, x: float, y: float, w: float, h: float, colour: str, round_by: int = 0) -> None:
        corners = [value * FINENESS for value in (x, y, x + w, y + h)]
        self._pen.rounded_rectangle(corners, round_by * FINENESS, colour)

    def line(self, points: list[tuple[float, float]], colour: str, width: int = 3) -> None:
        self._pen.line([(x * FINENESS, y * FINENESS) for x, y in points], colour, width, "curve")

    def text(self, x: float, y: float, words: str, size: int, colour: str) -> None:
        font = ImageFont.load_default(size * FINENESS)
        self._pen.text((x * FINENESS, y * FINENESS), words, colour, font)

    def wave(self, x: float, y: float, w: float, h: float, colour: str) -> None:
        """A damped oscillation, with its axes."""
        self.line([(x, y - h), (x, y + h), (x, y), (x + w, y)], colour, 2)
        along = np.linspace(0, 1, 120)
        swing = np.exp(-2.5 * along) * np.cos(24 * along)
        self.line(list(zip(x + w * along, y - 0.9 * h * swing, strict=True)), colour, 4)

    def image(self) -> Image:
        return np.array(self._photo.filter(ImageFilter.GaussianBlur(0.7)).reduce(FINENESS))


def room() -> Image:
    sketch, random = _Sketch("#ddd8cc"), np.random.default_rng(0)
    sketch.block(0, 0, WIDTH, 26, "#efede6")
    for x in range(70, WIDTH, 230):
        sketch.block(x, 8, 130, 9, "#ffffff", 3)
    for x in range(0, WIDTH, 16):
        sketch.block(x, 318, 16, FLOOR - 318, ("#b08a5e", "#a98257", "#b58f63")[random.integers(3)])
    sketch.block(0, 314, WIDTH, 6, DARK_WOOD)
    sketch.block(0, FLOOR - 8, WIDTH, 8, "#5b4631")
    sketch.block(0, FLOOR, WIDTH, HEIGHT - FLOOR, "#8b929b")
    for x in range(-600, WIDTH + 600, 90):
        sketch.line([(x, FLOOR), (x + (x - WIDTH / 2) * 0.6, HEIGHT)], "#7f868f", 2)
    for y in (418, 442, 474, 516):
        sketch.line([(0, y), (WIDTH, y)], "#7f868f", 2)

    sketch.block(152, 76, 664, 226, "#b9b4a8")
    sketch.block(148, 70, 664, 226, WOOD, 3)
    sketch.block(156, 78, 648, 210, "#2c4a40")
    sketch.block(140, 294, 680, 6, DARK_WOOD, 2)
    sketch.block(690, 287, 30, 7, "#3a3f47", 2)
    sketch.text(178, 90, "Damped oscillations", 24, CHALK)
    sketch.line([(178, 121), (290, 123), (398, 121)], CHALK)
    formulae = ("m x'' + c x' + k x = 0", "x(t) = A exp(-bt) cos(wt)", "b = c / 2m", "Q = w / 2b")
    for row, formula in enumerate(formulae):
        sketch.text(182, 138 + 34 * row, formula, 18, "#f0e3a6" if row == 1 else CHALK)
    sketch.wave(540, 186, 236, 78, CHALK)

    sketch.block(864, 92, 46, 46, "#3a3f47", 23)
    sketch.block(867, 95, 40, 40, "#f7f7f2", 20)
    sketch.line([(878, 108), (887, 115), (899, 104)], "#3a3f47", 4)
    sketch.block(34, 128, 78, 104, DARK_WOOD, 2)
    sketch.block(38, 132, 70, 96, "#c9a877")
    for x, y, colour in ((43, 138, "#f5f2e8"), (76, 144, "#bcd6ea"), (54, 184, "#f1dd8f")):
        sketch.block(x, y, 27, 37, colour)
    for x in range(-30, WIDTH, 104):
        sketch.block(x, 506, 94, 60, "#1a2a44", 14)
        sketch.block(x + 3, 508, 88, 60, "#2a4470", 13)

    rows, columns = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    light = 1.04 - 0.14 * columns**2 - 0.09 * (rows + 0.4) ** 2
    grain = random.normal(0, 1.6, (HEIGHT, WIDTH, 1))
    return np.asarray((sketch.image() * light[..., None] + grain).clip(0, 255), np.uint8)


def slide() -> Image:
    sketch = _Sketch("#fafafa")
    sketch.block(0, 0, WIDTH, 96, NAVY)
    sketch.text(56, 26, "Three kinds of damping", 38, "#ffffff")
    points = (
        "Light: it swings and fades",
        "Critical: the quickest return",
        "Heavy: it creeps back",
    )
    for row, point in enumerate(points):
        sketch.block(58, 200 + 80 * row, 12, 12, "#d9822b", 6)
        sketch.text(84, 190 + 80 * row, point, 27, "#22262b")
    sketch.wave(540, 300, 360, 140, NAVY)
    return sketch.image()
