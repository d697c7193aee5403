"""The track CSV: `frame,time,state,x,y,w,h,score`, with a row for every frame.

Several presenters follow one another, told apart by a last column, `presenter`.
"""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lectrack.errors import InputError
from lectrack.formats import frame_rows
from lectrack.formats.tables import Columns, Table
from lectrack.settings.tracking import MAX_PRESENTERS
from lectrack.trajectory import State, Trajectory

LABELS = [state.label for state in State]
WORDS = (*LABELS, "visible", "unscored", "")
"""Truth's states come after ours, so that either kind of file can be read as the other."""


def write_track(trajectory: Trajectory, stream: BinaryIO) -> None:
    several = bool(trajectory.co_presenters)
    stream.write(b"frame,time,state,x,y,w,h,score" + b",presenter" * several + b"\n")
    for number, track in enumerate(trajectory.presenters, 1):
        frame_rows.write_lines(
            stream,
            "%d,%.3f,%s,%.1f,%.1f,%.1f,%.1f,%.3f" + f",{number}" * several + "\n",
            np.arange(len(track)),
            track.time,
            np.array(LABELS, object)[track.state],
            *track.xywh.T,
            track.score,
        )


def read_track(path: Path, width: int = 0, height: int = 0) -> Trajectory:
    """The file holds no frame size, shots or pans. Where box and state disagree, the box holds."""
    table = Table(path, (*frame_rows.REQUIRED, "time"), aliases=frame_rows.ALIASES)
    columns = table.columns((*frame_rows.REQUIRED, "time", "score", "presenter"), {"state": WORDS})
    numbers = np.nan_to_num(columns.numbers["presenter"], nan=1)
    known = np.isin(numbers, np.arange(1, min(len(np.unique(numbers)), MAX_PRESENTERS) + 1))
    frame_rows.refuse(table, columns, ~known, "presenters are numbered 1, 2 and so on")
    first, *others = (
        _track(
            table, frame_rows.some_rows(columns, np.flatnonzero(numbers == number)), width, height
        )
        for number in np.unique(numbers)
    )
    if any(len(other) != len(first) for other in others):
        raise InputError(f"{path}: each presenter needs a row for every frame")
    return replace(first, co_presenters=tuple(others))


def _track(table: Table, columns: Columns, width: int, height: int) -> Trajectory:
    columns = frame_rows.in_frame_order(table, columns)
    xywh, said = frame_rows.boxes(table, columns), columns.choices["state"]
    boxed = ~np.isnan(xywh[:, 0])
    agrees = (said < len(State)) & ((said <= State.INTERPOLATED) == boxed)
    state = np.where(agrees, said, np.where(boxed, State.OBSERVED, State.ABSENT))
    cuts = np.diff(state == State.CUT, prepend=state[0] == State.CUT)
    return Trajectory(
        width,
        height,
        frame_rows.times(table, columns),
        state.astype(np.int8),
        xywh,
        np.where(boxed, np.nan_to_num(columns.numbers["score"], nan=1.0), np.nan),
        shot=np.cumsum(cuts),
        panning=np.zeros(len(state), bool),
    )
