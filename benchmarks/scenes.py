"""The videos of the speed benchmark, made once from the labelled clips with the ffmpeg program."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lectrack.formats.labels import Truth
from lectrack.formats.track_csv import read_track
from lectrack.formats.truth import read_truth
from lectrack.trajectory import Trajectory

FPS = 30


@dataclass(frozen=True)
class Scene:
    name: str
    clip: str
    height: int
    seconds: int
    """The clip is repeated, or cut short, to last this long."""
    frozen_from: float | None = None
    """The picture stands still, but for sensor noise, from this time on."""
    camera: bool = True
    """If not, there is no sensor noise, and the encoder takes only the bits that it needs."""
    encoded: bool = True
    """If not, the clip's own stream is repeated."""
    folder: str = "clips"

    def video(self, clips: Path, folder: Path) -> Path:
        """As a lecture-capture box writes it: H.264 at 4 Mbit/s for 1080p, a key frame each 2 s."""
        out = folder / f"{self.name}.mp4"
        once = folder / f"{self.clip}-{self.height}-{min(self.seconds, 600)}-{self.frozen_from}.mp4"
        source = clips / f"{self.clip}.mp4"
        filters = f"scale=-2:{self.height},fps={FPS}" + ",noise=alls=4:allf=t" * self.camera
        if self.frozen_from:
            filters = f"trim=end={self.frozen_from},tpad=stop=-1:stop_mode=clone,{filters}"
        if self.encoded:
            _ffmpeg(
                once,
                *("-i", source, "-an", "-vf", filters, "-t", min(self.seconds, 600)),
                *("-c:v", "libx264", "-preset", "veryfast", "-g", 2 * FPS),
                *("-b:v", round(4e6 * (self.height / 1080) ** 2)) * self.camera,
            )
            source = once
        _ffmpeg(out, "-stream_loop", -1, "-i", source, "-t", self.seconds, "-c", "copy")
        return out

    def target(self, clips: Path) -> list[str]:
        """The options that name whom to track, where the benchmark gives them."""
        case = json.loads((clips / "cases.json").read_text())[self.clip]
        if case["group"] != "lookalike":
            return []
        box = np.array(case["box"].split(","), float) * self._scale(clips)
        return ["--box", ",".join(map(str, box)), "--at", str(case["at"])]

    def truth(self, clips: Path, track: Trajectory) -> Truth:
        """The clip's labels, on the frames of the made video."""
        path = clips / f"{self.clip}.csv"
        source = read_track(path)
        labels = read_truth(path, source)
        period = round(source.duration * FPS) / FPS
        times = np.minimum(track.time, self.frozen_from) if self.frozen_from else track.time
        rows = np.searchsorted(source.time, (times + 0.5 / FPS) % period, side="right") - 1
        return Truth(labels.xywh[rows] * self._scale(clips), labels.labelled[rows])

    def _scale(self, clips: Path) -> float:
        import av

        with av.open(clips / f"{self.clip}.mp4") as container:
            return self.height / container.streams.video[0].cctx.height


SCENES = (
    Scene("hall", "hall-a", 1080, 600),
    Scene("visits", "hall-c", 1080, 673),
    Scene("slides", "slides-pen", 1080, 1164, camera=False),
    Scene("fades", "lecture-fades", 540, 1260, encoded=False),
    Scene("inset", "inset-then-slides", 1080, 180, camera=False, folder="field"),
    Scene("seats", "auditorium-from-stage", 1080, 36, folder="field"),
    Scene("cuts", "lecture-cuts", 1080, 600),
    Scene("crowd", "plaza-b", 1080, 74),
    Scene("absence", "hall-a", 1080, 180, frozen_from=54.5),
    Scene("540p", "lecture-board", 540, 165),
    Scene("4k", "hall-a", 2160, 60),
    Scene("20s", "hall-a", 1080, 20),
)
LONG_SCENES = (Scene("12min", "hall-a", 1080, 720), Scene("2h", "hall-a", 1080, 7200))


def _ffmpeg(out: Path, *arguments: object) -> None:
    if not out.exists():
        draft = out.with_suffix(".draft.mp4")
        subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments), draft], check=True)
        draft.replace(out)
