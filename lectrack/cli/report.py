"""`lectrack report`: questions across lectures."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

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

if TYPE_CHECKING:
    from lectrack.queries import Library, Selection, Table

app = typer.Typer()


class Report(StrEnum):
    VIDEOS = "videos"
    SUMMARY = "summary"
    TRENDS = "trends"
    ABSENCES = "absences"
    ZONES = "zones"
    MOVES = "moves"
    HEAT = "heat"
    ACCURACY = "accuracy"
    PAGE = "page"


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
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Only this value of a column of the manifest."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="trends, zones: all, course, teacher, room, day, week, month or a column of the "
            "manifest. Give it twice for two."
        ),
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
    figures: Annotated[
        Path | None, typer.Option(help="page: also put its figures in this folder, as SVG.")
    ] = None,
    pseudonyms: Masked = False,
    config: Config = None,
) -> None:
    """List videos, or their figures, trends, absences, zones, moves, heat map or accuracy.

    `page` writes a report to print. A name of - asks for the lectures that have none.
    """
    if by and what not in (Report.TRENDS, Report.ZONES):
        raise InputError("--by goes with trends and zones")
    if (longer_than or cause) and what != Report.ABSENCES:
        raise InputError("--longer-than and --cause go with absences")
    if presenter and what != Report.MOVES:
        raise InputError("--presenter goes with moves; the other reports are the first presenter's")
    if what == Report.MOVES and not video:
        raise InputError("name the video whose moves you want")
    if (figures and what != Report.PAGE) or (format and what == Report.PAGE):
        raise InputError("--figures goes with page, and --format with the other reports")
    format = table_format(format, out)
    with open_library(config) as library:
        named = {"course": course, "room": room, "teacher": teacher, "search": search}
        named |= {"since": since, "until": until, "state": state}
        chosen = library.select(video, **_parts(named, where or []))
        chosen = chosen.pseudonymised() if pseudonyms else chosen
        library.record("exported", f"the report {what}", chosen)
        if what == Report.PAGE:
            _write_page(library, chosen, out, figures)
            return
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
        write_table(reports[what](), format, out)


def _parts(named: dict[str, str | None], where: list[str]) -> dict[str, str]:
    parts = {name: value for name, value in named.items() if value is not None}
    for name, sign, value in (it.partition("=") for it in where):
        if not sign or (name := name.strip()) in parts or name == "video":
            raise InputError("write --where as COLUMN=VALUE, once for each column of the manifest")
        parts[name] = value
    return parts


def _write_page(
    library: Library, chosen: Selection, out: Path | None, figures: Path | None
) -> None:
    from lectrack.reports.report import Report

    report, out = Report(library, chosen), out or Path("report.html")
    files = {out: report.page()}
    if figures:
        files |= {figures / f"{name}.svg": svg for name, svg in report.figures.items()}
    for path, text in files.items():
        with output(path) as stream:
            stream.write(text.encode())
        print(f"Wrote {path}", file=sys.stderr)
