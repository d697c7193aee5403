"""Commands that read results: queries, exports and the dashboard."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, Literal, cast

import typer

from lectrack.cli.options import Config, Presenter
from lectrack.errors import InputError

if TYPE_CHECKING:
    from lectrack.queries import Library, Table
    from lectrack.queries.table import Format

app = typer.Typer()

VIDEO_HELP = "A video's id, file name or path."
Video = Annotated[str, typer.Argument(help=VIDEO_HELP)]
Output = Annotated[
    Literal["table", "csv", "json", "parquet"] | None,
    typer.Option("--format", help="By default what --out ends in, or else a table."),
]
Out = Annotated[Path | None, typer.Option(help="Write to this file.")]


class Report(StrEnum):
    VIDEOS = "videos"
    SUMMARY = "summary"
    TRENDS = "trends"
    ABSENCES = "absences"
    ZONES = "zones"
    MOVES = "moves"
    HEAT = "heat"
    ACCURACY = "accuracy"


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
    format = _format(format, out)
    with _library(config) as library:
        lecture = library.lecture(video).presenter(presenter)
        if at is not None:
            _write(lecture.positions(at, every=1, limit=len(lecture.track.presenters)), format, out)
        elif format == "csv" and (start, end, every, positions) == (0, None, None, False):
            with _output(out) as stream:  # The very file that `track` writes, and quicker.
                write_track(lecture.track, stream)
        else:
            rows = lecture.positions if positions else lecture.trajectory
            _write(rows(start, end, every), format, out)


@app.command()
def report(
    what: Annotated[Report, typer.Argument(help="What to list.")] = Report.VIDEOS,
    video: Annotated[str | None, typer.Argument(help=f"{VIDEO_HELP} By default all.")] = None,
    course: Annotated[str | None, typer.Option(help="Only this course.")] = None,
    room: Annotated[str | None, typer.Option(help="Only this room.")] = None,
    teacher: Annotated[str | None, typer.Option(help="Only this teacher.")] = None,
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="First day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Last day.")] = None,
    state: Annotated[str | None, typer.Option(help="queued, running, done or failed.")] = None,
    search: Annotated[str | None, typer.Option(help="Words in any of the names.")] = None,
    by: Annotated[
        Literal["all", "course", "teacher", "room", "day", "week", "month"] | None,
        typer.Option(help="trends, zones: add up by this."),
    ] = None,
    longer_than: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="absences: only longer ones.")
    ] = 0,
    cause: Annotated[
        Literal["out_of_view", "occluded", "cut", "absent"] | None,
        typer.Option(help="absences: only for this cause."),
    ] = None,
    presenter: Presenter = None,
    format: Output = None,
    out: Out = None,
    config: Config = None,
) -> None:
    """List videos, or their figures, trends, absences, zones, moves, heat map or accuracy."""
    if by and what not in (Report.TRENDS, Report.ZONES):
        raise InputError("--by goes with trends and zones")
    if (longer_than or cause) and what != Report.ABSENCES:
        raise InputError("--longer-than and --cause go with absences")
    if presenter and what != Report.MOVES:
        raise InputError("--presenter goes with moves; the other reports are the first presenter's")
    if what == Report.MOVES and not video:
        raise InputError("name the video whose moves you want")
    format = _format(format, out)
    with _library(config) as library:
        names = {"course": course, "room": room, "teacher": teacher, "search": search}
        chosen = library.select(video, since=since, until=until, state=state, **names)
        reports: dict[Report, Callable[[], Table[Any]]] = {
            Report.VIDEOS: chosen.videos,
            Report.SUMMARY: chosen.summaries,
            Report.TRENDS: lambda: chosen.trends(by or "course"),
            Report.ABSENCES: lambda: chosen.absences(longer_than, cause),
            Report.ZONES: lambda: chosen.zone_trends(by) if by else chosen.zones(),
            Report.MOVES: lambda: library.lecture(str(video)).presenter(presenter).moves(),
            Report.HEAT: chosen.heat,
            Report.ACCURACY: chosen.accuracy,
        }
        _write(reports[what](), format, out)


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
        lecture = library.lecture(video).presenter(presenter)
        if out is None or out.is_dir():
            out = (out or Path()) / (file_stem(lecture.video) + suffix_of(format))
        if any(str(out.resolve()) == member["uri"] for member in members_of(lecture.video)):
            raise InputError(f"{out}: is the recording itself; choose another name")
        footage = partial(local_footage, lecture.archive, lecture.video)
        with progress_bar(out.name) as progress:
            exporter = Exporter(lecture.track, lecture.video.name, footage, settings, start, end)
            exporter.write(format, out, progress)
    print(f"Wrote {out}", file=sys.stderr)


@app.command()
def serve(
    port: Annotated[int | None, typer.Option(help="8470 unless set otherwise.")] = None,
    host: Annotated[
        str | None, typer.Option(help="127.0.0.1; any other needs LECTRACK_WEB_PASSWORD.")
    ] = None,
    config: Config = None,
) -> None:
    """Run the dashboard and the HTTP API."""
    from lectrack.settings import load_settings
    from lectrack.web.server import run

    run(load_settings(config, web_host=host, web_port=port))


def _library(config: Path | None) -> "Library":
    from lectrack.queries import Library
    from lectrack.settings import load_settings

    return Library(load_settings(config))


def _format(format: "Format | None", out: Path | None) -> "Format":
    suffix = out.suffix.lower()[1:] if out else ""
    if format == "parquet" and out is None and sys.stdout.isatty():
        raise InputError("Parquet is not text: give --out FILE")
    return format or cast("Format", suffix if suffix in ("csv", "json", "parquet") else "table")


def _write(table: "Table[Any]", format: "Format", out: Path | None) -> None:
    with _output(out) as stream:
        table.write(stream, format)
    for note in table.notes:
        print(f"lectrack: {note}", file=sys.stderr)


@contextmanager
def _output(out: Path | None) -> Iterator[BinaryIO]:
    from lectrack.formats.exports import replacing

    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(out) as draft, draft.open("wb") as file:
            yield file
