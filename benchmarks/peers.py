"""What lectrack is timed against: `python -m benchmarks.peers decode|yolo VIDEO ...`.

Each prints the seconds of its work alone, with start-up left out.
"""

import sys
import tempfile
import time
from itertools import islice
from pathlib import Path


def decode(video: str) -> float:
    """Every frame through PyAV, with threads on."""
    import av

    started = time.perf_counter()
    with av.open(video) as container:
        stream = container.streams.video[0]
        stream.cctx.thread_type = "AUTO"
        for _ in container.decode(stream):
            pass
    return time.perf_counter() - started


def yolo(video: str, model: str, stride: str, frames: str) -> float:
    """Ultralytics' `track` with ByteTrack on every `stride`-th of the first `frames` frames."""
    from lectrack.models.yolo import import_ultralytics

    with tempfile.TemporaryDirectory() as scratch:
        results = (
            import_ultralytics(Path(scratch))
            .YOLO(model, task="detect")
            .track(
                video, stream=True, vid_stride=int(stride), tracker="bytetrack.yaml", verbose=False
            )
        )
        next(results)
        started = time.perf_counter()
        for _ in islice(results, int(frames) // int(stride)):
            pass
        return time.perf_counter() - started


if __name__ == "__main__":
    print({"decode": decode, "yolo": yolo}[sys.argv[1]](*sys.argv[2:]))
