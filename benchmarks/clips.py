"""Labelled clips with their scans, which are kept so that the later stages can be run often."""

import json
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lectrack import api
from lectrack.cli.console import guidance_from
from lectrack.formats.labels import Truth
from lectrack.formats.track_csv import read_track
from lectrack.formats.truth import read_truth
from lectrack.geometry import Ints, iou
from lectrack.guidance import Guidance
from lectrack.settings import load_settings
from lectrack.tracking.identity.segments import Segment, split
from lectrack.tracking.scan.scanner import Scan
from lectrack.tracking.steps import Step
from lectrack.video.base import VideoInfo

SOMEBODY_ELSE, UNCLEAR = 0, -1
HALL_LAYOUTS = ("side-by-side", "pillarbox", "two-cameras", "film", "far", "dark")


@dataclass
class Clip:
    folder: Path
    name: str
    case: dict
    cache: Path

    @property
    def video(self) -> Path:
        return self.folder / self.case["video"]

    @property
    def guidance(self) -> Guidance:
        told = self.case.get("told", self.case["group"] == "lookalike")
        return guidance_from(self.case["box"], self.case["at"]) if told else Guidance()

    @property
    def source(self) -> str:
        """Clips that share a room share a source."""
        match self.case["group"]:
            case "classroom" | "lookalike" if self.name != "lecture-studio":
                return self.name.split("-")[0]
            case "excerpts":  # They do not name their clip, but only the hall has students.
                return "hall" if len(self.scanned[0].tracklets) > 4 else "lecture"
            case "layouts":
                return "hall" if self.name in HALL_LAYOUTS else "lecture"
        return (
            "lecture"
            if self.name in ("board-writing", "in-turns")
            else self.case.get("source", self.name)
        )

    @cached_property
    def scanned(self) -> tuple[Scan, VideoInfo]:
        kept = self.cache / f"{self.folder.name}.{self.name}.pk"
        if not kept.exists():
            with api.open_session(self.video, load_settings(), Guidance()) as session:
                while session.next_step is not Step.IDENTIFY:
                    session.run_step()
                self.cache.mkdir(parents=True, exist_ok=True)
                kept.write_bytes(pickle.dumps((session.scan, session.video.info)))
        return pickle.loads(kept.read_bytes())

    @cached_property
    def segments(self) -> list[Segment]:
        scan, _ = self.scanned
        return split(scan.tracklets, scan.timeline)

    @cached_property
    def truths(self) -> list[Truth]:
        """One for each presenter."""
        suffixes = ["", *(f".{n + 1}" for n in range(1, self.case.get("presenters", 1)))]
        paths = [self.folder / f"{self.name}{suffix}.csv" for suffix in suffixes]
        return [read_truth(path, read_track(path)) for path in paths]

    @cached_property
    def labels(self) -> Ints:
        """For each segment, the number of its presenter, SOMEBODY_ELSE or UNCLEAR."""
        labels, width = np.full(len(self.segments), UNCLEAR), self.scanned[1].width
        for index, segment in enumerate(self.segments):
            frames = [point.frame for point in segment.points]
            boxes = np.array([point.box for point in segment.points]) * width
            overlaps = [iou(boxes, t.xywh[frames])[t.labelled[frames]] for t in self.truths]
            if all(len(it) and np.mean(it > 0.15) < 0.15 for it in overlaps):
                labels[index] = SOMEBODY_ELSE
            for number, it in enumerate(overlaps, 1):
                if len(it) and np.mean(it > 0.35) > 0.8:
                    labels[index] = number
        return labels


def clips_in(folders: list[Path], cache: Path) -> Iterator[Clip]:
    for folder in folders:
        for name, case in json.loads((folder / "cases.json").read_text()).items():
            yield Clip(folder, name, case, cache)
