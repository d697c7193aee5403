"""Hard cases made from labelled footage: `python -m benchmarks.composites OUT`.

They hold what the benchmark lacks: large seated listeners, shots of the audience, guests, filmed
posters and a frozen camera. `--mirrored` instead writes the field clips mirrored and re-encoded.
The folder is laid out as the benchmark's are.
"""

import argparse
import csv
import json
from collections.abc import Callable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from lectrack.geometry import Box, Image, intersection

WIDTH, HEIGHT, RATE = 960, 540, 15
Shot = tuple[Image, Box | str]
"""A picture, with the presenter's box or else the state: absent or unscored."""


class Footage:
    def __init__(self, shared: Path) -> None:
        self.shared = shared

    def clip(
        self, name: str, start: float = 0, seconds: float = 40, own: bool = True
    ) -> list[Shot]:
        """Filling the frame. Unless it is the video's `own`, whoever it shows is no presenter."""
        (path,) = (self.shared / "bench").glob(f"*/{name}.mp4")
        shots: list[Shot] = []
        with av.open(path) as video:
            for row, frame in zip(
                _rows(path.with_suffix(".csv")), video.decode(video=0), strict=False
            ):
                while start + len(shots) / RATE <= float(row["time"]) < start + seconds:
                    label: Box | str = row["state"] if own else "absent"
                    if own and row["x"]:
                        scale = (WIDTH / frame.width, HEIGHT / frame.height) * 2
                        label = Box.of(np.array([row[key] for key in "xywh"], float) * scale)
                    shots.append(
                        (frame.to_ndarray(width=WIDTH, height=HEIGHT, format="rgb24"), label)
                    )
                if float(row["time"]) > start + seconds:
                    break
        return shots

    def looped(self, name: str, seconds: float) -> list[Shot]:
        shots = self.clip(name, own=False)
        return list(islice(cycle(shots + shots[::-1]), round(seconds * RATE)))

    def listeners(
        self, room: str, start: float, places: list[tuple[int, int]], own: bool = True
    ) -> Iterator[Shot]:
        """A lively seated man, keyed out of a studio lecture, at each left edge and height."""
        sitter = self.clip("lecture-studio", 30, 70)
        for index, (picture, label) in enumerate(self.clip(room, start, own=own)):
            for number, (left, height) in enumerate(places):
                place = _seat(
                    picture, sitter[index + 140 * number][0], left, HEIGHT, height, number
                )
                if isinstance(label, Box) and intersection(label, place) > label.area / 3:
                    label = "unscored"
            yield picture, label

    def lectern(self, room: str, left: int, bottom: int, height: int) -> Iterator[Shot]:
        """The same man as the presenter: half a body, small and on one spot, beyond an audience."""
        for (picture, _), (sitter, _) in zip(
            self.looped(room, 20), self.clip("lecture-studio", 100), strict=False
        ):
            picture = picture.copy()
            yield picture, _seat(picture, sitter, left, bottom, height, 0)

    def poster(self, number: int, shake: float, zoom: float) -> Iterator[Shot]:
        """A picture of somebody on the wall of an empty room, under a moving camera."""
        room = self.clip(("visits-a", "office-still")[number % 2], 0, 1)[0][0]
        figure = cv2.imread(str(self.shared / f"training/cutouts/{number:04}.webp"), -1)
        figure = cv2.resize(figure, None, fx=300 / len(figure), fy=300 / len(figure))
        place = room[70:370, 380 : 380 + figure.shape[1]]
        place[:] = np.where(figure[..., 3:] > 127, figure[..., 2::-1], 225)
        for time in np.arange(15 * RATE) / RATE:
            camera = cv2.getRotationMatrix2D(
                (480, 270), shake * np.sin(2.3 * time), 1.2 + zoom * time
            )
            camera[:, 2] += shake * np.array([50 * np.sin(0.9 * time), 12 * np.sin(3.1 * time)])
            yield (
                cv2.warpAffine(room, camera, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT),
                "absent",
            )

    def intercut(self, name: str, start: float, cutaways: list[list[Shot]]) -> Iterator[Shot]:
        lecture = iter(self.clip(name, start, 15 * (len(cutaways) + 1)))
        for cutaway in cutaways:
            yield from chain(islice(lecture, 15 * RATE), cutaway)
        yield from lecture

    def film(
        self, room: str, start: float, shown: str, screen: tuple[int, int, int, int]
    ) -> Iterator[Shot]:
        """Another speaker plays on the room's screen throughout."""
        left, top, width, height = screen
        for (picture, label), (other, _) in zip(self.clip(room, start), cycle(self.clip(shown))):
            picture[top : top + height, left : left + width] = cv2.resize(other, (width, height))
            yield picture, label

    def lights_down(self, name: str, start: float, after: float) -> Iterator[Shot]:
        """A projector's dim light, and the noise of the camera's gain."""
        random = np.random.default_rng(0)
        for index, (picture, label) in enumerate(self.clip(name, start, 80)):
            if index > after * RATE:
                dim = (0.6 * picture + 0.4 * picture.mean(axis=2, keepdims=True)) * [
                    0.2,
                    0.21,
                    0.26,
                ]
                picture = (dim + random.normal(6, 3, (HEIGHT, WIDTH, 1))).clip(0).astype(np.uint8)
            yield picture, label

    def frozen(self, name: str) -> Iterator[Shot]:
        shots = self.clip(name, 0, 40)
        yield from shots[: 15 * RATE]
        yield from [(shots[15 * RATE][0], "absent")] * (10 * RATE)
        yield from shots[25 * RATE :]

    def guests(self, *names: str) -> list[list[Shot]]:
        return [self.clip(name, 2, 6, own=False) for name in names]


