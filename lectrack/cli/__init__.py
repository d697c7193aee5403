"""The `lectrack` command. Commands import what they need when they run, to start quickly."""

import io
import sys

import typer

from lectrack.cli import files, learning, operations, results, track
from lectrack.errors import LectrackError

app = typer.Typer(
    help="Turn recorded lectures into the teacher's trajectory.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (track, files, operations, results, learning):
    app.add_typer(group.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (LectrackError, OSError) as error:
        print(f"lectrack: {error}", file=sys.stderr)
        sys.exit(1)
