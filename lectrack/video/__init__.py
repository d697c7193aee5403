"""Reading recordings: frames, exact timestamps and cuts."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from lectrack.video.base import Video
from lectrack.video.footage import View

Decoder = Literal["pyav", "nvdec", "decord"]


def open_video(path: Path, decoder: Decoder = "pyav", stream: int | None = None) -> Video:
    """Open a recording, or raise `VideoError`. Close it with `contextlib.closing`."""
    if decoder == "decord" and stream is None:  # decord reads only the main stream.
        from lectrack.video.decord_reader import DecordVideo

        return DecordVideo(Path(path))
    from lectrack.video.pyav import PyAVVideo

    return PyAVVideo(Path(path), stream, skim_on_card=decoder == "nvdec")


def open_view(view: View, decoder: Decoder = "pyav", stream: int | None = None) -> Video:
    """All of a view's parts, as one video."""
    if len(view.parts) > 1:
        from lectrack.video.joined import JoinedVideo

        video: Video = JoinedVideo(view.parts, lambda path: open_video(path, decoder, stream))
    else:
        video = open_video(view.parts[0].path, decoder, stream)
    origin = video.info.origin
    offset = origin.offset + (len(view.parts) == 1 and (view.parts[0].start or 0))
    video.info = replace(video.info, origin=origin._replace(view=view.name, offset=offset))
    return video
