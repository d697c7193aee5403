"""Times plain decoding, the Ultralytics peer and lectrack in one run: `make bench`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scenes import FPS, LONG_SCENES, SCENES, Scene
from lectrack import api
from lectrack.cli.console import guidance_from
from lectrack.evaluation.reid import score
from lectrack.formats.exports import load_track
from lectrack.settings import load_settings

LECTRACK = Path(sys.executable).with_name("lectrack")
CONTENDERS = ("decode", "yolo-1", "yolo-6", "track", "process", "stages")
PEER_FRAMES = 600
"""The peer costs the same throughout, so it is timed on this many of its frames, and scaled up."""
SHORT_SECONDS = 20
"""Up to this length, the peer's start-up counts, as lectrack's always does."""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The peak of the largest process."""
    printed: str


def run(*command: object, home: Path) -> Run:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        environment = {**os.environ, "LECTRACK_HOME": str(home)}
        child = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        printed = log.read()
    if status:
        sys.exit(f"{command} failed:\n{printed}")
    return Run(seconds, usage.ru_maxrss / 1024, printed)


def measure(scene: Scene, shared: Path, folder: Path, wanted: list[str], home: Path) -> None:
    clips = shared / "bench" / scene.folder
    video, target, out = scene.video(clips, folder), scene.target(clips), home / "track.csv"

    def peer(*arguments: object, scale: float = 1) -> Run:
        done = run(sys.executable, "-m", "benchmarks.peers", *arguments, home=home)
        if scene.seconds <= SHORT_SECONDS and "yolo" in arguments:
            return done
        return Run(float(done.printed.split()[-1]) * scale, done.megabytes, "")

    def show(name: str, done: Run, note: str = "") -> None:
        ratio = f"{done.seconds / plain.seconds:7.2f}× decoding" if plain else ""
        print(
            f"{scene.name:8}{name:9}{done.seconds:8.1f} s"
            f"{ratio}"
            f"{scene.seconds / done.seconds:7.1f}× real time{done.megabytes:6.0f} MB  {note}",
            flush=True,
        )

    model = shared / "models" / "yolov5n-person.onnx"
    if plain := peer("decode", video) if "decode" in wanted else None:
        show("decode", plain)
    for stride in (it for it in (1, 6) if f"yolo-{it}" in wanted):
        frames = min(scene.seconds * FPS, PEER_FRAMES * stride)
        scale = scene.seconds * FPS / frames
        show(f"yolo-{stride}", peer("yolo", video, model, stride, frames, scale=scale))
    if "track" in wanted:
        done = run(LECTRACK, "track", video, *target, "--out", out, home=home)
        track = load_track(out)
        found = score(track, scene.truth(clips, track))
        show("track", done, f"ET {found.et}  ED {found.ed:.2f} s  TD {found.td:.2f} s")
    if "process" in wanted:
        show("process", run(LECTRACK, "process", video, *target, home=home))
    if "stages" in wanted:
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as apart:
            print(f"{scene.name:8}stages   {apart.submit(stages, video, target).result()}")


def stages(video: Path, target: list[str]) -> str:
    """The seconds of each kind of step, through the Python API."""
    guidance = guidance_from(target[1], float(target[3])) if target else guidance_from(None, None)
    seconds: Counter[str] = Counter()
    with api.open_session(video, load_settings(), guidance) as session:
        while step := session.next_step:
            started = time.perf_counter()
            session.run_step()
            seconds[step] += time.perf_counter() - started
    return ", ".join(f"{step} {total:.1f} s" for step, total in seconds.items())


def main() -> None:
    scenes = {scene.name: scene for scene in SCENES + LONG_SCENES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", choices=scenes, default=[s.name for s in SCENES])
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="clips and models")
    parser.add_argument(
        "--videos", type=Path, default=Path("build/bench"), help="kept for next time"
    )
    options = parser.parse_args()
    if not (options.shared / "bench").is_dir():
        sys.exit(f"the benchmark's clips are not in {options.shared}; see docs/benchmarks.md")
    options.videos.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        warm = scenes["20s"].video(options.shared / "bench" / "clips", options.videos)
        run(LECTRACK, "track", warm, "--out", home / "track.csv", home=home)
        helped = min(run(LECTRACK, "--help", home=home).seconds for _ in range(3))
        print(f"lectrack --help: {helped:.2f} s")
        for name in options.scenes:
            measure(scenes[name], options.shared, options.videos, options.only, home)


if __name__ == "__main__":
    main()
