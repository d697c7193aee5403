"""Reads tracking and detection data sets in their own layouts."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import yaml

from lectrack.errors import InputError
from lectrack.formats.box_list import read_box_list
from lectrack.formats.mot import read_mot_rows
from lectrack.formats.tables import Table
from lectrack.geometry import Box, Floats, Image, intersection
from lectrack.video import open_video

PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
VIDEOS = (".mp4", ".mkv", ".mov", ".avi", ".webm")
OTB_SKIPPED = {"David": 299}
"""Frames before the first box. Other OTB sequences with spare frames have them at the end."""
GOT_RATE = 10.0
MOT_COLUMNS = 6
"""A file of boxes with at least this many columns has a frame and an identity before each."""
CLEAR_SHARE = 0.7
"""MOT's boxes go on behind other people. Somebody of whom less shows counts as absent."""


@dataclass(frozen=True)
class Track:
    """One target, in a video, in a folder of numbered frames, or in a single photograph."""

    name: str
    source: Path
    boxes: Floats
    """A row for each frame, NaN where the target is absent. A test set gives only the first."""
    others: Sequence[Floats] = ()
    """For each frame the other people, where the data set has their boxes."""
    skipped: int = 0
    rate: float = 30.0
    """Frames a second, for a folder of frames."""

    @property
    def is_video(self) -> bool:
        return self.source.suffix.lower() in VIDEOS

    def picture(self, index: int) -> Path:
        if self.source.suffix.lower() in PICTURES:
            return self.source
        pictures = _numbered(self.source)
        if index + self.skipped >= len(pictures):
            raise InputError(f"{self.source} has {len(pictures)} frames, too few for its boxes")
        return pictures[index + self.skipped]

    def images(self) -> Iterator[Image]:
        count = len(self.boxes) if len(self.boxes) > 1 else None
        if self.is_video:
            with closing(open_video(self.source)) as video:
                frames = video.frames(self.skipped, count and self.skipped + count)
                yield from (frame.rgb() for frame in frames)
        else:
            for index in range(count or max(len(_numbered(self.source)), 1)):
                yield read_image(self.picture(index))


def read_image(path: Path) -> Image:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if image is None:
        raise InputError(f"{path} is not a picture")
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), np.uint8)


def evaluation_tracks(root: Path) -> list[Track]:
    """LaSOT's test set, GOT-10k's val, TrackingNet's TEST, or else every sequence in `root`."""
    folder = next((root / part for part in ("val", "TEST") if (root / part).is_dir()), root)
    tracks = [*_sequences(folder, held_out=True), *_trackingnet(folder), *_videos(folder)]
    if not tracks:
        raise InputError(
            f"found no sequences in {root}: expected the layout of OTB, LaSOT, GOT-10k or "
            "TrackingNet, or NAME.mp4 beside NAME.txt"
        )
    return tracks


def training_tracks(root: Path) -> list[Track]:
    """The training part of LaSOT, GOT-10k, TrackingNet, COCO or a YOLO data set, or videos."""
    folder = root / "train" if (root / "train" / "list.txt").is_file() else root
    chunks = [track for chunk in sorted(root.glob("TRAIN_*")) for track in _trackingnet(chunk)]
    return [
        *_sequences(folder, held_out=False),
        *(chunks or _trackingnet(root)),
        *_coco(root),
        *_yolo(root),
        *(track for part in (root, root / "tracks") for track in _videos(part)),
    ]


def yolo_split(root: Path, *names: str) -> Path | None:
    """The folder of a YOLO data set's pictures for one split, in either common order."""
    patterns = [form.format(name) for name in names for form in ("images/{}", "{}/images")]
    return next((p for pattern in patterns for p in _shallow(root, pattern, 1)), None)


def person_class(root: Path) -> int:
    """The class named person in a YOLO data set's `data.yaml`. With no names to go by, it is 0."""
    for path in _shallow(root, "data.yaml", 1)[:1]:
        try:
            names = yaml.safe_load(path.read_bytes())["names"]
            numbered = names if isinstance(names, dict) else dict(enumerate(names))
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise InputError(f"{path} does not list the `names` of its classes") from error
        people = [index for index, name in numbered.items() if str(name).lower() == "person"]
        if len(numbered) > 1 and not people:
            raise InputError(f"{path} has no class named person")
        return int(people[0]) if people else 0
    return 0


def read_numbers(path: Path, columns: int) -> Floats:
    """The first columns of a file with no header."""
    names = [str(column + 1) for column in range(columns)]
    numbers = Table(path).columns(names).numbers
    return np.stack([numbers[name] for name in names], 1)


def _read_boxes(path: Path) -> Floats:
    return read_box_list(Table(path)).xywh


def _is_blank(path: Path) -> bool:
    return not path.read_bytes().strip()


def _shallow(root: Path, pattern: str, depth: int) -> list[Path]:
    """The matches at the first level that has any, so that no folder of frames is listed."""
    for level in range(depth + 1):
        if found := sorted(root.glob("*/" * level + pattern)):
            return found
    return []


