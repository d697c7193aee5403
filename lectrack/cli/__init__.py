"""The `lectrack` command. Commands import what they need when they run, to start quickly."""

import io
import signal
import sys
from typing import Annotated

import typer

from lectrack import __version__
from lectrack.cli import files, learning, maintenance, operations, privacy, report, results, track
from lectrack.errors import LectrackError

app = typer.Typer(
    description="Turn recorded lectures into the teacher's trajectory.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (track, files, operations, maintenance, results, report, privacy, learning):
    app.add_typer(group.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lectrack {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the release."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stop as tidily as on Ctrl-C.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (LectrackError, OSError) as error:
        print(f"lectrack: {error}", file=sys.stderr)
        sys.exit(1)
