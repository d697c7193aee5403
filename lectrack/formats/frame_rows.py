"""What track and truth files share: a row for each frame, with its time and perhaps a box."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from lectrack.formats.tables import BLOCK_ROWS, Columns, Table
from lectrack.geometry import Flags, Floats, Ints

BOX = ("x", "y", "w", "h")
REQUIRED = ("frame", *BOX)
ALIASES = {"left": "x", "top": "y", "width": "w", "height": "h", "confidence": "score"}


def refuse(table: Table, columns: Columns, faulty: Flags, problem: str) -> None:
    """Raise an error that names the first faulty row, if there is one."""
    if faulty.any():
        raise table.error(int(columns.lines[faulty.argmax()]), problem)


def frame_numbers(table: Table, columns: Columns, name: str) -> Ints:
    frames = columns.numbers[name]
    refuse(table, columns, ~(frames >= 0) | (frames % 1 > 0), "the frame is not a whole number")
    return frames.astype(np.int64)


def in_frame_order(table: Table, columns: Columns) -> Columns:
    """The rows sorted by frame, if they hold each frame from 0 up exactly once."""
    frames = frame_numbers(table, columns, "frame")
    order = np.argsort(frames, kind="stable")
    for at in np.flatnonzero(frames[order] != np.arange(len(frames)))[:1]:
        found = frames[order[at]]
        if at == 0:
            problem = f"frames are numbered from {found}; number them from 0"
        elif found < at:
            problem = f"frame {found} comes twice"
        else:
            problem = f"frame {at} is missing; every frame needs a row"
        raise table.error(int(columns.lines[order[at]]), problem)
    return some_rows(columns, order)


def some_rows(columns: Columns, rows: Ints) -> Columns:
    return Columns(
        columns.lines[rows],
        {name: values[rows] for name, values in columns.numbers.items()},
        {name: values[rows] for name, values in columns.choices.items()},
    )


def times(table: Table, columns: Columns) -> Floats:
    time = columns.numbers["time"]
    refuse(table, columns, np.isnan(time), "the time is empty")
    backwards = np.diff(time, prepend=-np.inf) < 0
    refuse(table, columns, backwards, "the time is earlier than that of the frame before")
    return time


def boxes(table: Table, columns: Columns, names: Sequence[str] = BOX) -> Floats:
    """NaN where a row has no box, or one with no area."""
    xywh = np.column_stack([columns.numbers[name] for name in names])
    refuse(table, columns, np.isnan(xywh).sum(axis=1) % 4 > 0, "a box needs all of x, y, w and h")
    sized = (xywh[:, 2] > 0) & (xywh[:, 3] > 0)
    refuse(table, columns, xywh[:, 2:].min(axis=1) < -1, "the box has a negative width or height")
    return np.where(sized[:, None], xywh, np.nan)


def write_lines(stream: BinaryIO, template: str, *columns: Floats | Ints) -> None:
    """Fill a %-template from each row of the columns. NaN leaves its cell empty."""
    for rows in _blocks(columns):
        stream.write("".join([template % row for row in rows]).replace("nan", "").encode())


def _blocks(columns: Sequence[Floats | Ints]) -> Iterator[Iterator[tuple[object, ...]]]:
    for start in range(0, len(columns[0]), BLOCK_ROWS):
        yield zip(*(each[start : start + BLOCK_ROWS].tolist() for each in columns), strict=True)