def _sequences(root: Path, held_out: bool) -> Iterator[Track]:
    """OTB, LaSOT and GOT-10k: a folder for each sequence, with its frames there or in `img`."""
    listing = root / "testing_set.txt"
    tested = set(listing.read_text("utf-8-sig").split()) if listing.is_file() else None
    for truth in _shallow(root, "groundtruth*.txt", 2):
        folder = truth.parent
        if tested is not None and (folder.name in tested) != held_out:
            continue
        if _is_blank(truth):  # OTB's Human4 has one such beside its real file.
            continue
        boxes = _read_boxes(truth)
        name = folder.name + "".join(truth.suffixes[:-1])
        if (folder / "img").is_dir():
            yield Track(name, folder / "img", boxes, skipped=OTB_SKIPPED.get(name, 0))
        else:
            yield Track(name, folder, boxes, rate=GOT_RATE)


def _trackingnet(chunk: Path) -> Iterator[Track]:
    for truth in sorted(chunk.glob("anno/*.txt")):
        yield Track(truth.stem, chunk / "frames" / truth.stem, _read_boxes(truth))


def _videos(root: Path) -> Iterator[Track]:
    for video in sorted(root.glob("*.*")):
        if video.suffix.lower() in VIDEOS and (truth := video.with_suffix(".txt")).is_file():
            if len((table := Table(truth)).names) < MOT_COLUMNS:
                yield Track(video.stem, video, read_box_list(table).xywh)
            else:
                yield from _mot(video, table)


def _mot(video: Path, table: Table) -> Iterator[Track]:
    """Each person of a video, from the first frame that shows them clearly to the last."""
    with closing(open_video(video)) as opened:
        width, height, count = opened.info.width, opened.info.height, len(opened.info.times)
    rows = read_mot_rows(table, count)
    frames, people, whole, counted = (it[~np.isnan(rows.xywh[:, 0])] for it in rows)
    boxes = np.reshape([Box.of(box).clipped(width, height) for box in whole], (-1, 4))
    feet = whole[:, 1] + whole[:, 3]
    on_frame = [np.flatnonzero(frames == frame) for frame in range(count)]
    covered = [
        intersection(box, boxes[on_frame[frame][feet[on_frame[frame]] > foot]]).sum()
        for box, frame, foot in zip(boxes, frames, feet, strict=True)
    ]
    clear = (counted > 0) & (boxes[:, 2:].prod(1) - covered > CLEAR_SHARE * whole[:, 2:].prod(1))
    for person in np.unique(people[clear]):
        own = clear & (people == person)
        first, stop = int(frames[own].min()), int(frames[own].max()) + 1
        shown = np.full((stop - first, 4), np.nan)
        shown[frames[own] - first] = boxes[own]
        if len(shown) > 1:
            others = [boxes[here[people[here] != person]] for here in on_frame[first:stop]]
            yield Track(f"{video.stem}-{person:.0f}", video, shown, others, skipped=first)


def _coco(root: Path) -> Iterator[Track]:
    """The people of the latest `instances_train*.json`."""
    for path in sorted(root.glob("annotations/instances_train*.json"))[-1:]:
        split = path.stem.removeprefix("instances_")
        folder = root / split if (root / split).is_dir() else root / "images" / split
        boxes = defaultdict(list)
        try:
            data = json.loads(path.read_bytes())
            people = {kind["id"] for kind in data["categories"] if kind["name"] == "person"}
            files = {image["id"]: folder / image["file_name"] for image in data["images"]}
            for note in data["annotations"]:
                if note["category_id"] in people and not note.get("iscrowd"):
                    boxes[files[note["image_id"]]].append(note["bbox"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is not a file of COCO annotations: {error!r}") from error
        for picture, rows in boxes.items():
            yield from _photograph(picture, np.array(rows, float))


def _yolo(root: Path) -> Iterator[Track]:
    folder = yolo_split(root, "train")
    if folder is None:
        return
    labels = (
        folder.parent / "labels" if folder.name == "images" else folder.parents[1] / "labels/train"
    )
    person = person_class(root)
    for picture in _numbered(folder):
        if (path := labels / f"{picture.stem}.txt").is_file() and not _is_blank(path):
            if len(Table(path).names) != 5:
                raise InputError(f"{path}: expected class, x, y, width and height on each line")
            rows = read_numbers(path, 5)
            with PIL.Image.open(picture) as opened:
                boxes = rows[rows[:, 0] == person, 1:] * (opened.size * 2)
            boxes[:, :2] -= boxes[:, 2:] / 2
            yield from _photograph(picture, boxes)


def _photograph(picture: Path, boxes: Floats) -> Iterator[Track]:
    for index, box in enumerate(boxes):
        yield Track(picture.stem, picture, box[None], [np.delete(boxes, index, 0)])


@lru_cache(maxsize=256)
def _numbered(folder: Path) -> list[Path]:
    """The pictures in a folder, with 10.jpg after 9.jpg."""
    pictures = (p for p in folder.glob("[!.]*") if p.suffix.lower() in PICTURES)
    return sorted(pictures, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(12), p.name))
