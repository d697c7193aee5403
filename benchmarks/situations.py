"""What the papers' parts are for, as generated clips: `python -m benchmarks.situations OUT`.

The demo's two people, whom no network was trained on, act in a real room. Each situation is
played with a classmate in other clothes, in like clothes, and in like clothes far from the camera.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from benchmarks.composites import HEIGHT, RATE, WIDTH, Footage, Shot, write
from lectrack.demo import people
from lectrack.geometry import Box, Image, intersection

LEFT, RIGHT = -130, WIDTH + 130
"""Out of the frame."""
Route = list[tuple[float, float]]
"""Times, and where somebody stands at them."""


@dataclass(frozen=True)
class Situation:
    teacher: Route
    other: Route
    """They walk in front of the teacher."""
    screen: Box | None = None
    """It stands in front of both."""
    tints: list[tuple[float, ...]] = field(default_factory=lambda: [(0, 1, 1, 1)])
    """Times, and the gain of red, green and blue on the teacher at them."""


SITUATIONS = {
    "change-of-look": Situation(
        [(0, 300), (4, 420), (9, 250), (14, 520), (19, 400), (22, 400), (26, RIGHT), (29, RIGHT),
         (33, 600), (36, 520)],
        [(0, LEFT), (17, LEFT), (24, 700), (27, 700), (33, LEFT)],
        tints=[(2, 1, 1, 1), (16, 0.35, 0.55, 1.1)],
    ),
    "long-occlusion": Situation(
        [(0, 200), (4, 280), (7, 480), (15, 480), (19, 780), (24, 700), (28, 800)],
        [(0, RIGHT), (7, RIGHT), (12, 480), (17, LEFT)],
        screen=Box(350, 60, 260, 480),
    ),
    "takes-the-place": Situation(
        [(0, 380), (4, 480), (9, 480), (14, RIGHT), (20, RIGHT), (25, 420), (30, 520)],
        [(0, LEFT), (4, LEFT), (9, 470), (12, 490), (17, 460), (22, LEFT)],
    ),
    "enter-together": Situation(
        [(0, 420), (5, 520), (10, RIGHT), (14, RIGHT), (18, 680), (21, 420), (26, 330), (30, 450)],
        [(0, RIGHT), (13.6, RIGHT), (18, 620), (21, 700), (25, RIGHT)],
    ),
}  # fmt: skip
TAKES = {
    "unlike": (people.STUDENT, (1, 1, 1), 330),
    "alike": (people.TEACHER, (0.75, 0.8, 0.85), 330),
    "far": (people.TEACHER, (0.85, 0.75, 0.7), 170),
}
"""The classmate, the gain of their colours, and the teacher's height in pixels."""


def played(situation: Situation, take: str, room: Image) -> Iterator[Shot]:
    figure, gains, height = TAKES[take]
    random, tints = np.random.default_rng(0), np.array(situation.tints)
    for time in np.arange(situation.teacher[-1][0] * RATE) / RATE:
        canvas, floor = room.copy(), HEIGHT // 2 + height * 2 // 3
        tint = [np.interp(time, tints[:, 0], column) for column in tints[:, 1:].T]
        whole = _act(canvas, people.TEACHER, tint, situation.teacher, time, floor, height)
        covers = [_act(canvas, figure, gains, situation.other, time, floor + 9, height * 21 // 20)]
        if screen := situation.screen:
            x, y, w, h = map(int, screen)
            canvas[y : y + h, x : x + w] = np.linspace(170, 120, h)[:, None, None]
            covers.append(screen)
        seen = whole.clipped(WIDTH, HEIGHT)
        in_view = (
            seen.area - intersection(seen, covers[1:] or np.zeros((1, 4))).sum()
        ) / whole.area
        clear = in_view > 0.9 and intersection(seen, covers[0]) < whole.area / 3
        noisy = cv2.add(canvas, random.integers(-3, 4, canvas.shape, np.int16), dtype=cv2.CV_8U)
        yield noisy, seen if clear else "unscored" if in_view > 0 else "absent"


def _act(
    canvas: Image, figure: people.Figure, gains, route: Route, time: float, floor: int, height: int
) -> Box:
    """Paint somebody as they are at a time. They face the way that they last went."""
    when, where = np.array(route).T
    steps = np.diff(where)
    walked = np.interp(time, when, np.append(0, np.abs(steps).cumsum()))
    facing = int(np.sign([1, *steps[(steps != 0) & (when[:-1] <= time)]][-1]))
    feet = np.interp(time, when, where) + 3 * np.sin(1.7 * time), floor
    pose = round(2 * walked / height * people.POSES + 1.5 * np.sin(2.3 * time))
    dark, light = np.zeros_like(canvas), np.full_like(canvas, 255)
    for backdrop in (dark, light):
        box = people.draw(backdrop, figure, feet, facing * height, pose)
    behind = cv2.multiply(canvas, cv2.subtract(light, dark), scale=1 / 255)
    canvas[:] = cv2.add(behind, cv2.transform(dark, np.diag(gains).astype(float)))
    return box


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    room, cases = Footage(options.shared).clip("visits-a", 0, 1)[0][0], {}
    for group, situation in SITUATIONS.items():
        for take in TAKES:
            name = f"{group}-{take}"
            write(played(situation, take, room), options.out / name)
            box = ",".join(f"{side:.0f}" for side in next(played(situation, take, room))[1])
            cases[name] = {
                "video": f"{name}.mp4",
                "group": group,
                "box": box,
                "at": 0,
                "told": True,
            }
    (options.out / "cases.json").write_text(json.dumps(cases, indent=1))


if __name__ == "__main__":
    main()
