"""Tiny data sets in the benchmarks' own layouts. A red block moves right by 2 pixels a frame."""

import numpy as np
from PIL import Image


def block(frame):
    return [20 + 2 * frame, 10, 16, 40]


def write_picture(path, box):
    x, y, w, h = box
    pixels = np.random.default_rng(0).integers(90, 130, (65, 97, 3), np.uint8)
    pixels[y : y + h, x : x + w] = 220, 30, 30
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_sequence(truth, frames, name="{:08}.jpg", first=1, count=12, boxes=None, split=","):
    for frame in range(count):
        write_picture(frames / name.format(first + frame), block(frame))
    rows = (split.join(map(str, block(frame))) for frame in range(boxes or count))
    write_text(truth, "\n".join(rows) + "\n")


def write_yolo(root, count=4):
    for split in ("train", "val"):
        for frame in range(count):
            x, y, w, h = block(5 * frame)
            write_picture(root / f"images/{split}/{frame}.png", (x, y, w, h))
            line = f"0 {(x + w / 2) / 97} {(y + h / 2) / 65} {w / 97} {h / 65}\n"
            write_text(root / f"labels/{split}/{frame}.txt", line)


def write_cutouts(root, count=3):
    (root / "cutouts").mkdir(parents=True)
    for number in range(count):
        figure = np.zeros((90, 40, 4), np.uint8)
        figure[:14, 14:26] = 60, 40, 20, 255
        figure[14:, 6:34] = 40, 70 * number, 220, 255
        Image.fromarray(figure).save(root / f"cutouts/{number}.png")