def _seat(picture: Image, studio: Image, left: int, bottom: int, height: int, tint: int) -> Box:
    """Key the lecturer out of a frame of `lecture-studio`, into a picture."""
    figure = studio[250:528, 626:950]
    solid = cv2.medianBlur((figure.min(axis=2) < 245).astype(np.uint8), 9)
    solid[:150, :90] = 0
    size = height * 324 // 278, height
    tinted = cv2.resize(np.roll(figure, tint, axis=2), size) * 0.7
    seen = cv2.resize(solid, size) > 0
    picture[bottom - height : bottom, left : left + size[0]][seen] = tinted[seen]
    return Box(left, bottom - height, *size)


CASES: dict[str, tuple[str, Callable[[Footage], Iterator[Shot] | list[Shot]]]] = {
    "listener-stage": ("stage-wide", lambda f: f.listeners("stage-wide", 0, [(380, 260)])),
    "listeners-hall": ("hall", lambda f: f.listeners("hall-b", 100, [(0, 190), (660, 250)])),
    "listeners-board": ("hall", lambda f: f.listeners("hall-a", 100, [(0, 300), (700, 220)])),
    "listeners-office": ("office-still", lambda f: f.listeners("office-still", 25, [(560, 340)])),
    "listeners-only": (
        "hall",
        lambda f: f.listeners("visits-a", 149, [(0, 230), (330, 200), (660, 250)], own=False),
    ),
    "film-stage": (
        "stage-wide",
        lambda f: f.film("stage-wide", 5, "stage-dark-suit", (230, 50, 520, 300)),
    ),
    "lectern-students": ("students-only", lambda f: f.lectern("students-only", 330, 215, 110)),
    "students-long": ("students-only", lambda f: f.looped("students-only", 30)),
    "audience-long": ("audience-only", lambda f: f.looped("audience-only", 20)),
    "poster-handheld": ("posters", lambda f: f.poster(12, 1.0, 0)),
    "poster-pan": ("posters", lambda f: f.poster(33, 0.4, 0.01)),
    "poster-zoom": ("posters", lambda f: f.poster(58, 0, 0.03)),
    "audience-shots": (
        "lecture",
        lambda f: f.intercut(
            "lecture-board", 0, [f.looped("audience-only", 6), f.looped("students-only", 6)]
        ),
    ),
    "guests-physics": (
        "physics-many-cameras",
        lambda f: f.intercut(
            "physics-many-cameras",
            10,
            f.guests("stage-dark-suit", "blackboard-grey", "lecture-web"),
        ),
    ),
    "guests-stage": (
        "stage-wide",
        lambda f: f.intercut("stage-wide", 0, f.guests("flipchart-seated", "inset-then-slides")),
    ),
    "guests-lecture": (
        "lecture",
        lambda f: f.intercut(
            "lecture-web", 140, f.guests("physics-many-cameras", "two-on-stage", "stage-dark-suit")
        ),
    ),
    "lights-down": ("hall", lambda f: f.lights_down("hall-b", 0, 33)),
    "frozen": ("lecture", lambda f: f.frozen("lecture-board")),
}
"""By name: the source of the presenter or the room, and how the clip is made."""


def write(shots: Iterator[Shot] | list[Shot], stem: Path) -> None:
    with av.open(f"{stem}.mp4", "w") as video, Path(f"{stem}.csv").open("w") as file:
        stream = video.add_stream("libx264", RATE, {"crf": "27", "preset": "veryfast", "g": "50"})
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["frame", "time", "state", *"xywh"])
        for index, (picture, label) in enumerate(shots):
            if not index:
                stream.cctx.height, stream.cctx.width = picture.shape[:2]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            cells = (
                [label, *[""] * 4] if isinstance(label, str) else ["visible", *map(round, label)]
            )
            rows.writerow([index, f"{index / RATE:.3f}", *cells])
        video.mux(stream.encode())


def mirror(field: Path, out: Path) -> None:
    cases = json.loads((field / "cases.json").read_text())
    for name, case in cases.items():
        with av.open(field / case["video"]) as source, av.open(out / case["video"], "w") as video:
            old = source.streams.video[0]
            new = video.add_stream(
                "libx264", old.average_rate, {"crf": "28", "preset": "veryfast", "g": "45"}
            )
            new.width, new.height = old.width, old.height
            for frame in source.decode(old):
                flipped = cv2.flip(frame.to_ndarray(format="rgb24"), 1)
                video.mux(new.encode(av.VideoFrame.from_ndarray(flipped, format="rgb24")))
            video.mux(new.encode())
        for path in field.glob(f"{name}.*csv"):
            rows = _rows(path)
            for row in rows:
                row["x"] = row["x"] and f"{new.width - float(row['x']) - float(row['w']):g}"
            with (out / path.name).open("w") as file:
                table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
                table.writeheader()
                table.writerows(rows)
    (out / "cases.json").write_text(json.dumps(cases, indent=1))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--mirrored", action="store_true")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    if options.mirrored:
        mirror(options.shared / "bench" / "field", options.out)
        return
    for name, (_, make) in CASES.items():
        write(make(Footage(options.shared)), options.out / name)
    cases = {
        name: {"video": f"{name}.mp4", "group": "composites", "source": source}
        for name, (source, _) in CASES.items()
    }
    (options.out / "cases.json").write_text(json.dumps(cases, indent=1))


if __name__ == "__main__":
    main()
