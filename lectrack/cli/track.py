"""Tracking one video, with no catalog and no server."""

from pathlib import Path
from typing import Annotated

import typer

from lectrack.cli.options import (
    Config,
    Detector,
    EveryFrame,
    Presenters,
    TargetBox,
    TargetTime,
    Trsm,
    TrTrack,
    online_method,
)
from lectrack.errors import InputError

app = typer.Typer()


@app.command()
def track(
    video: Annotated[Path, typer.Argument(help="A recording.")],
    box: TargetBox = None,
    at: TargetTime = None,
    presenters: Presenters = None,
    every_frame: EveryFrame = None,
    trsm: Trsm = False,
    trtrack: TrTrack = False,
    detector: Detector = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The track, in the format of its extension. Default: NAME.track.csv."),
    ] = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Also write an MP4 with the box drawn on.")
    ] = None,
    decoder: Annotated[str | None, typer.Option(help="pyav, nvdec or decord.")] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda or cuda:N.")] = None,
    config: Config = None,
) -> None:
    """Track the teacher through one video."""
    from lectrack import api
    from lectrack.cli.console import guidance_from, print_summary, progress_bar
    from lectrack.formats.exports import export_for, save_track
    from lectrack.settings import load_settings

    settings = load_settings(
        config,
        presenters=presenters,
        every_frame=every_frame,
        detector=detector,
        decoder=decoder,
        device=device,
    )
    guidance, online = guidance_from(box, at), online_method(trsm, trtrack)
    out = out or Path(f"{video.stem}.track.csv")
    export_for(out)
    for path in filter(None, (out, overlay)):
        _check_target(path, video)
    with progress_bar(video.name) as progress:
        trajectory = api.track(
            video, guidance=guidance, settings=settings, progress=progress, online=online
        )
    save_track(trajectory, out, video.name)
    print_summary(trajectory)
    print(f"Track: {out}")
    if overlay:
        from lectrack.rendering.videos import write_overlay

        with progress_bar(overlay.name) as progress:
            write_overlay(video, trajectory, overlay, progress)
        print(f"Overlay: {overlay}")


def _check_target(path: Path, video: Path) -> None:
    """Refuse now what would fail, or destroy the recording, after the long work."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and video.exists() and path.samefile(video):
        raise InputError(f"will not write over the recording {video}")
