"""Commands that look after an installation: checking it, and backing it up."""

from pathlib import Path
from typing import Annotated

import typer

from lectrack.cli.options import Config, Detector
from lectrack.errors import LectrackError

app = typer.Typer()


@app.command()
def doctor(config: Config = None) -> None:
    """Check the device, models, database, store and Prefect, and say how to mend each."""
    from lectrack.cli.doctor import examine
    from lectrack.settings import load_settings

    if not examine(load_settings(config)):
        raise typer.Exit(1)


@app.command()
def fetch(
    folder: Annotated[Path, typer.Argument(help="Where to put the models.")],
    detector: Detector = None,
    config: Config = None,
) -> None:
    """Download the models, for a machine with no network."""
    from lectrack.cli.doctor import fetch_models
    from lectrack.settings import load_settings

    for path in fetch_models(load_settings(config, detector=detector), folder):
        print(f"Fetched {path}")
    print(f"Copy {folder} to the other machine, and set LECTRACK_MODELS to its path there.")


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")], config: Config = None
) -> None:
    """Copy the catalog and the store to a folder. Jobs may run meanwhile."""
    from lectrack.settings import load_settings
    from lectrack.storage.archive import Archive
    from lectrack.storage.backup import back_up

    with Archive(load_settings(config)) as archive:
        lost = back_up(archive, folder)
    print(f"Backed up to {folder}.")
    if lost:
        raise LectrackError(
            f"the back-up lacks {len(lost)} objects that the store has lost, such as {lost[0]}; "
            "the next night makes lost tracks again"
        )


@app.command()
def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `lectrack backup` filled.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Even if that removes what is stored now.")
    ] = False,
    config: Config = None,
) -> None:
    """Make the catalog and the store what a back-up holds."""
    from lectrack.settings import load_settings
    from lectrack.storage import backup

    count = backup.restore(load_settings(config), folder, replace=replace)
    print(f"Restored from {folder}. Lectures: {count}.")
