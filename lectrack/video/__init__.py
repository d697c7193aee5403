"""Reading recordings: frames, exact timestamps and cuts."""

from pathlib import Path
from typing import Literal

from lectrack.video.base import Video


def open_video(path: Path, decoder: Literal["pyav", "decord"] = "pyav") -> Video:
    """Open a recording, or raise `VideoError`. Close it with `contextlib.closing`."""
    if decoder == "decord":
        from lectrack.video.decord_reader import DecordVideo

        return DecordVideo(Path(path))
    from lectrack.video.pyav import PyAVVideo

    return PyAVVideo(Path(path))
