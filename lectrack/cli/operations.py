"""Commands that process recordings into the catalog, and keep that going."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lectrack.cli.options import Config, Detector, Json, Presenters, TargetBox, TargetTime
from lectrack.errors import InputError, LectrackError

if TYPE_CHECKING:
    from lectrack.settings import Settings
    from lectrack.storage.archive import Archive

app = typer.Typer()

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SOURCE]...", help="Folders or s3:// prefixes; by default the recordings setting."
    ),
]
Pattern = Annotated[
    list[str] | None,
    typer.Option(
        "--path-pattern",
        help="Metadata in paths, as {course}/{room}/{date}_{time}. Repeat it for several.",
    ),
]
Manifest = Annotated[Path | None, typer.Option(help="A CSV or .xlsx file of metadata.")]
Rooms = Annotated[Path | None, typer.Option(help="A TOML file of room profiles.")]
Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda or cuda:N.")]


@app.command()
def process(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Files, folders or s3:// prefixes.")
    ],
    box: TargetBox = None,
    at: TargetTime = None,
    presenters: Presenters = None,
    detector: Detector = None,
    truth: Annotated[Path | None, typer.Option(help="A truth file to score against.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Even if nothing has changed.")] = False,
    path_pattern: Pattern = None,
    manifest: Manifest = None,
    rooms: Rooms = None,
    config: Config = None,
) -> None:
    """Track the teacher in recordings, and store the results."""
    from lectrack.cli.console import guidance_from, progress_bar
    from lectrack.cli.job_reports import Reporter
    from lectrack.flows.commands import queue_sources, work_on
    from lectrack.flows.launch import portable_detector
    from lectrack.jobs.requests import Request

    sighting = next(iter(guidance_from(box, at).sightings), None)
    detector = detector and portable_detector(detector)
    metadata = {"path_pattern": path_pattern, "manifest": manifest, "rooms": rooms}
    with _archive(config, detector=detector, presenters=presenters, **metadata) as archive:
        request = Request(detector, sighting, again, presenters)
        with progress_bar("Reading new files") as progress:
            queued = queue_sources(archive, sources, request, truth, progress)
        reporter = Reporter(archive)
        reporter.submitted(queued)
        if queued.waiting:
            work_on(reporter.context(queued.waiting))
        reporter.finish(queued.waiting)


@app.command()
def nightly(
    sources: Sources = None,
    path_pattern: Pattern = None,
    manifest: Manifest = None,
    rooms: Rooms = None,
    config: Config = None,
) -> None:
    """Process the recordings that are new or changed, and sum up."""
    from lectrack.cli.job_reports import Reporter
    from lectrack.flows.commands import run_night
    from lectrack.jobs.nights import report_stopped
    from lectrack.settings import load_settings
    from lectrack.storage.archive import Archive

    settings = load_settings(config, path_pattern=path_pattern, manifest=manifest, rooms=rooms)
    try:
        sources, archive = _sources(sources, settings), Archive(settings)
    except (LectrackError, OSError) as error:
        report_stopped(settings, None, error)
        raise
    with archive:
        reporter = Reporter(archive)
        reporter.night(run_night(reporter.context(), sources))


@app.command()
def schedule(
    sources: Sources = None,
    cron: Annotated[str, typer.Option(help="When to start.")] = "0 22 * * *",
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/Berlin.")] = None,
    path_pattern: Pattern = None,
    manifest: Manifest = None,
    rooms: Rooms = None,
    config: Config = None,
) -> None:
    """Have a Prefect server start the nightly run on its workers."""
    from lectrack.flows.connection import connected
    from lectrack.ingest.metadata import Describer
    from lectrack.settings import load_settings

    metadata = {"path_pattern": path_pattern, "manifest": manifest, "rooms": rooms}
    settings = load_settings(config, timezone=timezone, **metadata)
    Describer(settings)  # A fault in these should show now, not at night.
    sources = _sources(sources, settings)
    with connected(settings, lasting=True):
        from lectrack.flows import deployment

        when = deployment.schedule(settings, sources, cron)
    print(f"Scheduled '{when.cron}' in {when.timezone} on the work pool {settings.work_pool}.")
    print("Run `lectrack worker` on each machine that is to do the work.")


@app.command()
def worker(
    device: Device = None,
    limit: Annotated[int, typer.Option(min=1, help="Videos at once on the device.")] = 1,
    config: Config = None,
) -> None:
    """Do the work that a Prefect server hands out, until stopped."""
    from lectrack.flows.connection import connected

    with _archive(config, device=device) as archive:
        archive.check()
        with connected(archive.settings, lasting=True, console=True):
            from lectrack.flows import deployment

            deployment.run_worker(archive, limit)


@app.command()
def jobs(
    state: Annotated[
        str | None, typer.Option(help="Only the queued, running, done or failed.")
    ] = None,
    json: Json = False,
    config: Config = None,
) -> None:
    """List each video's job: its state, attempts, progress and the cause of its last failure."""
    from lectrack.cli.job_table import print_jobs

    with _archive(config) as archive:
        print_jobs(archive, state, json)


@app.command()
def retry(
    videos: Annotated[
        list[str] | None,
        typer.Argument(metavar="[VIDEO]...", help="Ids or file names; by default all that failed."),
    ] = None,
    detector: Detector = None,
    wait: Annotated[bool, typer.Option(help="Do the work here, or leave it running.")] = True,
    config: Config = None,
) -> None:
    """Run jobs again, with the settings now in force."""
    from lectrack.cli.job_reports import Reporter
    from lectrack.flows.commands import work_on
    from lectrack.flows.launch import portable_detector, start_working
    from lectrack.jobs.requests import resubmit

    with _archive(config) as archive:
        named = [archive.find(video).id for video in videos] if videos else None
        video_ids = resubmit(archive, named, detector and portable_detector(detector))
        print(f"Queued again: {len(video_ids)}." if video_ids else "No job has failed.")
        if video_ids and wait:
            reporter = Reporter(archive)
            work_on(reporter.context(video_ids))
            reporter.finish(video_ids)
        elif video_ids:
            start_working(archive.settings)


@app.command()
def delete(
    videos: Annotated[list[str], typer.Argument(metavar="VIDEO...", help="Ids or file names.")],
    config: Config = None,
) -> None:
    """Remove everything derived from videos, corrections included. The recordings stay."""
    from lectrack.flows.forgetting import forget_deleted
    from lectrack.jobs.deleting import delete_lectures
    from lectrack.storage.audit import local_user

    with _archive(config) as archive:
        found = {video.id: video for video in map(archive.find, videos)}
        delete_lectures(archive, list(found.values()), local_user())
        for video in found.values():
            print(f"Deleted all that was derived from {video.name} ({video.id}).")
        forget_deleted(archive)


def _archive(config: Path | None, **flags: object) -> Archive:
    from lectrack.settings import load_settings
    from lectrack.storage.archive import Archive

    return Archive(load_settings(config, **flags))


def _sources(given: list[str] | None, settings: Settings) -> list[str]:
    if not (given or settings.recordings):
        raise InputError("name a folder or an s3:// prefix, or set LECTRACK_RECORDINGS")
    return given or [str(settings.recordings)]
