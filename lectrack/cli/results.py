"""Commands that read one lecture's result, and the dashboard."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lectrack.cli.options import Config, Presenter
from lectrack.cli.tables import (
    VIDEO_HELP,
    Masked,
    Out,
    Output,
    open_library,
    output,
    table_format,
    write_table,
)
from lectrack.errors import InputError

app = typer.Typer()

Video = Annotated[str, typer.Argument(help=VIDEO_HELP)]


@app.command()
def query(
    video: Video,
    start: Annotated[float, typer.Option("--from", metavar="SECONDS", help="Start here.")] = 0,
    end: Annotated[
        float | None, typer.Option("--to", metavar="SECONDS", help="Stop before this.")
    ] = None,
    every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Resample at this interval.")
    ] = None,
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Only the position at this time.")
    ] = None,
    positions: Annotated[
        bool, typer.Option("--positions", help="Add where the feet are, in metres and zones too.")
    ] = False,
    presenter: Presenter = None,
    format: Output = None,
    out: Out = None,
    config: Config = None,
) -> None:
    """Print where the teacher is: on every frame, over a range, or at one time."""
    from lectrack.formats.track_csv import write_track

    if at is not None and (start or end is not None or every is not None):
        raise InputError("--at cannot be combined with --from, --to or --every")
    format = table_format(format, out)
    with open_library(config) as library:
        lecture = library.lecture(video).presenter(presenter)
        library.record("exported", "the track", lecture)
        if at is not None:
            write_table(
                lecture.positions(at, every=1, limit=len(lecture.track.presenters)), format, out
            )
        elif format == "csv" and (start, end, every, positions) == (0, None, None, False):
            with output(out) as stream:  # The very file that `track` writes, and quicker.
                write_track(lecture.track, stream)
        else:
            rows = lecture.positions if positions else lecture.trajectory
            write_table(rows(start, end, every), format, out)


@app.command()
def export(
    video: Video,
    format: Annotated[
        str | None,
        typer.Option(
            help="csv, parquet, mot, cvat, vtt, trackhd, cutmarks; or a video: reframed, overlay. "
            "By default what --out ends in, or else csv."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The file to write. By default named after the video.")
    ] = None,
    presenter: Presenter = None,
    start: Annotated[
        float | None, typer.Option("--from", metavar="SECONDS", help="Start here.")
    ] = None,
    end: Annotated[
        float | None, typer.Option("--to", metavar="SECONDS", help="Stop before this.")
    ] = None,
    trim: Annotated[
        bool, typer.Option("--trim", help="Only the class, without the dead time at its ends.")
    ] = False,
    size: Annotated[str | None, typer.Option(help="reframed: such as 1280x720, or 720p.")] = None,
    aspect: Annotated[str | None, typer.Option(help="reframed: such as 9:16.")] = None,
    zoom: Annotated[float | None, typer.Option(help="reframed: the closest magnification.")] = None,
    pseudonyms: Masked = False,
    config: Config = None,
) -> None:
    """Save a track for another tool, or make a video that follows the teacher."""
    from lectrack.cli.console import progress_bar
    from lectrack.formats.exports import EXPORTS, VIDEOS, export_for
    from lectrack.ingest.files import local_footage, members_of
    from lectrack.jobs.exporting import file_stem, suffix_of
    from lectrack.queries import Library
    from lectrack.rendering.export import Exporter
    from lectrack.settings import load_settings

    if format not in (None, *EXPORTS, *VIDEOS):
        raise InputError(f"--format: choose from {', '.join((*EXPORTS, *VIDEOS))}")
    if not format and out and out.suffix.lower() == ".mp4" and not out.is_dir():
        format = "reframed"
    elif not format:
        chosen = EXPORTS["csv"] if out is None or out.is_dir() else export_for(out)
        format = next(name for name, export in EXPORTS.items() if export is chosen)
    if (size or aspect or zoom) and format != "reframed":
        raise InputError("--size, --aspect and --zoom go with --format reframed")
    framing = {"reframe_size": size, "reframe_aspect": aspect, "reframe_zoom": zoom}
    settings = load_settings(config, export_trim=trim, **framing)
    with Library(settings) as library:
        lecture = library.lecture(video)
        lecture = (lecture.pseudonymised() if pseudonyms else lecture).presenter(presenter)
        if out is None or out.is_dir():
            out = (out or Path()) / (file_stem(lecture.video) + suffix_of(format))
        if any(str(out.resolve()) == member["uri"] for member in members_of(lecture.video)):
            raise InputError(f"{out}: is the recording itself; choose another name")
        footage = partial(local_footage, lecture.archive, lecture.video)
        with progress_bar(out.name) as progress:
            exporter = Exporter(lecture.track, lecture.video.name, footage, settings, start, end)
            exporter.write(format, out, progress)
        library.record("exported", format, lecture)
    print(f"Wrote {out}", file=sys.stderr)


@app.command()
def serve(
    port: Annotated[int | None, typer.Option(help="8470 unless set otherwise.")] = None,
    host: Annotated[
        str | None, typer.Option(help="127.0.0.1; any other needs a password or sign-in.")
    ] = None,
    config: Config = None,
) -> None:
    """Run the dashboard and the HTTP API."""
    from lectrack.settings import load_settings
    from lectrack.web.server import run

    run(load_settings(config, web_host=host, web_port=port))
