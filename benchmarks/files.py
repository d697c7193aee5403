"""Time reading, scoring, exports and rendering: python benchmarks/files.py [VIDEO]

Prints Markdown tables of CPU time, and for videos also of wall time. Without a video, the demo's
lecture is used. It needs the ffmpeg program.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import av
import numpy as np

from lectrack.demo.lecture import make_lecture
from lectrack.evaluation.reid import score
from lectrack.formats.exports import EXPORTS, load_track, save_track
from lectrack.formats.truth import read_truth
from lectrack.geometry import Floats
from lectrack.rendering.preview import needs_preview, write_preview
from lectrack.rendering.stills import still
from lectrack.rendering.videos import reframing, write_overlay, write_reframed
from lectrack.settings.exports import ExportSettings
from lectrack.trajectory import State, Trajectory
from lectrack.video import open_video

LENGTHS_S = {"1 minute": 60, "2 hours": 7200, "24 hours": 86_400}


def cpu_seconds(work: Callable[[], object]) -> float:
    started = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - started


def walk(times: Floats, width: int, height: int) -> Trajectory:
    """A teacher who paces about, and is away for ten seconds of every hundred."""
    away = times % 100 >= 90
    x = 0.45 + 0.3 * np.sin(times / 7)
    xywh = np.column_stack(np.broadcast_arrays(x, 0.35, 0.1, 0.5)) * ([width, height] * 2)
    xywh[away] = np.nan
    state, shot = np.where(away, State.OUT_OF_VIEW, State.OBSERVED), np.zeros(len(times), int)
    return Trajectory(
        width, height, times, state, xywh, np.where(away, np.nan, 0.9), shot, shot > 0
    )


def score_files(track_path: Path, truth_path: Path) -> None:
    track = load_track(track_path)
    score(track, read_truth(truth_path, track))


def time_tracks(folder: Path) -> None:
    tracks = [walk(np.arange(seconds * 30) / 30, 1920, 1080) for seconds in LENGTHS_S.values()]
    print(f"| Seconds, at 30 frames a second | {' | '.join(LENGTHS_S)} |\n|---|---|---|---|")

    def row(title: str, work: Callable[[int], object]) -> None:
        seconds = [cpu_seconds(partial(work, n)) for n in range(len(tracks))]
        print(f"| {title} | {' | '.join(f'{each:.2f}' for each in seconds)} |", flush=True)

    def path(n: int, name: str) -> Path:
        return folder / f"{n}{EXPORTS[name].suffix}"

    for name, export in EXPORTS.items():
        row(f"Export {export.title}", lambda n, name=name: save_track(tracks[n], path(n, name)))
    for track, truth in (("csv", "csv"), ("parquet", "mot"), ("parquet", "cvat")):
        title = f"Score {EXPORTS[track].title} against {EXPORTS[truth].title}"
        row(title, lambda n, a=track, b=truth: score_files(path(n, a), path(n, b)))


def decode_plainly(video: Path) -> None:
    with av.open(str(video)) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def skim(video: Path, interval: float) -> None:
    with closing(open_video(video)) as source:
        for frame in source.skim(0, len(source.info.times), interval):
            frame.grey(480)


def transcode(video: Path, size: tuple[int, int], out: Path) -> None:
    """With the reframed video's encoder and settings."""
    options = "-preset veryfast -crf 22 -bf 0 -g 61 -vf scale={}:{}".format(*size).split()
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", video, *options, out], check=True)


def time_video(video: Path, out: Path) -> None:
    with closing(open_video(video)) as source:
        track = walk(source.info.times, source.info.width, source.info.height)
    size, _ = reframing(track, ExportSettings.model_construct())
    subject = f"{track.duration:.0f} s of {track.width}x{track.height}"
    print(f"\n| {subject} | CPU seconds | Wall seconds |\n|---|---|---|")
    for title, work in {
        "Decode every frame with plain PyAV": partial(decode_plainly, video),
        "Open": lambda: open_video(video).close(),
        "Open and skim at 0.2 s": partial(skim, video, 0.2),
        "Open and skim at 2 s": partial(skim, video, 2),
        "One still": partial(still, video, track.duration / 2, 320),
        "Tell whether a browser can play it": partial(needs_preview, video),
        "Preview, by copying the pictures": partial(write_preview, video, out, intact=True),
        "Preview, by encoding": partial(write_preview, video, out),
        "Reframed video": partial(write_reframed, video, track, out),
        "FFmpeg, to the same {}x{}".format(*size): partial(transcode, video, size, out),
        "Overlay video": partial(write_overlay, video, track, out),
    }.items():
        started, cpu = time.perf_counter(), cpu_seconds(work)
        print(f"| {title} | {cpu:.2f} | {time.perf_counter() - started:.2f} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        time_tracks(folder)
        video = Path(sys.argv[1]) if sys.argv[1:] else make_lecture(folder / "lecture.mp4").video
        time_video(video, folder / "out.mp4")


if __name__ == "__main__":
    main()
