"""How commands that read results open them, and write tables."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, Literal, cast

import typer

from lectrack.errors import InputError

if TYPE_CHECKING:
    from lectrack.queries import Library, Table
    from lectrack.queries.table import Format

VIDEO_HELP = "A video's id, file name or path."
Output = Annotated[
    Literal["table", "csv", "json", "parquet"] | None,
    typer.Option("--format", help="By default what --out ends in, or else a table."),
]
Out = Annotated[Path | None, typer.Option(help="Write to this file.")]
Masked = Annotated[bool, typer.Option("--pseudonyms", help="Put pseudonyms in place of names.")]


def open_library(config: Path | None) -> Library:
    from lectrack.queries import Library
    from lectrack.settings import load_settings

    return Library(load_settings(config))


def table_format(format: Format | None, out: Path | None) -> Format:
    suffix = out.suffix.lower()[1:] if out else ""
    if format == "parquet" and out is None and sys.stdout.isatty():
        raise InputError("Parquet is not text: give --out FILE")
    return format or cast("Format", suffix if suffix in ("csv", "json", "parquet") else "table")


def write_table(table: Table[Any], format: Format, out: Path | None) -> None:
    with output(out) as stream:
        table.write(stream, format)
    for note in table.notes:
        print(f"lectrack: {note}", file=sys.stderr)


@contextmanager
def output(out: Path | None) -> Iterator[BinaryIO]:
    from lectrack.formats.exports import replacing

    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(out) as draft, draft.open("wb") as file:
            yield file
