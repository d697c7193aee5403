"""Two people cut from a street photograph, and made to walk."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image as Photo

from lectrack.geometry import Box, Floats, Image
from lectrack.models.hub import KNOWN_PICTURE

POSES = 16
"""Pictures in one cycle of two steps."""
MARGIN = 50
"""Pixels of the photograph kept round a person, for their legs to swing into."""


@dataclass(frozen=True)
class Figure:
    """Measured in the photograph's pixels. The person faces right."""

    outline: str
    """Pairs of x and y, traced by the SAM 2.1 model and thinned."""
    hip: int
    """The row at which the legs begin."""
    fork: int
    """The column that parts the legs."""
    swing: tuple[float, float]
    """How far each foot moves from the photograph's pose to the opposite one."""


TEACHER = Figure(
    "139 401 122 401 111 407 104 415 104 447 99 456 94 472 71 488 63 504 64 547 60 561 65 574 "
    "60 680 62 691 73 701 75 712 74 756 78 775 76 800 64 812 61 839 53 883 70 896 92 901 101 899 "
    "105 891 92 870 84 859 87 816 96 778 105 764 116 709 120 706 128 708 135 717 151 754 158 785 "
    "160 804 177 858 178 896 181 898 217 893 243 881 240 876 222 870 200 849 187 781 185 747 "
    "179 714 179 697 191 688 190 652 184 628 180 599 198 584 199 557 185 533 178 504 171 491 "
    "150 465 150 455 156 426 155 409",
    hip=700,
    fork=121,
    swing=(62, -78),
)
STUDENT = Figure(
    "288 408 274 409 265 416 264 444 272 462 272 472 245 502 240 510 236 525 240 536 237 570 "
    "240 607 232 637 226 682 226 697 244 705 244 743 251 796 258 821 257 845 267 856 282 858 "
    "291 852 285 842 280 825 280 812 284 810 289 816 295 815 285 793 284 780 308 752 333 730 "
    "338 718 335 682 326 602 320 574 323 566 336 562 341 549 332 496 325 487 308 481 301 469 "
    "307 450 307 437 300 415",
    hip=705,
    fork=400,
    swing=(30, 30),
)


def draw(canvas: Image, figure: Figure, feet: tuple[float, float], height: int, pose: int) -> Box:
    """Paint a person standing at `feet`. A negative height makes them face left."""
    colour, alpha, box = _sprite(figure, height, pose % POSES)
    left, top = round(feet[0] - alpha.shape[1] / 2), round(feet[1] - box.y - box.h)
    x, y, w, h = map(int, Box(left, top, *alpha.shape[::-1]).clipped(*canvas.shape[1::-1]))
    if w and h:
        part = np.s_[y - top : y - top + h, x - left : x - left + w]
        behind = canvas[y : y + h, x : x + w]
        behind[:] = cv2.blendLinear(colour[part], behind, alpha[part], 1 - alpha[part])
    return box.moved(left, top)


@cache
def _sprite(figure: Figure, height: int, pose: int) -> tuple[Image, Floats, Box]:
    """Colour, opacity with a shadow at the feet, and the person's box within them."""
    outline = np.array(figure.outline.split(), np.int32).reshape(-1, 2)
    x, y, w, h = cv2.boundingRect(outline)
    photo = _photograph()
    mask = cv2.fillPoly(np.zeros(photo.shape[:2], np.uint8), [outline], 255)
    rows, columns = np.mgrid[y : y + h + MARGIN // 2, x - MARGIN : x + w + MARGIN].astype(
        np.float32
    )
    stride = (1 - np.cos(2 * np.pi * pose / POSES)) / 2
    reach = stride * np.clip((rows - figure.hip) / (y + h - figure.hip), 0, 1)
    person = np.zeros((*rows.shape, 4), np.uint8)
    for side, swing in enumerate(figure.swing):
        origin = (columns - swing * reach).astype(np.float32)
        half = cv2.remap(np.dstack([photo, mask]), origin, rows, cv2.INTER_LINEAR)
        covers = ((origin >= figure.fork) == side) & (half[..., 3] >= person[..., 3])
        person[covers] = half[covers]
    scale = abs(height) / h
    small = cv2.resize(person, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = small[:, :: np.sign(height)]
    body = cv2.GaussianBlur(cv2.erode(small[..., 3], np.ones((2, 2))), (3, 3), 0.6) / 255
    centre, axes = (body.shape[1] // 2, abs(height) - 4), (round(w * scale / 2), 7)
    spot = cv2.ellipse(np.zeros(body.shape), centre, axes, 0, 0, 360, 0.35, -1)
    shadow = cv2.GaussianBlur(spot, (0, 0), 5)
    alpha = body + shadow * (1 - body)
    colour = small[..., :3] * (body / alpha.clip(min=1e-6))[..., None]
    box = Box.of(cv2.boundingRect((body > 0.5).astype(np.uint8)))
    return colour.astype(np.uint8), alpha.astype(np.float32), box


@cache
def _photograph() -> Image:
    with Photo.open(KNOWN_PICTURE) as photo:
        return np.asarray(photo.convert("RGB"))
